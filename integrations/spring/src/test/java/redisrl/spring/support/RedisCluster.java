package redisrl.spring.support;

import io.lettuce.core.cluster.SlotHash;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three primaries with the module, each serving a third of the slots. */
public final class RedisCluster implements AutoCloseable {
    private static final int SIZE = 3;

    private final List<RedisServer> nodes = Stream.generate(RedisCluster::startNode).limit(SIZE).toList();

    public RedisCluster() {
        for (RedisServer node : nodes) {
            node.admin().clusterAddSlots(
                    IntStream.range(0, SlotHash.SLOT_COUNT).filter(slot -> ownerOf(slot) == node).toArray());
            node.admin().clusterSetConfigEpoch(nodes.indexOf(node) + 1);
        }
        for (int node = 0; node < SIZE; node++) {
            nodes.get(node).admin().clusterMeet(RedisServer.HOST, nodes.get((node + 1) % SIZE).port());
        }
        Patience.until(() -> nodes.stream().allMatch(node -> node.admin().clusterInfo().contains("cluster_state:ok")));
    }

    /** The caller closes it. */
    public RedisServer addEmptyNode() {
        RedisServer added = startNode();
        String id = added.admin().clusterMyId();
        nodes.forEach(node -> added.admin().clusterMeet(RedisServer.HOST, node.port()));
        Patience.until(() -> added.admin().clusterInfo().contains("cluster_state:ok")
                && nodes.stream().allMatch(node -> node.admin().clusterNodes().contains(id)));
        return added;
    }

    public void startMoving(int slot, RedisServer target) {
        target.admin().clusterSetSlotImporting(slot, ownerOf(slot).admin().clusterMyId());
        ownerOf(slot).admin().clusterSetSlotMigrating(slot, target.admin().clusterMyId());
    }

    public void finishMoving(int slot, RedisServer target) {
        String id = target.admin().clusterMyId();
        Stream.concat(Stream.of(target), nodes.stream()).forEach(node -> node.admin().clusterSetSlotNode(slot, id));
    }

    /** The caller closes it. */
    public RedisServer addReplicaOf(RedisServer primary) {
        RedisServer replica = addEmptyNode();
        String primaryId = primary.admin().clusterMyId();
        replica.admin().clusterReplicate(primaryId);
        Patience.until(() -> nodes.stream().allMatch(node -> !node.admin().clusterReplicas(primaryId).isEmpty()));
        return replica;
    }

    public List<RedisServer> nodes() {
        return nodes;
    }

    public RedisServer ownerOf(int slot) {
        return nodes.get(slot * SIZE / SlotHash.SLOT_COUNT);
    }

    public List<String> settings() {
        return List.of("spring.data.redis.cluster.nodes=" + nodes.get(0).address());
    }

    public List<String> keys() {
        return nodes.stream().flatMap(node -> node.keys().stream()).toList();
    }

    public long limiterCalls() {
        return nodes.stream().mapToLong(RedisServer::limiterCalls).sum();
    }

    @Override
    public void close() {
        nodes.forEach(RedisServer::close);
    }

    /** The long timeout leaves it to the tests to say when a node has failed. */
    private static RedisServer startNode() {
        return RedisServer.withModule("--cluster-enabled", "yes", "--cluster-node-timeout", "120000",
                "--repl-diskless-sync-delay", "0");
    }
}
