package redisrl.spring.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static redisrl.spring.gateway.Gateway.PREFIX;
import static redisrl.spring.gateway.Gateway.ROUTES_FILE;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import reactor.core.publisher.Mono;
import redisrl.spring.support.App;
import redisrl.spring.support.Reply;

/** A gateway that was set up for the stock limiter needs no change. */
class StockSettingsTest extends RunningGatewayTest {
    @Test
    void routesAnswerAsWithTheStockLimiterAndGainRetryAfter() {
        App stock = gateway.start(redis, ROUTES_FILE, "redis-rl.enabled=false");
        App module = gateway.start(redis, ROUTES_FILE);

        for (String path : List.of("/stock", "/closed")) {
            Reply expected = stock.get(path);
            Reply actual = module.get(path);
            assertThat(actual.status()).isEqualTo(expected.status());
            assertThat(actual.limitHeaders()).hasSize(4).isEqualTo(expected.limitHeaders());
            assertThat(actual.retryAfter()).isNull();
        }
        assertThat(redis.calls("evalsha")).as("the stock gateway ran its script").isPositive();
        redis.admin().configResetstat();

        assertThat(module.statuses(2, "/stock")).isEqualTo(stock.statuses(2, "/stock")).containsExactly(200, 429);
        assertThat(redis.limiterCalls()).isEqualTo(2);
        Reply denied = module.get("/stock");
        assertThat(denied.retryAfter()).isBetween(3000L, 3600L);
        assertThat(denied.limitHeaders()).containsEntry("burst-capacity", "7200").hasSize(4);
        assertThat(module.get("/stock", "X-User", "bob").status()).isEqualTo(200);
        assertThat(gateway.backendRequests()).isEqualTo(5);
    }

    @Test
    void headersCanBeRenamed() {
        App app = gateway.start(redis, ROUTES_FILE, PREFIX + "redis-rate-limiter.remaining-header=X-RateLimit-Left");

        assertThat(app.get("/stock").limitHeaders()).containsEntry("left", "3600").doesNotContainKey("remaining");
    }

    @Test
    void defaultFiltersLimitEachRouteSeparatelyAndHeadersCanBeLeftOut() {
        App app = gateway.start(redis, PREFIX + "redis-rate-limiter.include-headers=false",
                PREFIX + "default-filters[0].name=RequestRateLimiter",
                PREFIX + "default-filters[0].args.redis-rate-limiter.rule=fixed 1 1h",
                PREFIX + "routes[0]=a=${backend},Path=/a", PREFIX + "routes[1]=b=${backend},Path=/b");

        assertThat(app.statuses(2, "/a")).containsExactly(200, 429);
        assertThat(app.statuses(2, "/b")).containsExactly(200, 429);
        Reply denied = app.get("/a");
        assertThat(denied.limitHeaders()).isEmpty();
        assertThat(denied.retryAfter()).isPositive();
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void anArgumentThatTheStockLimiterIgnoresGetsAWarning(CapturedOutput log) {
        App app = gateway.start(redis, Gateway.route("replenishRate=1", "burstCapacity=7200", "includeHeaders=false",
                "requestedTokens=3600"));

        assertThat(app.statuses(3, "/limited")).containsExactly(200, 200, 429);
        assertThat(log).containsPattern("Route 'limited' has arguments that are ignored.*includeheaders");
    }

    @Test
    void settingsThatTheApplicationReplacesApplyAtOnce() {
        App app = gateway.start(redis, ROUTES_FILE);
        app.bean(RedisRateLimiter.class).getConfig()
                .put("stock", new RedisRateLimiter.Config().setBurstCapacity(77).setReplenishRate(1));

        assertThat(app.get("/stock").limitHeaders()).containsEntry("burst-capacity", "77");
    }

    static class NoKey {
        @Bean
        @Primary
        KeyResolver nobody() {
            return exchange -> Mono.empty();
        }
    }

    @Test
    void theFiltersOwnPropertiesStillApply() {
        App app = gateway.start(redis, List.of(NoKey.class), ROUTES_FILE,
                PREFIX + "filter.request-rate-limiter.empty-key-status-code=UNAUTHORIZED");

        assertThat(app.get("/stock").status()).isEqualTo(401);
    }

    static class OwnLimiter {
        @Bean
        RedisRateLimiter ownLimiter() {
            return new RedisRateLimiter(10, 20);
        }
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void anApplicationsOwnLimiterStaysInUseWithAWarning(CapturedOutput log) {
        App app = gateway.start(redis, List.of(OwnLimiter.class), Gateway.route());

        assertThat(app.get("/limited").limitHeaders()).containsEntry("burst-capacity", "20");
        assertThat(log).contains("defines its own RedisRateLimiter bean");
    }
}
