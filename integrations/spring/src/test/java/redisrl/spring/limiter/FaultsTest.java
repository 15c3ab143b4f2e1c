package redisrl.spring.limiter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static redisrl.spring.support.Edge.claim;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import redisrl.spring.support.Edge;
import redisrl.spring.support.OneServerTest;
import redisrl.spring.support.RedisServer;

/** The fallback must not apply to a fault. */
@ExtendWith(OutputCaptureExtension.class)
class FaultsTest extends OneServerTest {
    private final Claim claim = claim("fixed 5 1h", "alice");

    @Test
    void aMissingModuleStopsTheStart() {
        try (RedisServer plain = RedisServer.withoutModule()) {
            assertThatThrownBy(() -> new Edge(plain.settings())).hasMessageContaining("module is not loaded");
        }
    }

    @ParameterizedTest
    @CsvSource({"nonesuch, 1, unknown rule 'nonesuch'", "nonesuch, 10, unknown rule", "fixed five 1m, 1, five"})
    void aBadRuleFailsEveryCall(String rule, int batch, String cause, CapturedOutput log) {
        assertFault(startEdge(), new Claim(new Limit("test", rule, 1, batch, 1), "alice"), cause);
        assertThat(log).contains(cause);
    }

    @Test
    void aLimitTooSmallForItsShardsFailsEveryCall() {
        assertFault(startEdge(), new Claim(new Limit("test", "fixed 3 1h", 1, 1, 4), "alice"), "too small for 4");
    }

    @ParameterizedTest
    @CsvSource({"spring.data.redis.password=wrong, WRONGPASS", "spring.data.redis.database=0, NOAUTH"})
    void aWrongOrMissingPasswordStopsTheStart(String setting, String cause) {
        redis.admin().configSet("requirepass", "right");

        assertThatThrownBy(() -> startEdge(setting)).hasMessageContaining(cause);
    }

    private static void assertFault(Edge edge, Claim claim, String cause) {
        for (int call = 0; call < 3; call++) {
            assertThatThrownBy(() -> edge.decide(claim))
                    .isInstanceOf(RateLimitConfigurationException.class).hasMessageContaining(cause);
        }
        assertThat(edge.counted("fault")).isEqualTo(3);
    }
}
