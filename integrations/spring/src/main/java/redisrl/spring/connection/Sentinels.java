package redisrl.spring.connection;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/** A primary that Sentinel names. A replaced primary may take writes for many seconds more, so Sentinel is polled. */
final class Sentinels implements Servers {
    private final ClientSettings settings;
    private final RedisClient client;
    private final String service;
    /** The one that answered last comes first, so that a hung one costs its timeout only once. */
    private final List<RedisURI> sentinels;
    private StatefulRedisSentinelConnection<String, String> sentinel;
    private InetSocketAddress connectedTo;

    Sentinels(ClientSettings settings, RedisSentinelConfiguration configuration) {
        this.settings = settings;
        client = settings.newClient();
        service = configuration.getMaster().getName();
        sentinels = new ArrayList<>(configuration.getSentinels().stream().map(settings::uriOfSentinel).toList());
    }

    @Override
    public StatefulConnection<byte[], byte[]> connect() {
        InetSocketAddress primary = primary();
        StatefulConnection<byte[], byte[]> connection =
                client.connect(ByteArrayCodec.INSTANCE, settings.uriOf(primary.getHostString(), primary.getPort()));
        connectedTo = primary;
        return connection;
    }

    @Override
    public boolean hasMoved() {
        return connectedTo != null && !primary().equals(connectedTo);
    }

    @Override
    public void close() {
        client.shutdown();
    }

    /** A primary serves without its Sentinels, so the last one stands when none answers. */
    private InetSocketAddress primary() {
        for (int left = sentinels.size(); left > 0; left--) {
            try {
                return askFirstSentinel();
            } catch (RedisException | RefusedException unanswered) {
                hangUp();
                Collections.rotate(sentinels, -1);
                if (left == 1 && connectedTo == null) {
                    throw unanswered;
                }
            }
        }
        return connectedTo;
    }

    private InetSocketAddress askFirstSentinel() {
        if (sentinel == null || !sentinel.isOpen()) {
            hangUp();
            sentinel = client.connectSentinel(sentinels.get(0));
        }
        if (sentinel.sync().getMasterAddrByName(service) instanceof InetSocketAddress primary) {
            return primary;
        }
        throw new RefusedException("Sentinel knows no '" + service + "'; see spring.data.redis.sentinel.master", null);
    }

    private void hangUp() {
        if (sentinel != null) {
            sentinel.closeAsync();
            sentinel = null;
        }
    }
}
