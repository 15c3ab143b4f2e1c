package redisrl.spring.limiter;

import static org.assertj.core.api.Assertions.assertThat;
import static redisrl.spring.support.Edge.claim;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import redisrl.spring.support.Edge;
import redisrl.spring.support.OneServerTest;
import redisrl.spring.support.Patience;

class FallbackTest extends OneServerTest {
    private static final String NAMED = "api";

    private static Claim claimOf(String name, String rule, int cost, OnOutage onOutage) {
        return new Claim(new Limit(name, rule, cost, 1, 1, onOutage, name), "alice");
    }

    @ParameterizedTest
    @CsvSource({
        "fixed 12 1h,    1, 12, 3600", "sliding 12 1h ban 1d, 3, 4, 3600", "token 12 1/h, 3, 4, 10800",
        "fixed 5 1h,     2, 2,  2880", "fixed 5 1h,          10, 1, 7200"})
    void anInstanceAdmitsItsShareWhetherTheRuleIsNamedOrNot(String rule, int instances, int share, long retrySeconds) {
        redis.admin().configSet("rl.rules", NAMED + " = " + rule);
        Edge edge = startEdge("redis-rl.instances=" + instances);
        edge.verify(claim(NAMED, ""));
        redis.stop();

        for (Claim claim : List.of(claim(rule, "alice"), claim(rule, "bob"), claim(NAMED, "alice"))) {
            assertThat(edge.admitted(20, claim)).isEqualTo(share);
            assertThat(edge.decide(claim).waitMs() / 1000).isBetween(retrySeconds - 60, retrySeconds);
        }
        assertThat(edge.counted("outage_allowed")).isEqualTo(3 * share);
        assertThat(edge.counted("outage_denied")).isEqualTo(3 * (21 - share));
    }

    @ParameterizedTest
    @CsvSource({"unlimited, 20", "fixed 1 1h shadow, 20", "fixed 0 1h, 0", "token 1e14 1/d, 20", "token 1e9 1e12, 20"})
    void theOddRulesKeepTheirMeaning(String rule, int admitted) {
        redis.admin().configSet("rl.rules", NAMED + " = " + rule);
        Edge edge = startEdge();
        edge.verify(claim(NAMED, ""));
        redis.stop();

        assertThat(edge.admitted(20, claim(rule, "alice"))).isEqualTo(admitted);
        assertThat(edge.admitted(20, claim(NAMED, "alice"))).isEqualTo(admitted);
    }

    @Test
    void aShareComesBackAndALeakyOneStillPaces() {
        Edge edge = startEdge();
        redis.stop();
        Claim brief = claim("token 1 1/300ms", "alice");
        Patience.until(() -> !edge.decide(brief).allowed());
        Patience.until(() -> edge.decide(brief).allowed());

        Claim queue = claim("leaky 9 1/h maxwait 90m", "alice");
        assertThat(edge.decide(queue).allowed()).isTrue();
        long admitted = edge.counted("outage_allowed");
        CompletableFuture<Decision> second = edge.acquire(queue).toFuture();
        Patience.until(() -> edge.counted("outage_allowed") > admitted);
        assertThat(edge.decide(queue).allowed()).as("two hours is past maxwait").isFalse();
        assertThat(second).isNotDone();
    }

    @Test
    void aCallThatCostsMoreThanTheShareIsAdmittedOnce() {
        Edge edge = startEdge("redis-rl.instances=4");
        redis.stop();

        assertThat(edge.admitted(3, claimOf("dear", "fixed 8 1h", 5, OnOutage.LOCAL))).isOne();
        assertThat(edge.decide(claimOf("too dear", "fixed 8 1h", 9, OnOutage.LOCAL)).waitMs())
                .isEqualTo(Decision.NEVER);
    }

    @Test
    void severalLimitsAreAllOrNothingAndEachHasItsOwnChoice() {
        Edge edge = startEdge("redis-rl.on-outage=allow");
        redis.stop();
        Claim three = claimOf("three", "fixed 3 1h", 1, OnOutage.LOCAL);
        Claim one = claimOf("one", "token 9 1/h and fixed 1 1h", 1, OnOutage.LOCAL);

        assertThat(edge.decide(three, one).allowed()).isTrue();
        assertThat(edge.decide(three, one)).matches(denial -> !denial.allowed() && denial.position() == 1);
        assertThat(edge.decide(three, claimOf("closed", "fixed 9 1h", 1, OnOutage.DENY)).headers())
                .isEqualTo(Map.of("Retry-After", "1"));
        assertThat(edge.admitted(9, three)).isEqualTo(2);
        assertThat(edge.admitted(9, claimOf("open", "fixed 1 1h", 1, OnOutage.DEFAULT))).isEqualTo(9);
    }

    @ParameterizedTest
    @CsvSource({"local, stopped", "allow, stopped", "local, full"})
    void aKnownBanHoldsFromAnyAddressAndALiftedOneDoesNot(String policy, String trouble) {
        Edge edge = startEdge("redis-rl.on-outage=" + policy);
        Claim banned = claim("token 1 1/h ban 1d", "mallory");
        Claim pardoned = claim("token 1 1/h ban 1d", "peggy");
        edge.admitted(2, banned);
        edge.admitted(2, pardoned);
        redis.call("RL.RESET", "rl:test:token:{key:peggy}");
        Patience.until(() -> edge.decide(pardoned).allowed());
        if (trouble.equals("full")) {
            redis.admin().configSet("maxmemory", "1");
        } else {
            redis.stop();
            assertThat(edge.decide(pardoned).allowed()).isTrue();
        }

        assertThat(edge.admitted(1000, banned)).isZero();
        assertThat(edge.decide(claim("fixed 9 1h", "new address"), banned).waitMs()).isGreaterThan(80_000_000);
    }

    @Test
    void aFullServerLeavesNewCallersTheirShare() {
        Edge edge = startEdge();
        redis.admin().configSet("maxmemory", "1");

        assertThat(edge.admitted(9, claim("fixed 3 1h", "alice"))).isEqualTo(3);
    }

    @Test
    void aDenialOfADearCallLeavesCheapOnesTheirRoom() {
        Edge edge = startEdge();
        edge.admitted(2, claimOf("shared", "fixed 5 1h", 4, OnOutage.LOCAL));
        redis.stop();

        assertThat(edge.decide(claimOf("shared", "fixed 5 1h", 4, OnOutage.LOCAL)).allowed()).isFalse();
        assertThat(edge.decide(claimOf("shared", "fixed 5 1h", 1, OnOutage.LOCAL)).allowed()).isTrue();
    }

    @Test
    void instancesOfOneApplicationCountThemselves() {
        String shop = "spring.application.name=shop";
        Edge first = startEdge(shop);
        Edge stranger = startEdge("spring.application.name=other");
        Edge second = startEdge(shop);
        Patience.until(() -> first.health().instances() == 2 && second.health().instances() == 2);
        redis.stop();

        assertThat(Stream.of(first, second, stranger).map(edge -> edge.admitted(20, claim("fixed 10 1h", "alice"))))
                .containsExactly(5L, 5L, 10L);
    }

    @Test
    void aUserWhoMayOnlyTakeStillLearnsANamedRule() {
        redis.admin().configSet("rl.rules", NAMED + " = token 3 1/h");
        redis.call("ACL", "SETUSER", "app", "on", ">secret", "~rl:*", "+@connection", "+rl.take");
        Edge edge = startEdge("spring.data.redis.username=app", "spring.data.redis.password=secret");
        edge.verify(claim(NAMED, ""));
        redis.stop();

        assertThat(edge.admitted(9, claim(NAMED, "alice"))).isEqualTo(3);
    }

    @Test
    void aNamedRuleIsLearnedWithoutATraceAndItsEditsAreFollowed() {
        redis.admin().configSet("rl.rules", NAMED + " = fixed 9 1h");
        Edge edge = startEdge();
        edge.decide(claim(NAMED, "first use"));
        Patience.until(() -> edge.health().unknownRules().isEmpty());
        assertThat(redis.keys()).hasSize(1);

        redis.admin().configSet("rl.rules", NAMED + " = fixed 2 1h");
        redis.admin().configSet("maxmemory", "1");

        Patience.until(() -> edge.decide(claim(NAMED, UUID.randomUUID().toString())).limit() == 2);
        assertThat(edge.counted("allowed")).isOne();
    }

    @Test
    void anInstanceThatStartsInAnOutageEnforcesTheRulesThatItCanRead() {
        redis.stop();
        Edge edge = startEdge();
        edge.verify(claim("fixed 2 1h", ""), claim(NAMED, ""));

        assertThat(edge.health().unknownRules()).containsExactly(NAMED);
        assertThat(edge.admitted(9, claim("fixed 2 1h", "alice"))).isEqualTo(2);
        assertThat(edge.admitted(9, claim(NAMED, "alice"))).isEqualTo(9);
        redis.start();
        Patience.until(() -> edge.isDecidedByRedis(claim("fixed 2 1h", "alice")));
    }

    @Test
    void aFloodOfNewCallersIsForgottenButABusyOneIsNot() {
        Edge edge = startEdge("redis-rl.max-local-keys=100");
        redis.stop();
        Claim busy = claim("fixed 1 1h", "busy");
        List<Claim> flood = IntStream.range(0, 3000).mapToObj(n -> claim("fixed 1 1h", "caller" + n)).toList();
        edge.admitted(10, busy);

        assertThat(flood).allMatch(caller -> edge.decide(caller).allowed() && !edge.decide(busy).allowed());
        assertThat(flood).filteredOn(caller -> !edge.decide(caller).allowed()).hasSizeLessThan(1500);
    }
}
