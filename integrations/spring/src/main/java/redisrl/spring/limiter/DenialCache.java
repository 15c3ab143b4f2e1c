package redisrl.spring.limiter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/** Repeats a denial locally for the shorter of its wait and 100 ms, so that a flood does not reach Redis. */
final class DenialCache {
    private static final long LONGEST_MEMORY_MS = 100;
    /** A lapsed denial is kept this long, as the sign of a flood. */
    private static final Duration RETENTION = Duration.ofSeconds(10);
    /** One recheck may win the single unit that has come back; the next then finds the denial. */
    private static final int SHARED_RECHECKS = 2;

    private final Cache<List<Take>, Denial> denials;
    private final Map<List<Take>, CompletableFuture<Decision>> rechecks = new ConcurrentHashMap<>();

    private record Denial(Decision decision, long receivedNanos) {
        long ageMs() {
            return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - receivedNanos);
        }

        boolean holds() {
            long wait = decision.waitMs();
            return ageMs() < (wait == Decision.NEVER ? LONGEST_MEMORY_MS : Math.min(wait, LONGEST_MEMORY_MS));
        }
    }

    DenialCache(long maxKeys) {
        denials = Caffeine.newBuilder().maximumSize(maxKeys).expireAfterWrite(RETENTION).build();
    }

    Mono<Decision> decide(List<Take> takes, Supplier<Mono<Decision>> source) {
        return decide(takes, source, SHARED_RECHECKS);
    }

    private Mono<Decision> decide(List<Take> takes, Supplier<Mono<Decision>> source, int rechecksLeft) {
        Denial last = denials.getIfPresent(takes);
        if (last != null && last.holds()) {
            return Mono.just(last.decision().after(last.ageMs()));
        }
        if (last == null || rechecksLeft == 0) {
            return ask(takes, source);
        }
        // When a denial lapses, one request asks again and the rest of the flood waits for its answer.
        CompletableFuture<Decision> mine = new CompletableFuture<>();
        CompletableFuture<Decision> running = rechecks.putIfAbsent(takes, mine);
        if (running != null) {
            return Mono.fromFuture(running, true).flatMap(
                    theirs -> theirs.allowed() ? decide(takes, source, rechecksLeft - 1) : Mono.just(theirs));
        }
        ask(takes, source)
                .doOnEach(signal -> rechecks.remove(takes, mine))
                .subscribe(mine::complete, mine::completeExceptionally);
        return Mono.fromFuture(mine, true);
    }

    private Mono<Decision> ask(List<Take> takes, Supplier<Mono<Decision>> source) {
        return Mono.defer(source).doOnNext(decision -> {
            if (!decision.allowed()) {
                denials.put(takes, new Denial(decision, System.nanoTime()));
            } else if (decision.remaining() >= takes.get(0).cost()) {
                denials.invalidate(takes);
            }
        });
    }
}
