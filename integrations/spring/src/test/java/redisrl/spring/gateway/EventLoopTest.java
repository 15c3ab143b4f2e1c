package redisrl.spring.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static redisrl.spring.gateway.Gateway.route;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import reactor.netty.resources.LoopResources;
import redisrl.spring.support.App;
import redisrl.spring.support.Patience;
import redisrl.spring.support.Reply;

/** While a limited request waits, the gateway's only event loop must go on serving an open route. */
class EventLoopTest extends RunningGatewayTest {
    @BeforeAll
    static void thereIsOnlyOneLoop() {
        assertThat(LoopResources.DEFAULT_IO_WORKER_COUNT).as("reactor.netty.ioWorkerCount, set in pom.xml").isOne();
    }

    @Test
    void waitingForAReplyDoesNotBlock() {
        App app = gateway.start(redis, route("rule=api"));

        assertServesWhileRedisHangs(app);
    }

    @Test
    void connectingDoesNotBlock() {
        redis.stop();
        App app = gateway.start(redis, route("rule=api"));
        redis.start();
        // The failure to connect is remembered for 100 ms.
        Patience.pause(Duration.ofMillis(150));

        assertServesWhileRedisHangs(app);
    }

    @Test
    void anAdmittedWaitDoesNotBlock() {
        App app = gateway.start(redis, route("rule=leaky 5 1/h"));
        app.get("/limited");

        CompletableFuture<Reply> queued = app.getLater("/limited");
        Patience.until(() -> app.counted("outcome", "allowed") == 2);

        assertThat(app.get("/open").status()).isEqualTo(200);
        assertThat(queued).isNotDone();
        assertThat(gateway.backendRequests()).isEqualTo(2);
    }

    private void assertServesWhileRedisHangs(App app) {
        redis.freeze();
        CompletableFuture<Reply> waiting = app.getLater("/limited");
        Patience.until(() -> app.bean(Gateway.HeaderKeys.class).resolved.get() == 1);

        assertThat(app.get("/open").status()).isEqualTo(200);
        assertThat(waiting).isNotDone();
        redis.thaw();
        assertThat(waiting.join().limitHeaders()).containsEntry("remaining", "2");
    }
}
