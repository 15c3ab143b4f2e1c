package redisrl.spring.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static redisrl.spring.gateway.Gateway.PREFIX;
import static redisrl.spring.gateway.Gateway.route;

import java.io.IOException;
import java.net.Socket;
import org.junit.jupiter.api.Test;
import redisrl.spring.support.App;
import redisrl.spring.support.Patience;

class TicketRoutesTest extends RunningGatewayTest {
    private static final String NO_LAPSE = "redis-rl.ticket-lifetime=1h";
    private static final String SECOND = PREFIX + "routes[0].filters[1].";

    @Test
    void aPlaceIsHeldUntilTheBodyEndsOrTheClientLeaves() throws IOException {
        App app = gateway.start(redis, Gateway.with(route("rule=concurrent 1"), NO_LAPSE));
        Socket client = app.open("/limited?stream");
        try (client) {
            assertThat(client.getInputStream().readNBytes(12)).asString().isEqualTo("HTTP/1.1 200");
            assertThat(app.get("/limited").status()).isEqualTo(429);
        }

        Patience.until(() -> app.get("/limited").status() == 200);
        Patience.until(() -> app.get("/limited?500").status() == 500);
        Patience.until(() -> redis.keys().isEmpty());
    }

    @Test
    void aBreakerCountsServerErrorsAndNotTheCallers() {
        App app = gateway.start(redis, route("rule=breaker 2 1m open 1h"));
        assertThat(app.statuses(3, "/limited?404")).containsOnly(404);

        assertThat(app.statuses(2, "/limited?503")).containsOnly(503);
        Patience.until(() -> redis.calls("rl.end") == 5);

        assertThat(app.get("/limited").retryAfter()).isBetween(3000L, 3600L);
    }

    @Test
    void aBackendThatIsGoneOpensABreaker() {
        App app = gateway.start(redis, route("rule=breaker 1 1m open 1h"));
        gateway.stopBackend();

        assertThat(app.statuses(2, "/limited")).containsExactly(500, 429);
    }

    @Test
    void aRequestThatALaterFilterDeniesIsNoProbe() {
        App app = gateway.start(redis, Gateway.with(route("rule=breaker 1 1m open 100ms"), NO_LAPSE,
                SECOND + "name=RequestRateLimiter", SECOND + "args.redis-rate-limiter.rule=fixed 1 1h"));
        assertThat(app.get("/limited?500").status()).isEqualTo(500);

        Patience.until(() -> app.get("/limited").status() == 429
                && app.counted("rule", "fixed 1 1h", "outcome", "denied") == 2);

        assertThat(redis.call("RL.INFO", "rl:route.limited:breaker:{key:alice}")).contains("half-open");
    }

    @Test
    void aRetryIsNotInTheWayOfItself() {
        App app = gateway.start(redis, Gateway.with(route(), NO_LAPSE,
                PREFIX + "routes[0].filters[0].name=Retry", PREFIX + "routes[0].filters[0].args.retries=2",
                SECOND + "name=RequestRateLimiter", SECOND + "args.redis-rate-limiter.rule=concurrent 1"));

        assertThat(app.get("/limited?500").status()).isEqualTo(500);
        assertThat(gateway.backendRequests()).isEqualTo(3);
    }
}
