package redisrl.spring.limiter;

import java.util.concurrent.TimeUnit;

/** A denial from Redis, and when it came. */
record Denial(Decision decision, long receivedNanos) {
    Denial(Decision decision) {
        this(decision, System.nanoTime());
    }

    long ageMs() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - receivedNanos);
    }

    Decision now() {
        return decision.after(ageMs());
    }
}
