package redisrl.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.json.JsonParserFactory;
import redisrl.spring.support.App;
import redisrl.spring.support.Patience;
import redisrl.spring.support.RedisCluster;
import redisrl.spring.support.RedisServer;
import redisrl.spring.support.Reply;

/** What {@link RateLimit} does on both web stacks, against a cluster. Each test has paths of its own. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class AnnotationContract {
    static final String RULE_PROPERTY = "limits.search=fixed 1 1h";

    RedisCluster cluster;
    App app;

    /** The stack's own beans, among them a filter that takes the X-User header as the principal. */
    abstract List<Class<?>> stackBeans();

    @BeforeAll
    void start() {
        cluster = new RedisCluster();
        List<Class<?>> beans = new ArrayList<>(stackBeans());
        beans.addAll(List.of(Shop.class, Shop.CatchAll.class, Desk.class, Desk.Texts.class, Desk.Kiosk.class,
                Desk.KioskAdvice.class, Kitchen.class));
        app = new App(beans, cluster.settings(), RULE_PROPERTY);
    }

    @AfterAll
    void stop() {
        app.close();
        cluster.close();
    }

    @Test
    void aDenialIsA429WithHeadersDespiteACatchAllHandler() {
        Reply first = app.get("/basic");
        assertThat(first.body()).isEqualTo("ok");
        assertThat(first.limitHeaders()).isEqualTo(Map.of("limit", "2", "remaining", "1", "reset", "3600"));
        assertThat(first.retryAfter()).isNull();
        app.get("/basic");

        Reply denied = app.get("/basic");
        assertThat(denied.status()).isEqualTo(429);
        assertThat(denied.headers().firstValue("Content-Type").orElseThrow()).startsWith("application/problem+json");
        assertThat(JsonParserFactory.getJsonParser().parseMap(denied.body())).isEqualTo(Map.of("type", "about:blank",
                "title", "Too Many Requests", "status", 429,
                "detail", "Rate limit exceeded. Try again in " + denied.retryAfter() + " s."));
        assertThat(denied.retryAfter()).isBetween(3000L, 3600L);
        assertThat(denied.limitHeaders()).containsEntry("limit", "2").containsEntry("remaining", "0");
        assertThat(app.bean(Shop.class).basicCalls()).isEqualTo(2);
        assertThat(cluster.keys()).anyMatch(key -> key.endsWith("basic.0:fixed:{key:127.0.0.1}"));
    }

    @Test
    void theMethodsOwnErrorStillReachesItsHandler() {
        assertThat(app.get("/failing").body()).isEqualTo("out of stock");
        assertThat(app.get("/failing").status()).isEqualTo(429);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/list", "/events", "/created", "/entity", "/property", "/inherited"})
    void everyKindOfMethodIsLimited(String path) {
        assertThat(app.get(path).status()).isBetween(200, 202);

        Reply denied = app.get(path);
        assertThat(denied.status()).isEqualTo(429);
        assertThat(denied.body()).contains("Too Many Requests");
    }

    @Test
    void aServiceSeesTheRequestsCallerAndItsDenialPassesTheControllersCatchAll() {
        assertThat(app.get("/text", "X-User", "alice").limitHeaders()).isEmpty();
        assertThat(app.statuses(2, "/text", "X-User", "bob")).containsExactly(200, 429);

        assertThat(app.get("/text", "X-User", "alice").retryAfter()).isPositive();
    }

    @Test
    void anAdviceThatNamesTheExceptionAnswersIt() {
        app.get("/kiosk");

        Reply denied = app.get("/kiosk");
        assertThat(denied.status()).isEqualTo(503);
        assertThat(denied.body()).isEqualTo("come back later");
        assertThat(denied.retryAfter()).isPositive();
    }

    @Test
    void aControllerCanNameAFallback() {
        assertThat(List.of(app.get("/price/7"), app.get("/price/8"))).map(Reply::body)
                .containsExactly("fresh 7", "cached 8");
    }

    @Test
    void theKeyCanBeAnArgument() {
        assertThat(app.statuses(2, "/items/1")).containsExactly(200, 429);
        assertThat(app.statuses(2, "/items/2")).containsExactly(200, 429);
    }

    @Test
    void theKeyCanBeThePrincipal() {
        assertThat(app.statuses(2, "/me", "X-User", "alice")).containsExactly(200, 429);
        assertThat(app.statuses(2, "/me", "X-User", "bob")).containsExactly(200, 429);
    }

    @Test
    void aHeaderStaysTextAndCallersWithoutOneShareALimit() {
        for (String text : List.of("1+1", "2", "#{1+1}", "${limits.search}", "a}{b")) {
            assertThat(app.statuses(2, "/keyed", "X-Api-Key", text)).containsExactly(200, 429);
        }
        assertThat(app.statuses(2, "/keyed")).containsExactly(200, 429);
    }

    @Test
    void repeatedLimitsWithDifferentKeysAreOneAllOrNothingTake() {
        long callsBefore = cluster.limiterCalls();

        assertThat(List.of("alice", "alice", "bob", "carol", "dave"))
                .map(name -> app.postJson("/login", "{\"name\":\"" + name + "\"}").status())
                .as("alice's denial takes nothing from the address's limit of 3")
                .containsExactly(200, 429, 200, 200, 429);
        assertThat(cluster.limiterCalls() - callsBefore).isEqualTo(5);
    }

    @Test
    void methodsCanShareALimitByNameAtDifferentCosts() {
        assertThat(app.get("/export").limitHeaders()).containsEntry("remaining", "1");
        assertThat(app.get("/export").status()).isEqualTo(429);
        assertThat(app.statuses(2, "/preview")).containsExactly(200, 429);
    }

    @Test
    void aCrossSlotTakeFailsAndNeverAllows() {
        Reply reply = app.get("/crossed");

        assertThat(reply.status()).isEqualTo(500);
        assertThat(reply.body()).contains("CROSSSLOT");
    }

    @Test
    void anAdmittedWaitIsHonoured() {
        long start = System.nanoTime();

        assertThat(app.statuses(4, "/paced")).containsOnly(200);
        assertThat(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start)).isGreaterThanOrEqualTo(3 * 400 - 10);
    }

    @Test
    void aMethodCanUseBatchesAndShards() {
        assertThat(app.statuses(4, "/hot")).containsOnly(200);
        assertThat(cluster.keys()).filteredOn(key -> key.contains(".hot.")).hasSize(4);
    }

    @Test
    void aPlaceIsHeldUntilTheResultIsReadyAndItsDenialSpendsNoRate() {
        CompletableFuture<Reply> first = app.getLater("/oven");
        Patience.until(() -> app.counted("route", "Kitchen.oven") == 1);
        assertThat(app.statuses(3, "/oven")).containsOnly(429);

        app.bean(Kitchen.class).serve();

        assertThat(first.join().body()).isEqualTo("served");
        assertThat(app.statuses(2, "/oven")).containsExactly(200, 429);
    }

    @Test
    void aBreakerCountsTheMethodsFailuresAndNotItsCallers() {
        for (String outcome : List.of("thrown", "signalled", "404", "ignored", "fine", "502")) {
            assertThat(app.get("/supplier/" + outcome).status()).as(outcome).isNotEqualTo(429);
        }

        assertThat(app.get("/supplier/fine").retryAfter()).isBetween(3000L, 3600L);
    }

    @Test
    void decisionsAreCountedByTheDecidingRuleAndTheMethod() {
        assertThat(app.statuses(3, "/tiers")).containsExactly(200, 429, 429);

        assertThat(app.counted("route", "Shop.tiers", "rule", "fixed 1 1h", "outcome", "allowed")).isOne();
        assertThat(app.counted("route", "Shop.tiers", "rule", "fixed 1 1h", "outcome", "denied")).isEqualTo(2);
        assertThat(app.counted("route", "Shop.tiers")).isEqualTo(3);
    }

    @Test
    void anOutageShowsInActuatorAndEachLimitAnswersAsItChose() {
        try (RedisServer redis = RedisServer.withModule();
                App alone = new App(List.of(Shop.class), redis.settings(), RULE_PROPERTY,
                        "management.endpoint.health.show-details=always", "management.health.redis.enabled=false")) {
            assertThat(alone.get("/actuator/health/redisRl").body()).contains("\"UP\"", "\"fallback\":false");
            redis.stop();

            assertThat(alone.statuses(3, "/basic")).containsExactly(200, 200, 429);
            assertThat(alone.get("/closed").retryAfter()).isOne();
            assertThat(alone.get("/actuator/health/redisRl").body())
                    .contains("\"DEGRADED\"", "\"fallback\":true", "\"instances\":1", "Connection refused");
            assertThat(alone.get("/actuator/health").status()).as("the application stays in service").isEqualTo(200);

            redis.start();
            Patience.until(() -> alone.get("/actuator/health/redisRl").body().contains("\"UP\""));
            redis.call("ACL", "SETUSER", "default", "-rl.take");
            assertThat(alone.get("/actuator/health/redisRl").body()).contains("\"DOWN\"", "NOPERM");
        }
    }

    void assertStopsTheStart(Class<?> controller, String cause) {
        assertThatThrownBy(() -> new App(List.of(controller), cluster.settings()).close())
                .hasMessageContaining(controller.getSimpleName()).hasMessageContaining(cause);
    }
}
