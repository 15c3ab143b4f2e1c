package redisrl.spring.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static redisrl.spring.support.Edge.claim;

import io.lettuce.core.KillArgs;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import redisrl.spring.limiter.Claim;
import redisrl.spring.support.Edge;
import redisrl.spring.support.LossyProxy;
import redisrl.spring.support.OneServerTest;
import redisrl.spring.support.Patience;

class ReconnectTest extends OneServerTest {
    private static final Duration TO_RESUME = Duration.ofSeconds(2);

    private final Claim claim = claim("fixed 1000000 1h", "alice");

    @Test
    void aCallWhoseReplyIsLostIsChargedOnce() throws IOException {
        try (LossyProxy proxy = new LossyProxy(redis)) {
            Edge edge = startEdge("spring.data.redis.port=" + proxy.port());
            proxy.loseNextReply(LossyProxy.Loss.CLOSED);

            assertThat(edge.isDecidedByRedis(claim)).isFalse();
            assertThat(edge.decide(claim).remaining()).isEqualTo(999_998);
        }
    }

    @Test
    void aConnectionThatGoesSilentIsReplaced() throws IOException {
        try (LossyProxy proxy = new LossyProxy(redis)) {
            Edge edge = startEdge(Patience.DEFAULT_TIMEOUT, "spring.data.redis.port=" + proxy.port());
            proxy.loseNextReply(LossyProxy.Loss.SILENT_FOR_GOOD);

            assertThat(edge.isDecidedByRedis(claim)).isFalse();
            Patience.within(TO_RESUME, () -> edge.isDecidedByRedis(claim));
        }
    }

    @Test
    void anIdleConnectionThatTheServerClosedCostsNoDecision() {
        Edge edge = startEdge();
        assertThat(redis.admin().clientKill(KillArgs.Builder.typeNormal().skipme())).isOne();
        // Lets the client see the end of the stream.
        Patience.pause(Duration.ofSeconds(1));

        assertThat(edge.isDecidedByRedis(claim)).isTrue();
    }

    /** Long enough for Lettuce's own backoff to pass two seconds. */
    @Test
    void limitingResumesSoonAfterALongOutage() {
        Edge edge = startEdge(Patience.DEFAULT_TIMEOUT);
        redis.stop();
        Awaitility.await().during(Duration.ofSeconds(5)).until(() -> edge.admitted(50, claim) == 50);

        redis.start();
        Patience.within(TO_RESUME, () -> edge.isDecidedByRedis(claim));
    }

    @Test
    void commandsDoNotPileUpBehindAHungServer() {
        int failuresInARow = 100;
        Edge edge = startEdge(Patience.DEFAULT_TIMEOUT);
        redis.admin().configResetstat();
        redis.freeze();
        long start = System.nanoTime();
        Stream.generate(() -> edge.acquire(claim).toFuture()).limit(failuresInARow).toList()
                .forEach(CompletableFuture::join);
        assertThat(edge.race(5000, claim).block(Patience.LIMIT)).isEqualTo(5000);

        redis.thaw();
        Patience.within(TO_RESUME, () -> edge.isDecidedByRedis(claim));
        long probes = 1 + (System.nanoTime() - start) / 100_000_000;
        assertThat(redis.limiterCalls()).isLessThanOrEqualTo(failuresInARow + probes + 1);
    }
}
