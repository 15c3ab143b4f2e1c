package redisrl.spring.connection;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.masterreplica.MasterReplica;
import java.time.Duration;
import java.util.function.Function;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;

/** One way in which Redis is deployed. Its methods block, and are called from one thread. */
interface Servers extends AutoCloseable {
    static Servers of(ClientSettings settings) {
        RedisConfiguration deployment = settings.deployment();
        if (deployment instanceof RedisClusterConfiguration cluster) {
            return new Cluster(settings, cluster);
        }
        if (deployment instanceof RedisSentinelConfiguration sentinels) {
            return new Sentinels(settings, sentinels);
        }
        if (deployment instanceof RedisStaticMasterReplicaConfiguration listed) {
            return new Listed(settings.newClient(), client -> MasterReplica.connect(client, ByteArrayCodec.INSTANCE,
                    listed.getNodes().stream().map(node -> settings.uriOf(node.getHostName(), node.getPort()))
                            .toList()));
        }
        return new Listed(settings.newClient(), client -> client.connect(ByteArrayCodec.INSTANCE, settings.onlyUri()));
    }

    /** Finds out who serves writes now, and connects there. */
    StatefulConnection<byte[], byte[]> connect();

    /** The least time from one {@link #connect} to the next. */
    default Duration pace() {
        return Duration.ofMillis(100);
    }

    /** Whether writes now belong elsewhere than the last connection leads, which no error need show. */
    default boolean hasMoved() {
        return false;
    }

    @Override
    void close();

    /** Servers at addresses that the settings give. */
    record Listed(RedisClient client, Function<RedisClient, StatefulConnection<byte[], byte[]>> connector)
            implements Servers {
        @Override
        public StatefulConnection<byte[], byte[]> connect() {
            return connector.apply(client);
        }

        @Override
        public void close() {
            client.shutdown();
        }
    }
}
