package redisrl.spring.limiter;

import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import redisrl.spring.connection.OutageException;
import redisrl.spring.connection.RedisLink;

/** The edge tier behind both the gateway and the annotation. */
public final class EdgeLimiter implements InitializingBean, DisposableBean {
    private final LimiterProperties properties;
    private final RedisLink link;
    private final ModuleCommands commands;
    private final KeyNames keys;
    private final Tallies tallies;
    private final Rules rules;
    private final Census census;
    private final Outcomes outcomes;
    private final Judge judge;
    private final WaitingRoom waitingRoom;
    private final Disposable.Composite chores = Disposables.composite();

    public EdgeLimiter(LettuceConnectionFactory factory, LimiterProperties properties, MeterRegistry registry,
            Environment environment) {
        this.properties = properties;
        link = new RedisLink(factory, properties.timeout());
        commands = new ModuleCommands(link, properties.timeout());
        keys = new KeyNames(properties.keyPrefix());
        tallies = new Tallies(commands, properties.maxLocalKeys());
        rules = new Rules(commands, keys);
        census = new Census(commands, keys.ofCensus(environment.getProperty("spring.application.name", "")));
        outcomes = new Outcomes(registry);
        judge = new Judge(properties, commands, rules, outcomes, tallies, this::instances);
        waitingRoom = new WaitingRoom(properties.maxWaiting(), environment);
    }

    /**
     * Takes all of the claims or none, without blocking. An admitted call's decision arrives once its wait is over.
     * The only error is {@link RateLimitConfigurationException}.
     */
    public Mono<Decision> acquire(List<Claim> claims) {
        return judge.decide(claims, false).flatMap(permit -> counted(claims, permit).inTurn()).map(Permit::decision);
    }

    /** As {@link #acquire}, and for {@code concurrent} and {@code breaker} rules too. The caller ends the permit. */
    public Mono<Permit> begin(List<Claim> claims) {
        return judge.decide(claims, true).flatMap(permit -> counted(claims, permit).inTurn());
    }

    /** Blocks a thread of the web server. A call that would be one too many asleep there is denied instead. */
    public Permit beginOnServerThread(List<Claim> claims) {
        if (waitingRoom.isFullOf(claims)) {
            return counted(claims, new Permit(Decision.NOT_NOW, true, null));
        }
        Permit permit = judge.decide(claims, true).block();
        if (!permit.decision().mustWait()) {
            return counted(claims, permit);
        }
        if (!waitingRoom.tryEnter(claims)) {
            permit.end(Permit.Ending.UNUSED);
            return counted(claims, new Permit(Decision.NOT_NOW, permit.byRedis(), null));
        }
        try {
            return counted(claims, permit).inTurn().block();
        } finally {
            waitingRoom.leave(claims);
        }
    }

    /** Stops the application from starting against a Redis that answers but cannot limit. */
    @Override
    public void afterPropertiesSet() {
        try {
            awaitUnlessOutage(commands.greet(keys.ofProbe()));
            if (properties.instances() == null) {
                awaitUnlessOutage(census.count());
                repeat(Census.INTERVAL, census::count);
            }
        } catch (RateLimitConfigurationException fault) {
            link.close();
            throw fault;
        }
        repeat(Tallies.INTERVAL, tallies::report);
        repeat(Rules.REFRESH_INTERVAL, rules::refresh);
    }

    /**
     * Blocks until Redis has read every limit's rule, so that a mistake shows at start-up and not on the first call.
     *
     * @throws RateLimitConfigurationException if Redis refuses one
     */
    public void verify(Collection<Limit> limits) {
        limits.forEach(outcomes::expect);
        limits.forEach(limit -> rules.expect(limit.rule()));
        awaitUnlessOutage(Flux.fromIterable(limits).distinct(limit -> List.of(limit.rule(), limit.combinable()))
                .concatMap(this::verify).then());
    }

    /** Asks Redis, for at most the timeout. */
    public Mono<LimiterHealth> health() {
        return commands.take(List.of(new Take(keys.ofProbe(), "unlimited", 0)))
                .map(answered -> outcomes.recentOutage().map(reason -> health(LimiterHealth.State.DEGRADED, reason))
                        .orElseGet(() -> health(LimiterHealth.State.UP, null)))
                .onErrorResume(error -> Mono.just(health(error instanceof OutageException
                        ? LimiterHealth.State.DEGRADED
                        : LimiterHealth.State.DOWN, error.getMessage())));
    }

    @Override
    public void destroy() {
        chores.dispose();
        tallies.report().take(properties.timeout()).block();
        link.close();
    }

    private Mono<Void> verify(Limit limit) {
        return rules.check(limit.rule()).then(rules.learn(limit.rule()))
                .doOnSuccess(learned -> {
                    if (!limit.combinable() && rules.needsTicket(limit.rule())) {
                        throw new RateLimitConfigurationException(ModuleCommands.TICKET_ADVICE, null);
                    }
                })
                .onErrorMap(RateLimitConfigurationException.class, fault ->
                        new RateLimitConfigurationException(limit.name() + ": " + fault.getMessage(), fault));
    }

    private LimiterHealth health(LimiterHealth.State state, String reason) {
        return new LimiterHealth(state, reason, instances(), rules.unknown());
    }

    private int instances() {
        return Objects.requireNonNullElseGet(properties.instances(), census::instances);
    }

    private void repeat(Duration pause, Supplier<Mono<Void>> chore) {
        chores.add(Mono.delay(pause).then(Mono.defer(chore)).onErrorComplete().repeat().subscribe());
    }

    private void awaitUnlessOutage(Mono<Void> startUpCheck) {
        try {
            startUpCheck.block();
        } catch (OutageException outage) {
            outcomes.outage(outage);
        }
    }

    private Permit counted(List<Claim> claims, Permit permit) {
        Decision decision = permit.decision();
        outcomes.decided(claims.get(decision.position()).limit(), decision.allowed(), permit.byRedis());
        return permit;
    }
}
