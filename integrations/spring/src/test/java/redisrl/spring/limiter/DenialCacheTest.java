package redisrl.spring.limiter;

import static org.assertj.core.api.Assertions.assertThat;
import static redisrl.spring.support.Edge.claim;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import reactor.core.publisher.Flux;
import redisrl.spring.support.Edge;
import redisrl.spring.support.OneServerTest;
import redisrl.spring.support.Patience;

class DenialCacheTest extends OneServerTest {
    private static final long MEMORY_MS = 100;

    private final Edge edge = startEdge();
    private final Claim once = claim("fixed 1 1h", "alice");

    @ParameterizedTest
    @ValueSource(strings = {"fixed 1 1h", "fixed 0 1h"})
    void aFloodReachesRedisOncePer100Ms(String rule) {
        Claim flood = claim(rule, "alice");
        edge.decide(flood);
        redis.admin().configResetstat();
        long start = System.nanoTime();

        assertThat(edge.admitted(5000, flood)).isZero();

        long elapsedMs = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
        assertThat(redis.limiterCalls()).isLessThanOrEqualTo(1 + elapsedMs / MEMORY_MS);
        assertThat(edge.counted("allowed") + edge.counted("denied")).isEqualTo(5001);
    }

    @Test
    void aDenialIsForgottenAfter100Ms() throws InterruptedException {
        assertThat(edge.admitted(2, once)).isOne();
        redis.admin().flushall();
        Thread.sleep(MEMORY_MS + 1);

        assertThat(edge.decide(once).allowed()).isTrue();
    }

    @Test
    void aDenialIsForgottenWhenItsWaitIsOver() throws InterruptedException {
        Claim brief = claim("fixed 1 30ms", "alice");
        for (int round = 0; round < 5; round++) {
            Decision denial = Stream.generate(() -> edge.decide(brief)).limit(10_000)
                    .filter(decision -> !decision.allowed()).findFirst().orElseThrow();
            Thread.sleep(denial.waitMs() + 2);

            assertThat(edge.decide(brief).allowed()).isTrue();
        }
    }

    @Test
    void aDenialHoldsOnlyForItsOwnCallerAndCost() {
        Claim dear = new Claim(new Limit("test", "fixed 3 1h", 2, 1, 1), "alice");
        assertThat(edge.admitted(2, dear)).isOne();

        assertThat(edge.decide(new Claim(dear.limit(), "bob")).allowed()).isTrue();
        assertThat(edge.decide(claim("fixed 3 1h", "alice")).allowed()).isTrue();
    }

    @Test
    void waitingCallsShareOneRecheck() throws InterruptedException {
        edge.admitted(2, once);
        redis.admin().configResetstat();

        assertThat(admittedOnceTheDenialLapses(50, once)).isZero();
        assertThat(redis.limiterCalls()).isOne();
    }

    @Test
    void anAdmissionIsNeverShared() throws InterruptedException {
        Claim five = claim("fixed 5 1h", "alice");
        edge.admitted(6, five);
        redis.admin().flushall();

        assertThat(admittedOnceTheDenialLapses(50, five)).isEqualTo(5);
    }

    private long admittedOnceTheDenialLapses(int calls, Claim claim) throws InterruptedException {
        redis.freeze();
        Thread.sleep(MEMORY_MS + 1);
        List<CompletableFuture<Decision>> waiting =
                Stream.generate(() -> edge.acquire(claim).toFuture()).limit(calls).toList();
        redis.thaw();
        return waiting.stream().map(CompletableFuture::join).filter(Decision::allowed).count();
    }

    @Test
    void aFloodShowsInTopAtItsTrueSizeUnderTheKeyThatDenied() {
        Claim roomy = new Claim(new Limit("roomy", "fixed 9 1h", 1, 1, 1), "alice");

        Flux.range(0, 9388).flatMap(call -> edge.acquire(roomy, once), 64).blockLast(Patience.LIMIT);

        Patience.until(() -> redis.call("RL.TOP").equals(List.of(List.of("rl:test:fixed:{key:alice}", 9387L))));
        assertThat(redis.info("rl_denied")).isEqualTo("9387");
        assertThat(redis.calls("rl.take") + redis.calls("rl.tally")).isLessThan(1000);
    }

    @Test
    void anInstanceReportsItsLastDenialsAsItStops() {
        try (Edge brief = new Edge(redis.settings())) {
            brief.admitted(101, once);
        }

        assertThat(redis.info("rl_denied")).isEqualTo("100");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aUserWhoMayNotTallyIsWarnedAndStillLimited(CapturedOutput log) {
        redis.call("ACL", "SETUSER", "default", "-rl.tally");

        assertThat(edge.admitted(100, once)).isOne();
        Patience.until(() -> log.toString().contains("RL.TOP will miss"));
        assertThat(edge.decide(once).allowed()).isFalse();
    }
}
