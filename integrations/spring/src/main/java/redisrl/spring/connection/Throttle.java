package redisrl.spring.connection;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Lets a local chore, such as a log line, happen at most once in an interval. */
public final class Throttle {
    private final long intervalNanos;
    private final AtomicLong nextNanos = new AtomicLong(System.nanoTime());

    public Throttle(Duration interval) {
        intervalNanos = interval.toNanos();
    }

    public boolean tryPass() {
        long now = System.nanoTime();
        long next = nextNanos.get();
        return now - next >= 0 && nextNanos.compareAndSet(next, now + intervalNanos);
    }
}
