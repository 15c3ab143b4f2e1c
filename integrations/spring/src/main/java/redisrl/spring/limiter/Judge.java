package redisrl.spring.limiter;

import java.util.List;
import java.util.function.IntSupplier;
import org.springframework.util.Assert;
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
    private final Fallback fallback;

    /** A decision, and whose it is. */
    record Verdict(Decision decision, boolean byRedis) {
    }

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
        fallback = new Fallback(properties, keys, rules, knownDenials, instances);
    }

    Mono<Verdict> decide(List<Claim> claims) {
        Assert.notEmpty(claims, "There must be at least one claim");
        Assert.isTrue(claims.size() == 1 || claims.stream().allMatch(claim -> claim.limit().combinable()),
                "A limit with batches or shards cannot be combined with another");
        return Mono.defer(() -> decide(claims, claims.stream().map(shards::next).toList()));
    }

    private Mono<Verdict> decide(List<Claim> claims, List<Take> takes) {
        takes.forEach(take -> rules.use(take.rule()));
        Limit first = claims.get(0).limit();
        return denials.decide(takes, () -> ask(takes, first.batch()))
                .doOnNext(decision -> Shards.checkSplit(first, decision))
                .map(decision -> new Verdict(decision, true))
                .doOnError(RateLimitConfigurationException.class, fault -> outcomes.fault(first, fault))
                .onErrorResume(OutageException.class, outage -> {
                    outcomes.outage(outage);
                    return Mono.just(new Verdict(fallback.decide(claims, takes), false));
                });
    }

    private Mono<Decision> ask(List<Take> takes, int batch) {
        return (batch > 1 ? batches.take(takes.get(0), batch) : commands.take(takes))
                .doOnNext(decision -> knownDenials.note(takes, decision));
    }
}
