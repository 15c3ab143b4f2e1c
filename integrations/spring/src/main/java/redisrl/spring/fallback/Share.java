package redisrl.spring.fallback;

import io.github.bucket4j.Bandwidth;
import io.github.bucket4j.BandwidthBuilder;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.EstimationProbe;
import java.time.Duration;

/** One instance's part of one caller's rate limit, in a Bucket4j bucket. */
public final class Share {
    /** The wait of a call that costs more than the whole limit. */
    public static final long NEVER = -1;
    /** Well within the 292 years of nanoseconds that Bucket4j can count. */
    private static final double LONGEST_PERIOD_NANOS = Duration.ofDays(3653).toNanos();

    private final Pace pace;
    private final long capacity;
    private final Bucket bucket;

    /** The capacity is rounded down, but not to 0. The rate is divided exactly. */
    public Share(Pace pace, int instances) {
        this.pace = pace;
        capacity = Math.max(1, pace.limit() / instances);
        double unitNanos = Math.min(LONGEST_PERIOD_NANOS, Math.max(1, pace.unitNanos() * instances));
        long units = Math.min(capacity, (long) (LONGEST_PERIOD_NANOS / unitNanos));
        Duration period = Duration.ofNanos(Math.max(units, Math.round(units * unitNanos)));
        BandwidthBuilder.BandwidthBuilderRefillStage full = Bandwidth.builder().capacity(capacity);
        bucket = Bucket.builder().withNanosecondPrecision().addLimit((pace.kind() == Pace.Kind.WINDOW
                ? full.refillIntervally(units, period)
                : full.refillGreedy(units, period)).build()).build();
    }

    /** 0 if the call fits now. One that costs more than the share fits a full bucket, and leaves a debt. */
    public long retryMs(long cost) {
        if (cost > pace.limit()) {
            return NEVER;
        }
        EstimationProbe room = bucket.estimateAbilityToConsume(Math.min(cost, capacity));
        long forRoom = room.canBeConsumed() ? 0 : Math.max(1, toMillis(room.getNanosToWaitForRefill()));
        return Math.max(forRoom, turnMs() - pace.longestWaitMs());
    }

    /** Returns how long the call must wait for its turn. */
    public long take(long cost) {
        long turnMs = turnMs();
        bucket.consumeIgnoringRateLimits(cost);
        return turnMs;
    }

    public long limit() {
        return Math.min(capacity, pace.limit());
    }

    public long remaining() {
        return Math.max(0, Math.min(limit(), bucket.getAvailableTokens()));
    }

    public long resetMs() {
        return toMillis(bucket.asVerbose().getAvailableTokens().getDiagnostics().calculateFullRefillingTime());
    }

    private long turnMs() {
        return pace.kind() == Pace.Kind.QUEUE ? resetMs() : 0;
    }

    private static long toMillis(long nanos) {
        return (long) Math.ceil(nanos / 1e6);
    }
}
