package redisrl.spring.limiter;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;

/**
 * The answer to a claim, in the fields of the module's reply.
 *
 * @param allowed whether the call may go ahead
 * @param limit the limit in force, or {@link #UNKNOWN}
 * @param remaining the units left, or {@link #UNKNOWN}
 * @param waitMs if allowed, the wait before acting; if denied, the wait before a retry, or {@link #NEVER}
 * @param resetMs the time until the limiter is as new
 * @param position which of the claims decided, from 0
 */
public record Decision(boolean allowed, long limit, long remaining, long waitMs, long resetMs, int position)
        implements Serializable {
    /** The limit and the remainder when an outage leaves no numbers. */
    public static final long UNKNOWN = -1;
    /** The wait of a call that costs more than the limit. */
    public static final long NEVER = -1;
    /** A denial that no limit's numbers are behind. */
    static final Decision NOT_NOW = new Decision(false, UNKNOWN, UNKNOWN, 1000, 0);

    /** The answer to a single claim. */
    public Decision(boolean allowed, long limit, long remaining, long waitMs, long resetMs) {
        this(allowed, limit, remaining, waitMs, resetMs, 0);
    }

    /** {@code Retry-After}, if this is a denial that waiting cures. */
    public Map<String, String> retryHeader() {
        return allowed || waitMs == NEVER ? Map.of() : Map.of("Retry-After", wholeSeconds(Math.max(1, waitMs)));
    }

    /** {@link #retryHeader()} and the {@code X-RateLimit-*} headers, if their values are known. */
    public Map<String, String> headers() {
        Map<String, String> headers = new HashMap<>(retryHeader());
        if (limit != UNKNOWN) {
            headers.put("X-RateLimit-Limit", Long.toString(limit));
            headers.put("X-RateLimit-Remaining", Long.toString(remaining));
            headers.put("X-RateLimit-Reset", wholeSeconds(resetMs));
        }
        return headers;
    }

    boolean mustWait() {
        return allowed && waitMs > 0;
    }

    Decision after(long elapsedMs) {
        long waitLeft = waitMs == NEVER ? NEVER : Math.max(0, waitMs - elapsedMs);
        return new Decision(allowed, limit, remaining, waitLeft, Math.max(0, resetMs - elapsedMs), position);
    }

    Decision at(int claimPosition) {
        return new Decision(allowed, limit, remaining, waitMs, resetMs, claimPosition);
    }

    private static String wholeSeconds(long millis) {
        return Long.toString((millis + 999) / 1000);
    }
}
