package redisrl.spring.limiter;

import java.util.List;
import java.util.function.IntSupplier;
import org.springframework.util.Assert;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import redisrl.spring.connection.OutageException;

/** Finds a call's answer: among the remembered denials, in a batch, from Redis, or else from the fallback. */
final class Judge {
    private final ModuleCommands commands;
    private final Rules rules;
    private final Outcomes outcomes;
    private final Shards shards;
    private final DenialCache denials;
    private final Batches batches;
    private final KnownDenials knownDenials;
    private final Tickets tickets;
    private final Fallback fallback;

    Judge(LimiterProperties properties, ModuleCommands commands, Rules rules, Outcomes outcomes, Tallies tallies,
            IntSupplier instances) {
        this.commands = commands;
        this.rules = rules;
        this.outcomes = outcomes;
        KeyNames keys = new KeyNames(properties.keyPrefix());
        shards = new Shards(keys, properties.maxLocalKeys());
        denials = new DenialCache(properties.maxLocalKeys(), tallies::add);
        batches = new Batches(commands, properties.batchLifetime(), properties.maxLocalKeys());
        knownDenials = new KnownDenials(properties.maxLocalKeys());
        Leases leases = new Leases();
        tickets = new Tickets(commands, keys, rules, leases, properties.ticketLifetime());
        fallback = new Fallback(properties, keys, rules, knownDenials, leases, instances);
    }

    /** Unless the caller will end the permit, a rule that needs a ticket is a fault. */
    Mono<Permit> decide(List<Claim> claims, boolean willEnd) {
        Assert.notEmpty(claims, "There must be at least one claim");
        Limit first = claims.get(0).limit();
        Assert.isTrue(claims.size() == 1 || claims.stream().allMatch(claim -> claim.limit().combinable()),
                "A limit with batches or shards cannot be combined with another");
        return Mono.defer(() -> {
            List<Take> takes = claims.stream().map(shards::next).toList();
            takes.forEach(take -> rules.use(take.rule()));
            boolean mayHold = willEnd && first.combinable();
            return (mayHold && needTicket(takes) ? begin(takes) : take(first, takes, mayHold))
                    .onErrorResume(error -> failed(error, claims, takes, mayHold));
        });
    }

    private Mono<Permit> take(Limit first, List<Take> takes, boolean mayHold) {
        return denials.decide(takes, () -> ask(takes, first.batch()))
                .map(decision -> {
                    Shards.checkSplit(first, decision);
                    return new Permit(decision, true, null);
                })
                // A named rule can become one that needs a ticket at any time.
                .onErrorResume(error -> mayHold && ModuleCommands.wantsTicket(error), refused ->
                        Flux.fromIterable(takes).flatMap(take -> rules.check(take.rule())).then(begin(takes)));
    }

    private Mono<Decision> ask(List<Take> takes, int batch) {
        return (batch > 1 ? batches.take(takes.get(0), batch) : commands.take(takes))
                .doOnNext(decision -> knownDenials.note(takes, decision));
    }

    /** Its denials are not repeated locally, because a place can come free at any moment. */
    private Mono<Permit> begin(List<Take> takes) {
        return tickets.begin(takes).doOnNext(permit -> {
            Decision decision = permit.decision();
            if (decision.allowed() || !tickets.mayEndEarly(takes.get(decision.position()), decision)) {
                knownDenials.note(takes, decision);
            }
        });
    }

    private Mono<Permit> failed(Throwable error, List<Claim> claims, List<Take> takes, boolean mayHold) {
        if (error instanceof OutageException outage) {
            outcomes.outage(outage);
            return Mono.just(mayHold && needTicket(takes)
                    ? tickets.beginLocally(takes, () -> fallback.decide(claims, takes))
                    : new Permit(fallback.decide(claims, takes), false, null));
        }
        if (error instanceof RateLimitConfigurationException fault) {
            outcomes.fault(claims.get(0).limit(), fault);
        }
        return Mono.error(error);
    }

    private boolean needTicket(List<Take> takes) {
        return takes.stream().anyMatch(take -> rules.needsTicket(take.rule()));
    }
}
