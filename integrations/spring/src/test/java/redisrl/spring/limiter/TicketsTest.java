package redisrl.spring.limiter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static redisrl.spring.support.Edge.claim;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import redisrl.spring.limiter.Permit.Ending;
import redisrl.spring.support.Edge;
import redisrl.spring.support.LossyProxy;
import redisrl.spring.support.OneServerTest;
import redisrl.spring.support.Patience;

class TicketsTest extends OneServerTest {
    private final Claim onePlace = claim("concurrent 1", "all");
    private final Claim rate = claim("fixed 10 1h", "all");

    @Test
    void instancesShareThePlacesAndAnEndingFreesOneAtOnce() {
        Edge one = startEdge();
        Edge other = startEdge();
        Permit held = one.begin(onePlace);
        assertThat(other.begin(onePlace).decision().allowed()).isFalse();

        held.end(Ending.OK);
        Permit next = one.begin(onePlace);
        held.end(Ending.OK);

        assertThat(next.decision().allowed()).isTrue();
        assertThat(other.begin(onePlace).decision().allowed()).as("a second ending frees nothing").isFalse();
        next.end(Ending.FAILED);
        Patience.until(() -> redis.keys().stream().noneMatch(key -> key.contains("ticket")));
    }

    @Test
    void longWorkKeepsItsPlaceAndAStoppedInstanceLosesIt() {
        Edge other = startEdge();
        Permit held;
        try (Edge one = new Edge(redis.settings(), "redis-rl.ticket-lifetime=3s")) {
            held = one.begin(onePlace);
            Patience.until(() -> redis.calls("rl.renew") >= 4);
            assertThat(other.begin(onePlace).decision().allowed()).isFalse();
        }

        Patience.until(() -> other.begin(onePlace).decision().allowed());
        assertThat(held.needsEnding()).isTrue();
    }

    @Test
    void aPermitThatIsForgottenGivesUpItsPlace() {
        Edge edge = startEdge("redis-rl.ticket-lifetime=1h");
        edge.begin(onePlace);

        Patience.until(() -> {
            System.gc();
            return edge.begin(onePlace).decision().allowed();
        });
    }

    @ParameterizedTest
    @CsvSource({"OK, 8", "FAILED, 8", "CANCELLED, 8", "UNUSED, 9"})
    void onlyWorkThatNeverBeganGetsItsRateBack(Ending ending, long remaining) {
        Edge edge = startEdge("redis-rl.ticket-lifetime=1h");
        edge.begin(rate, onePlace).end(ending);

        Patience.until(() -> edge.begin(onePlace).decision().allowed());
        assertThat(edge.decide(rate).remaining()).isEqualTo(remaining);
    }

    @Test
    void aRateThatANamedRuleHidesIsNotRefundedEither() {
        redis.admin().configSet("rl.rules", "api = concurrent 1 and fixed 2 1h");
        Edge edge = startEdge("redis-rl.ticket-lifetime=1m");
        Claim named = claim("api", "all");
        edge.verify(named);

        edge.begin(named).end(Ending.CANCELLED);
        Patience.until(() -> {
            Permit second = edge.begin(named);
            second.end(Ending.OK);
            return second.decision().allowed();
        });

        assertThat(edge.begin(named).decision().waitMs()).isGreaterThan(3_000_000);
    }

    @Test
    void aCallThatIsGivenUpBeforeItsAnswerOrItsTurnHoldsNothing() {
        Edge edge = startEdge("redis-rl.ticket-lifetime=1h");
        Claim queue = claim("leaky 5 1/h", "all");
        edge.verify(onePlace, queue);
        edge.decide(queue);
        Disposable waiting = edge.beginLater(queue, onePlace).subscribe();
        Patience.until(() -> edge.counted("allowed") == 2);
        waiting.dispose();

        redis.freeze();
        Disposable unanswered = edge.beginLater(onePlace).subscribe();
        Patience.pause(Duration.ofMillis(200));
        unanswered.dispose();
        redis.thaw();

        assertThat(edge.begin(onePlace).decision().allowed()).isTrue();
    }

    @Test
    void aBeginWhoseReplyIsLostIsTakenBack() throws IOException {
        try (LossyProxy proxy = new LossyProxy(redis)) {
            Edge edge = startEdge("spring.data.redis.port=" + proxy.port(), "redis-rl.ticket-lifetime=1h");
            edge.verify(onePlace);
            proxy.loseNextReply(LossyProxy.Loss.CLOSED);

            assertThat(edge.begin(onePlace).decision().allowed()).isTrue();
            assertThat(edge.counted("outage_allowed")).isOne();
            Patience.until(() -> redis.calls("rl.end") == 1);
            assertThat(redis.keys()).isEmpty();
        }
    }

    @Test
    void aNamedRuleCanComeToNeedATicket() {
        redis.admin().configSet("rl.rules", "api = fixed 10 1h");
        Edge edge = startEdge();
        Claim named = claim("api", "all");
        assertThat(edge.begin(named).needsEnding()).isFalse();

        redis.admin().configSet("rl.rules", "api = concurrent 1");
        Permit held = edge.begin(named);

        assertThat(edge.begin(named).decision().allowed()).isFalse();
        assertThat(held.needsEnding()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"concurrent 4", "api", "fixed 99 1h and concurrent 4"})
    void anOutageLeavesAnInstanceItsShareOfThePlaces(String rule) {
        redis.admin().configSet("rl.rules", "api = concurrent 4");
        Edge edge = startEdge("redis-rl.instances=2");
        Claim claim = claim(rule, "all");
        edge.verify(claim);
        List<Permit> held = new ArrayList<>(Stream.generate(() -> edge.begin(claim)).limit(5).toList());
        held.subList(1, 5).forEach(permit -> permit.end(Ending.OK));
        redis.stop();

        held.add(edge.begin(claim));
        assertThat(held.get(5).decision().allowed()).isTrue();
        assertThat(edge.begin(claim).decision().allowed()).isFalse();
        held.get(0).end(Ending.OK);
        assertThat(edge.begin(claim).decision().allowed()).isTrue();
        held.get(5).end(Ending.OK);
    }

    @ParameterizedTest
    @ValueSource(strings = {"breaker 1 1m open 1h", "api"})
    void inAnOutageAnOpenBreakerStaysOpenAndAClosedOneAdmits(String rule) {
        redis.admin().configSet("rl.rules", "api = breaker 1 1m open 1h");
        Edge edge = startEdge();
        edge.begin(claim(rule, "broken")).end(Ending.FAILED);
        assertThat(edge.begin(claim(rule, "broken")).decision().allowed()).isFalse();
        Patience.until(() -> edge.health().unknownRules().isEmpty());
        redis.stop();

        assertThat(edge.begin(claim(rule, "broken")).decision().allowed()).isFalse();
        assertThat(Stream.generate(() -> edge.begin(claim(rule, "sound"))).limit(3).toList())
                .allMatch(permit -> permit.decision().allowed());
    }

    @Test
    void aRuleThatNeedsATicketCannotBeAcquiredOrBatched() {
        Edge edge = startEdge();

        assertThatThrownBy(() -> edge.decide(onePlace)).hasMessageContaining("EdgeLimiter.begin");
        assertThatThrownBy(() -> edge.verify(new Claim(new Limit("test", "concurrent 9", 1, 5, 1), "all")))
                .hasMessageContaining("no batch or shards");
    }
}
