package redisrl.spring.fallback;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redisrl.spring.support.RedisServer;

/** The module is the judge of what words mean. */
class RuleWordsTest {
    @AutoClose
    private static final RedisServer REDIS = RedisServer.withModule();

    @ParameterizedTest
    @ValueSource(strings = {"fixed 100 60", "FIXED  100.0 0.5", "fixed 1e3 5 min", "sliding 7 2hours buckets 10",
        "sliding\u00a05\t1m ban 15m", "fixed 10 250ms", "fixed 10 1w", "token 20 10", "token 20 0.5", "token 20 100/m",
        "token 20 5/10s maxwait 1s", "token 20 30 / 60", "leaky 5 1/day", "token 3 0.016666666666666666",
        "fixed 1_000 1h30m", "fixed 10k 1m0s", "fixed 5 PT1M", "token 5 10r/s", "token 5 60 rpm", "leaky 5 30r/m",
        "token 5 100 per minute", "token 5 2k/h", "sliding 100/minute", "fixed 100 per 5 min", "fixed 60 rpm"})
    void theNumbersAreTheModules(String rule) {
        Pace pace = RuleWords.read(rule).orElseThrow().paces().get(0);

        List<Object> reply = REDIS.call("RL.PEEK", "empty", rule, Long.toString(pace.limit()));
        assertThat(reply).startsWith(1L, pace.limit(), 0L);
        assertThat(pace.limit() * pace.unitNanos() / 1e6).isCloseTo((Long) reply.get(4), within(1.0));
    }

    @Test
    void eachPartOfAJoinedRuleKeepsItsOptions() {
        assertThat(RuleWords.read("leaky 5 1/s maxwait 2 s AND fixed 1 1m shadow and fixed 30 1mo align tz UTC+8")
                .orElseThrow().paces())
                .containsExactly(new Pace(5, 1e9, Pace.Kind.QUEUE, 2000), new Pace(30, 86_400e9, Pace.Kind.WINDOW));
    }

    @ParameterizedTest
    @ValueSource(strings = {"api", "shadow", "breaker", "concurrent", "fixed", "fixed 55", "fixed five 1m",
        "fixed 5 1 fortnight", "token 5 -1", "fixed 5 1m and api", "fixed 5 p1x"})
    void whatIsNotUnderstoodIsNotGuessed(String rule) {
        assertThat(RuleWords.read(rule)).isEmpty();
    }
}
