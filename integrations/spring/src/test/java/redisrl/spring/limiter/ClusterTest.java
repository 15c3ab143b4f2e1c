package redisrl.spring.limiter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static redisrl.spring.support.Edge.claim;

import io.lettuce.core.cluster.SlotHash;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import redisrl.spring.support.Edge;
import redisrl.spring.support.Patience;
import redisrl.spring.support.RedisCluster;
import redisrl.spring.support.RedisServer;

class ClusterTest {
    @AutoClose
    private static final RedisCluster CLUSTER = new RedisCluster();
    @AutoClose
    private static final Edge EDGE = new Edge(CLUSTER.settings());

    private final List<Claim> manyCallers =
            IntStream.range(0, 30).mapToObj(caller -> claim("fixed 1000000 1h", "caller" + caller)).toList();

    @BeforeEach
    void forgetEarlierTests() {
        for (RedisServer node : CLUSTER.nodes()) {
            node.admin().flushall();
            node.admin().configResetstat();
        }
    }

    @Test
    void callsGoStraightToTheirNode() {
        manyCallers.forEach(EDGE::decide);

        assertThat(CLUSTER.limiterCalls()).isEqualTo(manyCallers.size());
        assertThat(CLUSTER.nodes()).allSatisfy(node -> {
            assertThat(node.admin().dbsize()).isPositive();
            assertThat(node.info("errorstat_MOVED")).isNull();
        });
    }

    @ParameterizedTest
    @CsvSource({
        "fixed 120 1h,   1, 1, 8, 120",
        "sliding 125 1h, 1, 1, 8, 120",
        "token 120 1/d,  5, 1, 4, 24",
        "fixed 800 1h,   1, 4, 8, 800"})
    void shardsLieInDifferentSlotsAndTogetherKeepTheLimit(String rule, int cost, int batch, int shards, long calls) {
        Claim hot = new Claim(new Limit("hot" + batch, rule, cost, batch, shards), "all");
        try (Edge one = new Edge(CLUSTER.settings(), "redis-rl.batch-lifetime=1h");
                Edge other = new Edge(CLUSTER.settings(), "redis-rl.batch-lifetime=1h")) {
            assertThat(Flux.merge(one.race(2000, hot), other.race(2000, hot)).reduce(Long::sum).block(Patience.LIMIT))
                    .isEqualTo(calls);
        }
        assertThat(CLUSTER.keys().stream().map(SlotHash::getSlot).distinct()).hasSize(shards);
        assertThat(CLUSTER.nodes()).filteredOn(node -> node.admin().dbsize() > 0).hasSizeGreaterThan(1);
    }

    @Test
    void aClusterConfiguredAsOneServerStopsTheStart() {
        RedisServer withoutTheProbesSlot = CLUSTER.nodes().stream()
                .filter(node -> node != CLUSTER.ownerOf(SlotHash.getSlot("rl:probe"))).findFirst().orElseThrow();

        assertThatThrownBy(() -> new Edge(withoutTheProbesSlot.settings()))
                .hasMessageContaining("set spring.data.redis.cluster.nodes");
    }

    @Test
    void aHungNodeLeavesTheOthersLimiting() {
        RedisServer hung = CLUSTER.nodes().get(1);
        manyCallers.forEach(EDGE::decide);
        String keyOnHung = hung.keys().get(0);
        String keyElsewhere = CLUSTER.nodes().get(0).keys().get(0);
        try (Edge edge = new Edge(CLUSTER.settings(), "redis-rl.timeout=200ms")) {
            hung.freeze();
            try {
                edge.race(500, callerOf(keyOnHung)).block(Patience.LIMIT);
                assertThat(edge.counted("outage_allowed")).isEqualTo(500);
                Patience.until(() -> edge.isDecidedByRedis(callerOf(keyElsewhere)));
            } finally {
                hung.thaw();
            }
            Patience.until(() -> edge.isDecidedByRedis(callerOf(keyOnHung)));
        }
    }

    private Claim callerOf(String key) {
        return manyCallers.stream().filter(claim -> key.endsWith(claim.caller() + "}")).findFirst().orElseThrow();
    }
}
