package redisrl.spring.limiter;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Lets a local chore, such as a log line, happen at most once in an interval. */
final class Throttle {
    private final long intervalNanos;
    private final AtomicLong nextNanos = new AtomicLong(System.nanoTime());

    Throttle(Duration interval) {
        intervalNanos = interval.toNanos();
    }

    boolean tryPass() {
        long now = System.nanoTime();
        long next = nextNanos.get();
        return now - next >= 0 && nextNanos.compareAndSet(next, now + intervalNanos);
    }
}
