package redisrl.spring.limiter;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import reactor.core.publisher.Mono;

/**
 * Draws units for several calls with RL.TAKEUPTO and hands them out locally.
 *
 * <p>Units that lapse are lost, so a batch is sized by demand: it starts at one call and doubles each time it is
 * used up. A call takes its place in a batch before Redis has replied, so no call queues behind another's draw.
 */
final class Batches {
    private final ModuleCommands commands;
    private final long lifetimeNanos;
    private final LoadingCache<Take, Supply> supplies;

    Batches(ModuleCommands commands, Duration lifetime, long maxKeys) {
        this.commands = commands;
        lifetimeNanos = lifetime.toNanos();
        supplies = Caffeine.newBuilder().maximumSize(maxKeys).expireAfterAccess(lifetime).build(Supply::new);
    }

    Mono<Decision> take(Take take, int largestBatch) {
        return supplies.get(take).next(largestBatch);
    }

    /** The newest batch of one key. Older ones have no free places, which is what bounds the overshoot. */
    private final class Supply {
        private final Take take;
        private Mono<Grant> draw;
        private long drawnNanos = System.nanoTime();
        private long places;
        private long placesTaken;
        private volatile long lastRemaining;

        Supply(Take take) {
            this.take = take;
        }

        synchronized Mono<Decision> next(int largestBatch) {
            long now = System.nanoTime();
            boolean lapsed = now - drawnNanos >= lifetimeNanos;
            if (lapsed || placesTaken == places) {
                long demand = lapsed ? placesTaken : 2 * placesTaken;
                // Near the limit RL.TAKEUPTO would drain part of a call's cost, where RL.TAKE takes nothing.
                places = Math.max(1, Math.min(Math.min(demand, largestBatch), lastRemaining / take.cost()));
                placesTaken = 0;
                drawnNanos = now;
                draw = places == 1 ? null : drawFor(places, now);
            }
            long place = ++placesTaken;
            return draw == null ? takeAlone() : draw.flatMap(grant -> spend(grant, place * take.cost()));
        }

        private Mono<Grant> drawFor(long calls, long nowNanos) {
            return commands.takeUpTo(new Take(take.key(), take.rule(), calls * take.cost()))
                    .doOnNext(grant -> lastRemaining = grant.decision().remaining())
                    .doOnError(error -> abandonDrawOf(nowNanos))
                    .cache();
        }

        /** Later calls must ask for themselves, or one lost reply would count as an outage for a whole batch. */
        private synchronized void abandonDrawOf(long failedNanos) {
            lastRemaining = 0;
            if (drawnNanos == failedNanos) {
                places = placesTaken;
            }
        }

        private Mono<Decision> spend(Grant grant, long unitsSpent) {
            if (unitsSpent > grant.units()) {
                return takeAlone();
            }
            long ageMs = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - grant.receivedNanos());
            Decision drawn = grant.decision().after(ageMs);
            long remaining = Math.min(drawn.limit(), drawn.remaining() + grant.units() - unitsSpent);
            return Mono.just(new Decision(true, drawn.limit(), remaining, drawn.waitMs(), drawn.resetMs()));
        }

        private Mono<Decision> takeAlone() {
            return commands.take(List.of(take)).doOnNext(decision -> lastRemaining = decision.remaining());
        }
    }
}
