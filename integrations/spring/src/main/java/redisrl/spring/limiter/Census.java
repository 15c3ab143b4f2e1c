package redisrl.spring.limiter;

import java.time.Duration;
import java.util.List;
import reactor.core.publisher.Mono;

/** Counts the application's running instances, with nothing but a limit that each takes from once in its window. */
final class Census {
    static final Duration INTERVAL = Duration.ofSeconds(5);
    private static final String RULE = "sliding 10000 " + INTERVAL.toSeconds();

    private final ModuleCommands commands;
    private final List<Take> signature;
    private volatile int latest = 1;
    private volatile int previous = 1;

    Census(ModuleCommands commands, String key) {
        this.commands = commands;
        signature = List.of(new Take(key, RULE, 1));
    }

    Mono<Void> count() {
        return commands.take(signature).doOnNext(decision -> {
            previous = latest;
            latest = (int) Math.max(1, decision.limit() - decision.remaining());
        }).then();
    }

    /** One count can miss an instance that is between two of its own, or that a restart of Redis has erased. */
    int instances() {
        return Math.max(latest, previous);
    }
}
