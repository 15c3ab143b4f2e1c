package redisrl.spring.connection;

import io.lettuce.core.api.StatefulConnection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Holds the connection in use, and replaces it on a thread of its own. The old one serves until the new is open. */
final class Connections implements AutoCloseable {
    private static final long POLL_MS = 500;

    private final Servers servers;
    private final Duration longestCall;
    private final ScheduledExecutorService thread;
    private volatile StatefulConnection<byte[], byte[]> current;
    private CompletableFuture<StatefulConnection<byte[], byte[]>> renewal;
    private long nextRenewalNanos = System.nanoTime();

    Connections(Servers servers, Duration longestCall) {
        this.servers = servers;
        this.longestCall = longestCall;
        CustomizableThreadFactory threads = new CustomizableThreadFactory("redis-rl-connect-");
        threads.setDaemon(true);
        thread = Executors.newSingleThreadScheduledExecutor(threads);
        thread.scheduleWithFixedDelay(this::followMove, POLL_MS, POLL_MS, TimeUnit.MILLISECONDS);
    }

    /** Null until the first connection is open. */
    StatefulConnection<byte[], byte[]> current() {
        return current;
    }

    /** A newer connection than this one. All who ask share one attempt, and for a moment its failure too. */
    synchronized CompletableFuture<StatefulConnection<byte[], byte[]>> after(StatefulConnection<byte[], byte[]> stale) {
        if (current != stale) {
            return CompletableFuture.completedFuture(current);
        }
        long wait = Math.max(0, nextRenewalNanos - System.nanoTime());
        boolean shared = renewal != null && (!renewal.isDone() || renewal.isCompletedExceptionally() && wait > 0);
        if (!shared && !thread.isShutdown()) {
            CompletableFuture<StatefulConnection<byte[], byte[]>> attempt = new CompletableFuture<>();
            thread.schedule(() -> renew(attempt), wait, TimeUnit.NANOSECONDS);
            nextRenewalNanos = System.nanoTime() + wait + servers.pace().toNanos();
            renewal = attempt;
        }
        return renewal;
    }

    @Override
    public void close() {
        synchronized (this) {
            thread.shutdownNow();
        }
        if (current != null) {
            current.close();
        }
        servers.close();
    }

    private void followMove() {
        if (servers.hasMoved()) {
            after(current);
        }
    }

    private void renew(CompletableFuture<StatefulConnection<byte[], byte[]>> attempt) {
        try {
            StatefulConnection<byte[], byte[]> old = current;
            current = servers.connect();
            attempt.complete(current);
            if (old != null) {
                thread.schedule(old::closeAsync, longestCall.toMillis(), TimeUnit.MILLISECONDS);
            }
        } catch (RuntimeException error) {
            attempt.completeExceptionally(error);
        }
    }
}
