package redisrl.spring.limiter;

import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The application's Lettuce connection, obtained off the caller's thread because Spring blocks to connect. */
final class RedisLink implements AutoCloseable {
    private final LettuceConnectionFactory factory;
    private volatile CompletableFuture<Open> current;

    /** An established connection, which Lettuce reconnects by itself. */
    record Open(RedisConnection connection, RedisClusterAsyncCommands<byte[], byte[]> commands) {
    }

    RedisLink(LettuceConnectionFactory factory) {
        this.factory = factory;
    }

    Mono<Open> open(Duration patience) {
        CompletableFuture<Open> attempt = current;
        if (attempt == null || attempt.isCompletedExceptionally()) {
            attempt = replace(attempt);
        }
        // One caller's timeout must not cancel the attempt that all share.
        Mono<Open> open = Mono.fromFuture(attempt, true);
        return attempt.isDone() ? open : open.timeout(patience);
    }

    /** Names the node that serves a key. Call it once open: it blocks until a cluster's layout is known. */
    String nodeOf(byte[] key) {
        if (factory.getNativeClient() instanceof RedisClusterClient cluster) {
            RedisClusterNode node = cluster.getPartitions().getMasterBySlot(SlotHash.getSlot(key));
            return node == null ? "" : node.getNodeId();
        }
        return "";
    }

    /** Lets go of the connection. The next {@link #open} asks the factory again. */
    @Override
    public synchronized void close() {
        if (current != null) {
            current.thenAcceptAsync(open -> open.connection().close(), Schedulers.boundedElastic()::schedule);
            current = null;
        }
    }

    private synchronized CompletableFuture<Open> replace(CompletableFuture<Open> failed) {
        if (current == null || current == failed) {
            current = CompletableFuture.supplyAsync(this::connect, Schedulers.boundedElastic()::schedule);
        }
        return current;
    }

    @SuppressWarnings("unchecked")
    private Open connect() {
        RedisConnection connection = factory.getConnection();
        return new Open(connection, (RedisClusterAsyncCommands<byte[], byte[]>) connection.getNativeConnection());
    }
}
