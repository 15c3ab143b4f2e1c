package redisrl.spring.limiter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The denials from Redis whose waits are not over, for use in an outage. A reply does not say why it denies, so these
 * are bans, blocks and spent quotas alike.
 */
final class KnownDenials {
    /** For a block, whose wait has no end. */
    private static final Duration LONGEST_MEMORY = Duration.ofDays(1);

    private final Cache<String, Known> denials;

    private record Known(Denial denial, long cost) {
        Duration lifetime() {
            long waitMs = denial.decision().waitMs();
            return waitMs == Decision.NEVER ? LONGEST_MEMORY : Duration.ofMillis(waitMs);
        }

        /** A cheaper call may have room, unless nothing is left. */
        boolean covers(Take take) {
            Decision said = denial.decision();
            return take.cost() >= cost || (said.waitMs() == Decision.NEVER ? said.limit() : said.remaining()) == 0;
        }
    }

    KnownDenials(long maxKeys) {
        denials = Caffeine.newBuilder().maximumSize(maxKeys)
                .expireAfter(Expiry.<String, Known>writing((key, known) -> known.lifetime())).build();
    }

    void note(List<Take> takes, Decision decision) {
        if (decision.allowed()) {
            takes.forEach(take -> denials.invalidate(take.key()));
        } else {
            Take deciding = takes.get(decision.position());
            denials.put(deciding.key(), new Known(new Denial(decision), deciding.cost()));
        }
    }

    Optional<Decision> of(Take take) {
        return Optional.ofNullable(denials.getIfPresent(take.key())).filter(known -> known.covers(take))
                .map(known -> known.denial().now());
    }
}
