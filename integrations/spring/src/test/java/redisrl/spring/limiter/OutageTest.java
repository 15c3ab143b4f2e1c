package redisrl.spring.limiter;

import static org.assertj.core.api.Assertions.assertThat;
import static redisrl.spring.limiter.Edge.claim;

import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import redisrl.spring.support.Patience;

@ExtendWith(OutputCaptureExtension.class)
class OutageTest extends OneServerTest {
    private static final String SHORT_TIMEOUT = "redis-rl.timeout=100ms";

    private final Claim claim = claim("fixed 1000000 1h", "alice");

    @ParameterizedTest
    @CsvSource({"allow, allowed, 3", "deny, denied, 0"})
    void aStoppedServerGetsTheChosenAnswerCountedAndLogged(String policy, String outcome, int admitted,
            CapturedOutput log) {
        Edge edge = startEdge(SHORT_TIMEOUT, "redis-rl.on-outage=" + policy);
        redis.stop();

        assertThat(edge.admitted(3, claim)).isEqualTo(admitted);
        assertThat(edge.counted("outage_" + outcome)).isEqualTo(3);
        assertThat(log).contains("Redis is unavailable, so requests are " + outcome + " unchecked (1 so far)");
    }

    @Test
    void aHungServerTimesOutAndLimitingResumesWithIt() {
        Edge edge = startEdge(SHORT_TIMEOUT);
        redis.freeze();
        assertThat(edge.decide(claim)).isEqualTo(new Decision(true, Decision.UNKNOWN, Decision.UNKNOWN, 0, 0));

        redis.thaw();
        awaitLimiting(edge);
    }

    @Test
    void limitingResumesAfterARestart() {
        Edge edge = startEdge(SHORT_TIMEOUT);
        redis.stop();
        assertThat(edge.decide(claim).limit()).isEqualTo(Decision.UNKNOWN);

        redis.start();
        awaitLimiting(edge);
    }

    @Test
    void anApplicationStartsDuringAnOutage(CapturedOutput log) {
        redis.stop();
        Edge edge = startEdge();
        assertThat(log).contains("Redis is unavailable at start-up");
        assertThat(edge.decide(claim).limit()).isEqualTo(Decision.UNKNOWN);

        redis.start();
        awaitLimiting(edge);
    }

    @Test
    void limitingResumesAfterTheApplicationResetsItsConnection() {
        Edge edge = startEdge();
        edge.connections().resetConnection();

        awaitLimiting(edge);
    }

    @Test
    void commandsDoNotPileUpBehindAHungServer() {
        Edge edge = startEdge(SHORT_TIMEOUT);
        redis.admin().configResetstat();
        redis.freeze();
        long start = System.nanoTime();
        Stream.generate(() -> edge.acquire(claim).toFuture()).limit(SilentNodes.TIMEOUTS_IN_A_ROW).toList()
                .forEach(CompletableFuture::join);
        assertThat(edge.race(5000, claim).block(Patience.LIMIT)).isEqualTo(5000);
        redis.thaw();
        awaitLimiting(edge);

        long probes = 1 + (System.nanoTime() - start) / 100_000_000;
        assertThat(redis.limiterCalls()).isLessThanOrEqualTo(SilentNodes.TIMEOUTS_IN_A_ROW + probes + 1);
    }

    @Test
    void aServerOutOfMemoryIsAnOutage() {
        Edge edge = startEdge("redis-rl.on-outage=deny");
        redis.admin().configSet("maxmemory", "1");

        assertThat(edge.decide(claim).headers()).containsOnlyKeys("Retry-After");
        assertThat(edge.counted("outage_denied")).isOne();
    }

    private void awaitLimiting(Edge edge) {
        Patience.until(() -> edge.decide(claim).limit() == 1_000_000);
    }
}
