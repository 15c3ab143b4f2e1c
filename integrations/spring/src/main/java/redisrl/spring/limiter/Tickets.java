package redisrl.spring.limiter;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;
import redisrl.spring.connection.OutageException;
import redisrl.spring.connection.Throttle;

/** Begins, renews and ends the tickets of calls under {@code concurrent} and {@code breaker} rules. */
final class Tickets {
    private static final Log LOG = LogFactory.getLog(EdgeLimiter.class);
    private static final int RENEWALS_IN_A_LIFETIME = 3;
    private static final Duration END_RETRY_PAUSE = Duration.ofSeconds(1);

    private final ModuleCommands commands;
    private final KeyNames keys;
    private final Rules rules;
    private final Leases leases;
    private final Duration lifetime;
    private final Throttle faultLog = new Throttle(Duration.ofSeconds(10));

    Tickets(ModuleCommands commands, KeyNames keys, Rules rules, Leases leases, Duration lifetime) {
        this.commands = commands;
        this.keys = keys;
        this.rules = rules;
        this.leases = leases;
        this.lifetime = lifetime;
    }

    Mono<Permit> begin(List<Take> takes) {
        return Mono.defer(() -> new Ticket(takes).begin());
    }

    /** Admits a call that Redis does not know of, if the fallback's decision does. */
    synchronized Permit beginLocally(List<Take> takes, Supplier<Decision> fallback) {
        Decision decision = fallback.get();
        return new Permit(decision, false, decision.allowed() ? hold(takes, ending -> { }) : null);
    }

    /** Whether a denial may be for want of a place, which any holder can end early. */
    boolean mayEndEarly(Take denied, Decision denial) {
        return rules.shapeOf(denied.rule()).places().isPresent()
                && denial.waitMs() <= lifetime.plusSeconds(1).toMillis();
    }

    private Consumer<Permit.Ending> hold(List<Take> takes, Consumer<Permit.Ending> then) {
        AtomicBoolean held = new AtomicBoolean(true);
        leases.hold(takes);
        return ending -> {
            if (held.getAndSet(false)) {
                leases.release(takes);
                then.accept(ending);
            }
        };
    }

    private final class Ticket {
        private final List<Take> takes;
        private final String key;
        private volatile boolean answered;

        Ticket(List<Take> takes) {
            this.takes = takes;
            key = keys.ofNewTicket(takes.get(0).key());
        }

        /** A BEGIN whose reply is not awaited or does not come may have taken a place all the same. */
        Mono<Permit> begin() {
            return commands.begin(key, lifetime, takes).map(this::toPermit)
                    .doOnCancel(() -> {
                        if (!answered) {
                            end(Permit.Ending.UNUSED);
                        }
                    })
                    .doOnError(OutageException.class, outage -> {
                        if (outage.mayHaveRun()) {
                            end(Permit.Ending.UNUSED);
                        }
                    });
        }

        private Permit toPermit(Decision decision) {
            answered = true;
            if (!decision.allowed()) {
                return new Permit(decision, true, null);
            }
            long pauseMs = Math.max(1, lifetime.toMillis() / RENEWALS_IN_A_LIFETIME);
            Disposable renewals = Mono.delay(Duration.ofMillis(pauseMs))
                    .then(quietly(commands.renew(key, lifetime, takes))).repeat().subscribe();
            return new Permit(decision, true, hold(takes, ending -> {
                renewals.dispose();
                end(ending);
            }));
        }

        /** Ending twice changes nothing, so it is tried for as long as the ticket can live. */
        private void end(Permit.Ending ending) {
            quietly(toEnd(ending).retryWhen(Retry.fixedDelay(lifetime.dividedBy(END_RETRY_PAUSE), END_RETRY_PAUSE)
                    .filter(OutageException.class::isInstance))).subscribe();
        }

        private Mono<Void> toEnd(Permit.Ending ending) {
            boolean spentRate = takes.stream().anyMatch(take -> rules.mayLimitRate(take.rule()));
            if (ending == Permit.Ending.CANCELLED && spentRate) {
                // AS CANCELLED would refund the rate, so hanging up would make calls free. A lapse keeps it.
                return commands.renew(key, Duration.ofMillis(1), takes);
            }
            return commands.end(key, ending == Permit.Ending.UNUSED ? "CANCELLED" : ending.name(), takes);
        }

        private Mono<Void> quietly(Mono<Void> command) {
            return command.doOnError(RateLimitConfigurationException.class, fault -> {
                if (faultLog.tryPass()) {
                    LOG.error("A ticket is left to lapse. " + fault.getMessage());
                }
            }).onErrorComplete();
        }
    }
}
