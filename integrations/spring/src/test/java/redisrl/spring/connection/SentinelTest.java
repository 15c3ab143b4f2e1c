package redisrl.spring.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static redisrl.spring.support.Edge.claim;

import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import redisrl.spring.limiter.Claim;
import redisrl.spring.support.Edge;
import redisrl.spring.support.Patience;
import redisrl.spring.support.RedisSentinel;
import redisrl.spring.support.RedisServer;

/** With the default timeout. A fault, which would be a 500, fails the test from within a call. */
class SentinelTest {
    private static final Duration TO_FOLLOW = Duration.ofSeconds(5);

    @AutoClose
    private final RedisSentinel redis = new RedisSentinel();
    private final Claim claim = claim("fixed 1000000 1h", "alice");

    @Test
    void itFollowsAPrimaryThatHandsOver() {
        assertFollows(() -> redis.primary().call("FAILOVER"));
    }

    @Test
    void itLeavesAReplacedPrimaryThatStillTakesWrites() {
        assertFollows(redis::orderFailover);
    }

    @Test
    void itFollowsWhenThePrimaryAndTheFirstSentinelAreFrozen() {
        try (RedisServer hung = RedisServer.sentinel()) {
            hung.freeze();
            assertFollows(redis.primary()::freeze,
                    "spring.data.redis.sentinel.nodes=" + hung.address() + "," + redis.sentinel().address());
        }
    }

    @Test
    void itKeepsItsPrimaryWhenNoSentinelIsLeft() {
        try (Edge edge = new Edge(redis.settings())) {
            redis.sentinel().stop();
            redis.primary().call("CLIENT", "KILL", "TYPE", "normal");

            Patience.until(() -> edge.isDecidedByRedis(claim));
        }
    }

    @Test
    void aMistypedServiceStopsTheStart() {
        assertThatThrownBy(() -> new Edge(redis.settings(), "spring.data.redis.sentinel.master=limtis"))
                .hasMessageContaining("Sentinel knows no 'limtis'");
    }

    private void assertFollows(Runnable failover, String... settings) {
        try (Edge edge = new Edge(redis.settings(), Stream.concat(Stream.of(Patience.DEFAULT_TIMEOUT),
                Stream.of(settings)).toArray(String[]::new))) {
            Claim spent = claim("fixed 1 1h", "bob");
            Patience.until(() -> edge.isDecidedByRedis(spent) && !edge.decide(spent).allowed());
            Patience.until(() -> redis.replica().keys().size() == 1);

            failover.run();
            Patience.until(() -> edge.decide(claim).allowed() && redis.namesTheReplica());

            Patience.within(TO_FOLLOW, () -> edge.isDecidedByRedis(claim) && redis.replica().calls("rl.take") > 0);
            Patience.until(() -> edge.isDecidedByRedis(spent));
            assertThat(edge.decide(spent).allowed()).isFalse();
        }
    }
}
