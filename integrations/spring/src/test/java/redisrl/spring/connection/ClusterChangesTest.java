package redisrl.spring.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static redisrl.spring.support.Edge.claim;

import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redisrl.spring.limiter.Claim;
import redisrl.spring.support.Edge;
import redisrl.spring.support.Patience;
import redisrl.spring.support.RedisCluster;
import redisrl.spring.support.RedisServer;

/** No test here sets anything of Lettuce's. */
class ClusterChangesTest {
    private static final int ALICES_SLOT = SlotHash.getSlot("key:alice");

    @AutoClose
    private final RedisCluster cluster = new RedisCluster();
    private final RedisServer alicesNode = cluster.ownerOf(ALICES_SLOT);

    @ParameterizedTest
    @ValueSource(strings = {"killed", "frozen"})
    void itFollowsAFailoverWithItsUsage(String fate) {
        List<Claim> callers = Stream.concat(Stream.of("alice"), IntStream.range(0, 99).mapToObj(n -> "user" + n))
                .map(caller -> claim("fixed 1 1h", caller)).toList();
        try (RedisServer replica = cluster.addReplicaOf(alicesNode);
                Edge edge = new Edge(cluster.settings(), Patience.DEFAULT_TIMEOUT)) {
            callers.forEach(caller -> Patience.until(() -> edge.isDecidedByRedis(caller)));
            Patience.until(() -> replica.admin().dbsize().equals(alicesNode.admin().dbsize()));

            if (fate.equals("killed")) {
                alicesNode.stop();
            } else {
                alicesNode.freeze();
            }
            assertThat(edge.isDecidedByRedis(callers.get(0))).isFalse();
            replica.admin().clusterFailover(false, true);

            Patience.within(Duration.ofSeconds(5), () -> edge.isDecidedByRedis(callers.get(0)));
            callers.forEach(caller -> Patience.until(() -> edge.isDecidedByRedis(caller)));
            assertThat(edge.counted("allowed")).as("nobody was admitted twice").isLessThanOrEqualTo(callers.size());
            assertThat(replica.info("rl_allowed")).isEqualTo("0");
        }
    }

    @Test
    void itFollowsASlotToANodeThatItHasNeverSeen() {
        Claim alice = claim("fixed 1000000 1h", "alice");
        try (Edge edge = new Edge(cluster.settings()); RedisServer added = cluster.addEmptyNode()) {
            edge.decide(alice);

            cluster.startMoving(ALICES_SLOT, added);
            alicesNode.moveKeysTo(added);
            assertThat(edge.decide(alice).remaining()).as("after ASK").isEqualTo(999_998);
            cluster.finishMoving(ALICES_SLOT, added);
            assertThat(edge.decide(alice).remaining()).as("after MOVED").isEqualTo(999_997);

            Patience.until(() -> {
                alicesNode.admin().configResetstat();
                return edge.isDecidedByRedis(alice) && alicesNode.info("errorstat_MOVED") == null;
            });
            assertThat(edge.counted("outage_allowed")).isZero();
        }
    }

    @Test
    void limitingResumesAfterANodeRestarts() {
        Claim alice = claim("fixed 1000000 1h", "alice");
        try (Edge edge = new Edge(cluster.settings(), Patience.DEFAULT_TIMEOUT)) {
            Patience.until(() -> edge.isDecidedByRedis(alice));
            alicesNode.stop();
            edge.race(500, alice).block(Patience.LIMIT);

            alicesNode.start();
            Patience.until(() -> alicesNode.admin().clusterInfo().contains("cluster_state:ok"));

            Patience.within(Duration.ofSeconds(2), () -> edge.isDecidedByRedis(alice));
        }
    }
}
