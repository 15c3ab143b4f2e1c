package redisrl.spring.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static redisrl.spring.gateway.Gateway.PREFIX;
import static redisrl.spring.gateway.Gateway.route;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.gateway.event.RefreshRoutesEvent;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Fallback;
import reactor.core.publisher.Mono;
import redisrl.spring.support.App;

class SeveralFiltersTest extends RunningGatewayTest {
    private static final String SECOND = PREFIX + "routes[0].filters[1].";

    static class Everyone {
        @Bean
        @Fallback
        KeyResolver everyone() {
            return exchange -> Mono.just("all");
        }
    }

    static class JavaRoutes {
        @Bean
        RouteLocator routes(RouteLocatorBuilder routes, @Value("${backend}") String backend) {
            return routes.routes().route("java", route -> route.path("/java").filters(filters -> filters
                    .requestRateLimiter().rateLimiter(ModuleRateLimiter.class, RouteSettings.rule("fixed 2 1h")).and()
                    .requestRateLimiter().rateLimiter(ModuleRateLimiter.class, RouteSettings.rule("fixed 99 1h")).and())
                    .uri(backend)).build();
        }
    }

    private static String[] twoFilters(String firstRule, String secondRule, String... more) {
        return Gateway.with(Gateway.with(route("rule=" + firstRule), more),
                SECOND + "name=RequestRateLimiter", SECOND + "args.redis-rate-limiter.rule=" + secondRule);
    }

    @ParameterizedTest
    @CsvSource({"fixed 2 1h, fixed 99 1h", "fixed 99 1h, fixed 2 1h"})
    void bothApplyAndTheTighterGivesTheHeaders(String first, String second) {
        App app = gateway.start(redis, twoFilters(first, second));

        assertThat(app.get("/limited").limitHeaders()).containsEntry("limit", "2").containsEntry("remaining", "1");
        app.publish(new RefreshRoutesEvent(this));
        assertThat(app.statuses(19, "/limited")).containsOnlyOnce(200);
        assertThat(app.get("/limited").limitHeaders()).containsEntry("limit", "2").containsEntry("remaining", "0");
        assertThat(redis.keys()).containsExactlyInAnyOrder(
                "rl:route.limited:fixed:{key:alice}", "rl:route2.limited:fixed:{key:alice}");
    }

    @Test
    void eachHasItsOwnKeyResolver() {
        App app = gateway.start(redis, List.of(Everyone.class),
                twoFilters("fixed 1 1h", "fixed 2 1h", SECOND + "args.key-resolver=#{@everyone}"));

        assertThat(Stream.of("alice", "alice", "bob", "carol")
                .map(user -> app.get("/limited", "X-User", user).status()))
                .containsExactly(200, 429, 200, 429);
    }

    @Test
    void aDefaultFilterAppliesBesideARoutesOwn() {
        App app = gateway.start(redis, Gateway.with(route("replenishRate=99", "burstCapacity=99"),
                PREFIX + "default-filters[0].name=RequestRateLimiter",
                PREFIX + "default-filters[0].args.redis-rate-limiter.rule=api"));

        assertThat(app.statuses(4, "/limited")).containsExactly(200, 200, 200, 429);
    }

    @Test
    void soDoTwoInJava() {
        assertThat(gateway.start(redis, List.of(JavaRoutes.class)).statuses(3, "/java")).containsExactly(200, 200, 429);
    }

    @Test
    void theFirstOnesRuleIsVerifiedToo() {
        assertThatThrownBy(() -> gateway.start(redis, twoFilters("nonesuch", "api")))
                .hasMessageContaining("unknown rule 'nonesuch'");
    }
}
