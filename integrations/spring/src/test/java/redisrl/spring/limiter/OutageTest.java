package redisrl.spring.limiter;

import static org.assertj.core.api.Assertions.assertThat;
import static redisrl.spring.support.Edge.claim;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import redisrl.spring.support.Edge;
import redisrl.spring.support.OneServerTest;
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
    void anApplicationStartsDuringAnOutage(CapturedOutput log) {
        redis.stop();
        Edge edge = startEdge();
        assertThat(log).contains("Redis is unavailable at start-up");
        assertThat(edge.decide(claim).limit()).isEqualTo(Decision.UNKNOWN);

        redis.start();
        awaitLimiting(edge);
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
