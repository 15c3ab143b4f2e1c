package redisrl.spring.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static redisrl.spring.gateway.Gateway.route;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;
import redisrl.spring.support.App;

class RuleRoutesTest extends RunningGatewayTest {
    @Test
    void aRouteFollowsANamedRuleAsItChanges() {
        App app = gateway.start(redis, route("rule=api"));

        assertThat(app.get("/limited").limitHeaders())
                .isEqualTo(Map.of("limit", "3", "remaining", "2", "reset", "3600"));
        assertThat(app.statuses(3, "/limited")).containsExactly(200, 200, 429);
        assertThat(app.get("/limited").retryAfter()).isBetween(3000L, 3600L);

        redis.admin().configSet("rl.rules", "api = fixed 1 1h");
        assertThat(app.statuses(2, "/limited", "X-User", "bob")).containsExactly(200, 429);

        redis.admin().configSet("rl.rules", "");
        assertThat(app.statuses(2, "/limited", "X-User", "carol")).containsExactly(500, 500);
        assertThat(gateway.backendRequests()).isEqualTo(4);
    }

    @Test
    void aRouteCanUseBatchesAndShards() {
        App app = gateway.start(redis,
                Gateway.with(route("rule=fixed 40 1h", "batch=5", "shards=2"), "redis-rl.batch-lifetime=1h"));
        redis.admin().configResetstat();

        assertThat(app.statuses(40, "/limited")).containsOnly(200);
        assertThat(redis.limiterCalls()).as("batches of 1, 2, 4, 5, 5 and 3 on each shard").isEqualTo(12);
        assertThat(app.statuses(2, "/limited")).containsOnly(429);
        assertThat(redis.keys()).hasSize(2);
    }

    static class JavaRoutes {
        @Bean
        RouteLocator routes(RouteLocatorBuilder routes, @Value("${backend}") String backend) {
            return routes.routes()
                    .route("java", route -> route.path("/java")
                            .filters(filters -> filters.requestRateLimiter()
                                    .rateLimiter(ModuleRateLimiter.class, RouteSettings.rule("api")).and())
                            .uri(backend))
                    .build();
        }
    }

    @Test
    void aRouteInJavaCanNameARule() {
        App app = gateway.start(redis, List.of(JavaRoutes.class));

        assertThat(app.statuses(4, "/java")).containsExactly(200, 200, 200, 429);
    }

    @ParameterizedTest
    @CsvSource({"default, 2", "allow, 3", "deny, 0"})
    void aRouteChoosesItsAnswerInAnOutage(String policy, int forwarded) {
        App app = gateway.start(redis,
                route("replenishRate=1", "burstCapacity=7200", "requestedTokens=3600", "on-outage=" + policy));
        redis.stop();

        assertThat(app.statuses(3, "/limited")).filteredOn(status -> status == 429).hasSize(3 - forwarded);
        assertThat(gateway.backendRequests()).isEqualTo(forwarded);
        assertThat(app.counted("outcome", "outage_allowed", "route", "limited", "rule", "token 7200 1"))
                .isEqualTo(forwarded);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
        "rule=nonesuch              | route.limited: .*unknown rule 'nonesuch'",
        "rule=api;replenishRate=5   | Route 'limited' .*not both",
        "burstCapacity=5            | Route 'limited' .*replenishRate of at least 1",
        "rule=api;shard=4           | Route 'limited' .*shard.* unbound",
        "rule=api;batch=0           | Route 'limited' .*batch must be from 1",
        "rule=api;batch=lots        | Route 'limited' .*batch"})
    void aBadRouteStopsTheStart(String arguments, String cause) {
        assertThatThrownBy(() -> gateway.start(redis, route(arguments.split(";")))).hasMessageFindingMatch(cause);
    }

    @Test
    void aRuleWithTheStarterTurnedOffNamesThatCause() {
        assertThatThrownBy(() -> gateway.start(redis, Gateway.with(route("rule=api"), "redis-rl.enabled=false")))
                .hasMessageContaining("Route 'limited' has a rule").hasMessageContaining("redis-rl.enabled is false");
    }
}
