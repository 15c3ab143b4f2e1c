package redisrl.spring.limiter;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Splits a limit over n keys. Each key follows the whole rule at n times the cost, so it admits an n-th of the
 * calls, and that holds for rules whose numbers only Redis knows.
 */
final class Shards {
    private final KeyNames keys;
    private final LoadingCache<String, AtomicLong> turns;

    Shards(KeyNames keys, long maxKeys) {
        this.keys = keys;
        // A random start keeps instances from all beginning on one shard.
        turns = Caffeine.newBuilder().maximumSize(maxKeys)
                .build(key -> new AtomicLong(ThreadLocalRandom.current().nextInt()));
    }

    /** Takes the shards in turn, which fills them evenly. */
    Take next(Claim claim) {
        Limit limit = claim.limit();
        String key = keys.of(claim);
        if (limit.shards() > 1) {
            key = keys.ofShard(claim, Math.floorMod(turns.get(key).getAndIncrement(), limit.shards()));
        }
        return new Take(key, limit.rule(), (long) limit.cost() * limit.shards());
    }

    /** Refuses a split that denies every call although the whole limit would admit some. */
    static void checkSplit(Limit limit, Decision decision) {
        if (limit.shards() > 1 && decision.waitMs() == Decision.NEVER && decision.limit() >= limit.cost()) {
            throw new RateLimitConfigurationException("%s: a limit of %d is too small for %d shards at cost %d"
                    .formatted(limit.name(), decision.limit(), limit.shards(), limit.cost()), null);
        }
    }
}
