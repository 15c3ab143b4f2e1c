package redisrl.spring.fallback;

/**
 * The numbers of one rate limit.
 *
 * @param limit the most units at once
 * @param unitNanos the time for which one unit counts, on average
 * @param kind how units come back
 * @param longestWaitMs how long a call may wait in a queue
 */
public record Pace(long limit, double unitNanos, Kind kind, long longestWaitMs) {
    /** A window gives everything back at its end; a bucket and a queue do so steadily. */
    public enum Kind { WINDOW, BUCKET, QUEUE }

    public Pace(long limit, double unitNanos, Kind kind) {
        this(limit, unitNanos, kind, Long.MAX_VALUE);
    }
}
