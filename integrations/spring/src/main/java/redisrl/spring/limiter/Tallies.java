package redisrl.spring.limiter;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import redisrl.spring.connection.Throttle;

/** Tells Redis of the denials that were repeated locally, so that RL.TOP and INFO show a flood at its true size. */
final class Tallies {
    static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final Log LOG = LogFactory.getLog(EdgeLimiter.class);
    private static final int IN_FLIGHT = 32;

    private final ModuleCommands commands;
    private final long maxKeys;
    private final Map<Take, Long> unreported = new ConcurrentHashMap<>();
    private final Throttle refusalLog = new Throttle(Duration.ofHours(1));

    Tallies(ModuleCommands commands, long maxKeys) {
        this.commands = commands;
        this.maxKeys = maxKeys;
    }

    void add(Take denied) {
        if (unreported.size() < maxKeys || unreported.containsKey(denied)) {
            unreported.merge(denied, 1L, Long::sum);
        }
    }

    /** A report that fails is dropped, since Redis may have counted it. */
    Mono<Void> report() {
        return Flux.fromIterable(List.copyOf(unreported.keySet())).flatMap(this::report, IN_FLIGHT).then();
    }

    private Mono<Void> report(Take denied) {
        return Mono.justOrEmpty(unreported.remove(denied))
                .flatMap(denials -> commands.tally(new Take(denied.key(), denied.rule(), denials)))
                .doOnError(RateLimitConfigurationException.class, refusal -> {
                    if (refusalLog.tryPass()) {
                        LOG.warn("RL.TOP will miss the denials that are repeated locally. " + refusal.getMessage());
                    }
                })
                .onErrorComplete();
    }
}
