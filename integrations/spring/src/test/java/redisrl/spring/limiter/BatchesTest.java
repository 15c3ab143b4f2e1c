package redisrl.spring.limiter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import redisrl.spring.support.Edge;
import redisrl.spring.support.OneServerTest;
import redisrl.spring.support.Patience;

class BatchesTest extends OneServerTest {
    private static final String NO_LAPSE = "redis-rl.batch-lifetime=1h";

    private final Edge edge = startEdge(NO_LAPSE);

    private static Claim batched(String rule, int batch) {
        return new Claim(new Limit("test", rule, 1, batch, 1), "alice");
    }

    @Test
    void batchesDoubleUpToTheirSizeAndThenServeThatManyCallsEach() {
        redis.admin().configResetstat();
        int growing = 1 + 2 + 4 + 8 + 16 + 32 + 64;

        assertThat(edge.admitted(growing + 1000, batched("fixed 100000 1h", 100))).isEqualTo(growing + 1000);
        assertThat(redis.limiterCalls()).isEqualTo(7 + 10);
    }

    @Test
    void remainingCountsDownThroughABatch() {
        Claim claim = batched("fixed 20 1h", 8);

        assertThat(Stream.generate(() -> edge.decide(claim).remaining()).limit(20))
                .isEqualTo(LongStream.range(0, 20).map(spent -> 19 - spent).boxed().toList());
        assertThat(edge.decide(claim).allowed()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"fixed 500 1h, 1, 500", "sliding 500 1h, 1, 500", "token 500 1/d, 1, 500", "fixed 500 1h, 7, 71"})
    void racingInstancesStayWithinOneWindowsLimit(String rule, int cost, long calls) {
        Claim claim = new Claim(new Limit("test", rule, cost, 16, 1), "alice");
        Edge other = startEdge(NO_LAPSE);

        long admitted = Flux.merge(edge.race(2000, claim), other.race(2000, claim))
                .reduce(Long::sum).block(Patience.LIMIT);

        assertThat(admitted).isBetween(calls - 2 * 16, calls);
    }

    /** The bound is instances x shards x (batch - 1) calls. Every point of a batch's life is tried as the boundary. */
    @ParameterizedTest
    @CsvSource({"1, 1", "3, 1", "1, 2"})
    void aWindowIsOvershotByAtMostTheUnspentBatches(int cost, int shards) {
        int batch = 4;
        int callsInLimit = 100;
        List<Edge> instances = List.of(edge, startEdge(NO_LAPSE));
        Limit limit = new Limit("test", "fixed " + callsInLimit * cost + " 1h", cost, batch, shards);
        long worst = 0;
        for (int callsBefore = 1; callsBefore <= 3 * batch * shards; callsBefore++) {
            Claim claim = new Claim(limit, "caller " + callsBefore);
            for (Edge instance : instances) {
                instance.admitted(callsBefore, claim);
            }
            // To the module, a window that has ended is the same as no key.
            redis.admin().flushall();
            worst = Math.max(worst, instances.stream().mapToLong(each -> each.admitted(2 * callsInLimit, claim)).sum());
        }

        assertThat(worst).isEqualTo(callsInLimit + instances.size() * shards * (batch - 1));
    }

    @Test
    void unspentUnitsLapse() throws InterruptedException {
        Edge brief = startEdge("redis-rl.batch-lifetime=200ms");
        redis.admin().configSet("rl.rules", "api = fixed 100000 1h");
        Claim claim = batched("api", 4096);
        brief.admitted(1100, claim);
        redis.admin().configSet("rl.rules", "api = fixed 0 1h");
        // Calls keep coming, so that it is the batch that lapses and not an idle cache entry.
        for (int pause = 0; pause < 5; pause++) {
            brief.decide(claim);
            Thread.sleep(41);
        }

        assertThat(brief.decide(claim).allowed()).isFalse();
    }

    @Test
    void aLoneCallDrawsOnlyItsOwnCost() {
        edge.decide(batched("fixed 1000 1h", 100));

        assertThat(edge.decide(Edge.claim("fixed 1000 1h", "alice")).remaining()).isEqualTo(998);
    }

    @Test
    void aFailedDrawDoesNotFailTheCallsAfterIt() {
        redis.admin().configSet("rl.rules", "api = fixed 100 1h");
        Claim claim = batched("api", 8);
        edge.admitted(1 + 2 + 4, claim);
        redis.admin().configSet("rl.rules", "");
        assertThatThrownBy(() -> edge.decide(claim)).isInstanceOf(RateLimitConfigurationException.class);
        redis.admin().configSet("rl.rules", "api = fixed 100 1h");

        assertThat(edge.decide(claim).remaining()).isEqualTo(92);
    }
}
