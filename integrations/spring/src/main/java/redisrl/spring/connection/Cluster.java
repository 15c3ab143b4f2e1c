package redisrl.spring.connection;

import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.ByteArrayCodec;
import java.time.Duration;
import org.springframework.data.redis.connection.RedisClusterConfiguration;

/** A cluster, whose layout is read again on each new connection and after a redirect. */
final class Cluster implements Servers {
    /** Reading the layout asks every node. */
    private static final Duration PACE = Duration.ofSeconds(1);

    private final RedisClusterClient client;

    /** Lettuce 6 needs the triggers enabled, where Lettuce 7 has them on. */
    @SuppressWarnings("deprecation")
    Cluster(ClientSettings settings, RedisClusterConfiguration cluster) {
        client = settings.newClusterClient(cluster.getClusterNodes().stream()
                .map(node -> settings.uriOf(node.getHost(), node.getPort())).toList());
        ClusterClientOptions theirs = ClusterClientOptions.builder(settings.options()).build();
        client.setOptions(theirs.mutate()
                // A redirect may name a node that has only just joined.
                .validateClusterNodeMembership(false)
                .topologyRefreshOptions(ClusterTopologyRefreshOptions.builder()
                        .dynamicRefreshSources(theirs.getTopologyRefreshOptions().useDynamicRefreshSources())
                        .enableAllAdaptiveRefreshTriggers()
                        .adaptiveRefreshTriggersTimeout(PACE)
                        .build())
                .build());
    }

    @Override
    public StatefulConnection<byte[], byte[]> connect() {
        client.refreshPartitions();
        return client.connect(ByteArrayCodec.INSTANCE);
    }

    @Override
    public Duration pace() {
        return PACE;
    }

    @Override
    public void close() {
        client.shutdown();
    }
}
