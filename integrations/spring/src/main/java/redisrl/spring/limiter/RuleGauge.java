package redisrl.spring.limiter;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import reactor.core.publisher.Mono;
import redisrl.spring.fallback.Pace;
import redisrl.spring.fallback.RuleShape;

/** Measures a named rule by what it would answer on an empty key, since an application's user may not list rules. */
final class RuleGauge {
    private static final Log LOG = LogFactory.getLog(EdgeLimiter.class);
    private static final long UNLIMITED = 1_000_000_000_000_000L;

    private final ModuleCommands commands;
    private final KeyNames keys;
    private final AtomicBoolean mayPeek = new AtomicBoolean(true);

    RuleGauge(ModuleCommands commands, KeyNames keys) {
        this.commands = commands;
        this.keys = keys;
    }

    /** Without RL.PEEK, measuring takes from keys that stay for as long as the rule's window. */
    boolean leavesNoTrace() {
        return mayPeek.get();
    }

    /** Of several limits joined with "and", the smallest decides on an empty key, so that one is measured. */
    Mono<RuleShape> measure(String rule) {
        return ask(rule, 1).flatMap(one -> one.limit() >= UNLIMITED
                ? Mono.just(RuleShape.UNLIMITED)
                : Mono.zip(ask(rule, one.limit()), ask(rule, one.limit() + 1))
                        .map(more -> toShape(one, more.getT1(), more.getT2())))
                // Without RL.PEEK, nothing reads a rule that needs a ticket.
                .onErrorComplete(ModuleCommands::wantsTicket);
    }

    private static RuleShape toShape(Decision one, Decision all, Decision tooMany) {
        if (tooMany.allowed()) {
            return RuleShape.UNLIMITED;
        }
        if (all.allowed() && all.resetMs() == 0 && one.limit() > 0) {
            // Only a ticket holds a place, so a look leaves nothing to come back.
            return RuleShape.concurrent(one.limit());
        }
        // Only in a bucket do more units take longer to come back.
        Pace.Kind kind = all.resetMs() > one.resetMs() ? Pace.Kind.BUCKET : Pace.Kind.WINDOW;
        return RuleShape.of(new Pace(one.limit(), all.resetMs() * 1e6 / Math.max(1, one.limit()), kind));
    }

    private Mono<Decision> ask(String rule, long cost) {
        List<Take> takes = List.of(new Take(keys.ofProbe() + ":" + UUID.randomUUID(), rule, cost));
        if (!mayPeek.get()) {
            return commands.take(takes);
        }
        return commands.peek(takes).onErrorResume(ModuleCommands::isForbidden, forbidden -> {
            if (mayPeek.getAndSet(false)) {
                LOG.warn("The Redis user may not run RL.PEEK, so the local fallback will miss edits of named rules");
            }
            return commands.take(takes);
        });
    }
}
