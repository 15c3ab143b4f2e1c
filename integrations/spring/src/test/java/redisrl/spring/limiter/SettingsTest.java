package redisrl.spring.limiter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static redisrl.spring.support.Edge.claim;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import redisrl.spring.support.Edge;
import redisrl.spring.support.OneServerTest;

class SettingsTest extends OneServerTest {
    @Test
    void settingsAreReadInTheirUsualSpellings() {
        Edge edge = startEdge("redis-rl.timeout=90000", "redis-rl.onOutage=Deny", "redis-rl.key-prefix=shop:");
        edge.decide(claim("fixed 5 1h", "alice"));

        assertThat(edge.properties().timeout()).isEqualTo(Duration.ofSeconds(90));
        assertThat(edge.properties().onOutage()).isEqualTo(OnOutage.DENY);
        assertThat(redis.keys()).containsExactly("shop:test:fixed:{key:alice}");
    }

    @ParameterizedTest
    @CsvSource({
        "redis-rl.timeout=0, redis-rl.timeout must be at least 1ms",
        "redis-rl.timeout=soon, redis-rl.timeout",
        "redis-rl.on-outage=open, redis-rl.on-outage",
        "redis-rl.on-outage=default, must be local",
        "redis-rl.instances=0, redis-rl.instances must be at least 1",
        "redis-rl.on-outtage=deny, redis-rl.on-outtage",
        "redis-rl.key-prefix={app}:, must not contain braces",
        "redis-rl.batch-lifetime=0s, redis-rl.batch-lifetime must be at least 1ms",
        "redis-rl.max-local-keys=0, redis-rl.max-local-keys must be at least 1"})
    void aBadSettingStopsTheStartAndIsNamed(String setting, String cause) {
        assertThatThrownBy(() -> startEdge(setting)).hasStackTraceContaining(cause);
    }
}
