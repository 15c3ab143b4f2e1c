package redisrl.spring.limiter;

import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.Assert;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import redisrl.spring.connection.OutageException;
import redisrl.spring.connection.RedisLink;

/** The edge tier behind both the gateway and the annotation: shards, then remembered denials, then batches. */
public final class EdgeLimiter implements InitializingBean, DisposableBean {
    private static final long OUTAGE_RETRY_MS = 1000;

    private final LimiterProperties properties;
    private final RedisLink link;
    private final ModuleCommands commands;
    private final Shards shards;
    private final DenialCache denials;
    private final Batches batches;
    private final Outcomes outcomes;

    public EdgeLimiter(LettuceConnectionFactory factory, LimiterProperties properties, MeterRegistry registry) {
        this.properties = properties;
        link = new RedisLink(factory, properties.timeout());
        commands = new ModuleCommands(link, properties.timeout());
        shards = new Shards(new KeyNames(properties.keyPrefix()), properties.maxLocalKeys());
        denials = new DenialCache(properties.maxLocalKeys());
        batches = new Batches(commands, properties.batchLifetime(), properties.maxLocalKeys());
        outcomes = new Outcomes(registry);
    }

    /**
     * Takes all of the claims or none, without blocking. An admitted call's decision arrives once its wait is over.
     * The only error is {@link RateLimitConfigurationException}.
     */
    public Mono<Decision> acquire(List<Claim> claims) {
        Assert.notEmpty(claims, "There must be at least one claim");
        Assert.isTrue(claims.size() == 1 || claims.stream().allMatch(claim -> claim.limit().combinable()),
                "A limit with batches or shards cannot be combined with another");
        return Mono.defer(() -> decide(claims))
                .doOnNext(outcomes::decided)
                .doOnError(RateLimitConfigurationException.class, outcomes::fault)
                .onErrorResume(OutageException.class, outage -> Mono.just(decideWithoutRedis(outage)))
                .flatMap(EdgeLimiter::honourWait);
    }

    /** Stops the application from starting against a Redis that answers but cannot limit. */
    @Override
    public void afterPropertiesSet() {
        awaitUnlessOutage(commands.greet(probeKey()));
    }

    /**
     * Blocks until Redis has read every limit's rule, so that a mistake shows at start-up and not on the first call.
     *
     * @throws RateLimitConfigurationException if Redis refuses one
     */
    public void verify(Collection<Limit> limits) {
        awaitUnlessOutage(Flux.fromIterable(limits).distinct(Limit::rule)
                .concatMap(limit -> commands.take(List.of(new Take(probeKey(), limit.rule(), 0)))
                        .onErrorMap(RateLimitConfigurationException.class, fault ->
                                new RateLimitConfigurationException(limit.name() + ": " + fault.getMessage(), fault)))
                .then());
    }

    @Override
    public void destroy() {
        link.close();
    }

    private String probeKey() {
        return properties.keyPrefix() + "probe";
    }

    private void awaitUnlessOutage(Mono<?> startUpCheck) {
        try {
            startUpCheck.block();
        } catch (OutageException outage) {
            outcomes.startedInOutage(outage);
        }
    }

    private Mono<Decision> decide(List<Claim> claims) {
        Limit first = claims.get(0).limit();
        List<Take> takes = claims.stream().map(shards::next).toList();
        return denials
                .decide(takes, () -> first.batch() > 1
                        ? batches.take(takes.get(0), first.batch())
                        : commands.take(takes))
                .doOnNext(decision -> Shards.checkSplit(first, decision));
    }

    private Decision decideWithoutRedis(OutageException outage) {
        boolean allowed = properties.onOutage() == LimiterProperties.OnOutage.ALLOW;
        outcomes.outage(outage, allowed);
        return new Decision(allowed, Decision.UNKNOWN, Decision.UNKNOWN, allowed ? 0 : OUTAGE_RETRY_MS, 0);
    }

    private static Mono<Decision> honourWait(Decision decision) {
        return decision.allowed() && decision.waitMs() > 0
                ? Mono.delay(Duration.ofMillis(decision.waitMs())).thenReturn(decision.after(decision.waitMs()))
                : Mono.just(decision);
    }
}
