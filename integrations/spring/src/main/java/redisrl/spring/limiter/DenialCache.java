package redisrl.spring.limiter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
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
    private final Consumer<Take> onRepeat;

    /** The listener gets the deciding take of each denial that Redis did not see. */
    DenialCache(long maxKeys, Consumer<Take> onRepeat) {
        denials = Caffeine.newBuilder().maximumSize(maxKeys).expireAfterWrite(RETENTION).build();
        this.onRepeat = onRepeat;
    }

    Mono<Decision> decide(List<Take> takes, Supplier<Mono<Decision>> source) {
        return decide(takes, source, SHARED_RECHECKS);
    }

    private Mono<Decision> decide(List<Take> takes, Supplier<Mono<Decision>> source, int rechecksLeft) {
        Denial last = denials.getIfPresent(takes);
        if (last != null && holds(last)) {
            return repeat(takes, last.now());
        }
        if (last == null || rechecksLeft == 0) {
            return ask(takes, source);
        }
        // When a denial lapses, one request asks again and the rest of the flood waits for its answer.
        CompletableFuture<Decision> mine = new CompletableFuture<>();
        CompletableFuture<Decision> running = rechecks.putIfAbsent(takes, mine);
        if (running != null) {
            return Mono.fromFuture(running, true).flatMap(
                    theirs -> theirs.allowed() ? decide(takes, source, rechecksLeft - 1) : repeat(takes, theirs));
        }
        ask(takes, source)
                .doOnEach(signal -> rechecks.remove(takes, mine))
                .subscribe(mine::complete, mine::completeExceptionally);
        return Mono.fromFuture(mine, true);
    }

    private static boolean holds(Denial denial) {
        long wait = denial.decision().waitMs();
        return denial.ageMs() < (wait == Decision.NEVER ? LONGEST_MEMORY_MS : Math.min(wait, LONGEST_MEMORY_MS));
    }

    private Mono<Decision> repeat(List<Take> takes, Decision denial) {
        onRepeat.accept(takes.get(denial.position()));
        return Mono.just(denial);
    }

    private Mono<Decision> ask(List<Take> takes, Supplier<Mono<Decision>> source) {
        return Mono.defer(source).doOnNext(decision -> {
            if (!decision.allowed()) {
                denials.put(takes, new Denial(decision));
            } else if (decision.remaining() >= takes.get(0).cost()) {
                denials.invalidate(takes);
            }
        });
    }
}
