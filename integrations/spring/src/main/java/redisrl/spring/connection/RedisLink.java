package redisrl.spring.connection;

import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.protocol.AsyncCommand;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import reactor.core.publisher.Mono;

/** Sends calls to whichever server takes writes, so that each runs at most once. It never blocks. */
public final class RedisLink implements AutoCloseable {
    private static final Duration RETRY_PAUSE = Duration.ofMillis(20);
    private static final Duration SHORTEST_CONNECT_TIMEOUT = Duration.ofSeconds(1);
    private static final int ROUND_TRIPS_TO_CONNECT = 4;

    private final Connections connections;
    private final boolean clustered;
    private final SilentNodes silentNodes = new SilentNodes();

    /** Takes its settings from the application's factory, but none of its connections. */
    public RedisLink(LettuceConnectionFactory factory, Duration timeout) {
        Duration connectTimeout =
                Collections.max(List.of(SHORTEST_CONNECT_TIMEOUT, timeout.multipliedBy(ROUND_TRIPS_TO_CONNECT)));
        connections = new Connections(Servers.of(new ClientSettings(factory, connectTimeout)), timeout);
        clustered = factory.isClusterAware();
    }

    /** The reply's integers, or else an {@link OutageException} or a {@link RefusedException}. */
    public Mono<List<Long>> send(Call call, Duration patience) {
        return Mono.defer(() -> new Errand(call).run(patience));
    }

    @Override
    public void close() {
        connections.close();
    }

    /** One caller's timeout must neither cancel an attempt that all share, nor log its failure as unhandled. */
    private static <T> Mono<T> shared(CompletableFuture<T> attempt) {
        return Mono.fromFuture(attempt.copy());
    }

    /** One call, through all of its tries. */
    private final class Errand {
        private final Call call;
        private final String node;
        private volatile StatefulConnection<byte[], byte[]> connection = connections.current();
        /** Why Redis last put the call off, or null. */
        private volatile Failure putOff;

        Errand(Call call) {
            this.call = call;
            RedisClusterNode owner = owner();
            node = owner == null ? "" : owner.getNodeId();
        }

        Mono<List<Long>> run(Duration patience) {
            if (!silentNodes.maySendTo(node)) {
                return Mono.error(new OutageException("Redis has stopped answering", false));
            }
            return retried(connection == null ? reconnectAndSend() : send())
                    .timeout(patience)
                    .doOnNext(reply -> silentNodes.answered(node))
                    .onErrorMap(this::giveUp);
        }

        private Mono<List<Long>> send() {
            return Mono.fromFuture(() -> {
                AsyncCommand<byte[], byte[], List<Long>> command = call.toCommand();
                connection.dispatch(command);
                return command;
            });
        }

        private Mono<List<Long>> reconnectAndSend() {
            return shared(connections.after(connection)).flatMap(fresh -> {
                connection = fresh;
                return send();
            });
        }

        /** Lettuce 7 also refuses calls to a node of a cluster while it makes its first connection there. */
        private Mono<List<Long>> sendOnceConnected() {
            RedisClusterNode owner = owner();
            if (owner == null) {
                return reconnectAndSend();
            }
            return shared(((StatefulRedisClusterConnection<?, ?>) connection)
                    .getConnectionAsync(owner.getUri().getHost(), owner.getUri().getPort()))
                    .flatMap(toOwner -> toOwner.isOpen() ? send() : reconnectAndSend());
        }

        private Mono<List<Long>> retried(Mono<List<Long>> attempt) {
            return attempt.onErrorResume(error -> {
                Failure failure = Failure.of(error, clustered);
                Mono<List<Long>> next = switch (failure.kind()) {
                    case NOT_YET -> send();
                    case STALE -> Mono.defer(this::reconnectAndSend);
                    case UNSENT -> Mono.defer(this::sendOnceConnected);
                    default -> null;
                };
                if (next == null) {
                    return Mono.error(error);
                }
                boolean first = putOff == null;
                putOff = failure;
                return retried(first ? next : Mono.delay(RETRY_PAUSE).then(next));
            });
        }

        private RuntimeException giveUp(Throwable error) {
            Failure failure = error instanceof TimeoutException ? timedOut() : Failure.of(error, clustered);
            boolean unanswered = failure.kind() == Failure.Kind.UNANSWERED;
            if (unanswered) {
                silentNodes.failed(node);
            } else {
                silentNodes.answered(node);
            }
            if (unanswered || failure.kind() == Failure.Kind.UNSERVED) {
                connections.after(connection);
            }
            return failure.kind() == Failure.Kind.FAULT
                    ? new RefusedException(failure.reason(), error)
                    : new OutageException(failure.reason(), unanswered);
        }

        private Failure timedOut() {
            return new Failure(Failure.Kind.UNANSWERED,
                    putOff == null ? "no reply within redis-rl.timeout" : putOff.reason());
        }

        /** Null outside a cluster, and for a slot that no node serves. */
        private RedisClusterNode owner() {
            return connection instanceof StatefulRedisClusterConnection<?, ?> cluster
                    ? cluster.getPartitions().getMasterBySlot(SlotHash.getSlot(call.key()))
                    : null;
        }
    }
}
