package redisrl.spring.limiter;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import redisrl.spring.RedisRlAutoConfiguration;
import redisrl.spring.support.Patience;

/** One instance of the edge tier, configured as in an application but with no web server. */
final class Edge implements AutoCloseable {
    private static final int IN_FLIGHT = 64;

    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    private final MeterRegistry meters = new SimpleMeterRegistry();

    Edge(List<String> redisSettings, String... settings) {
        TestPropertyValues.of(Patience.NO_TIMEOUT).and(redisSettings).and(settings).applyTo(context);
        context.registerBean(MeterRegistry.class, () -> meters);
        context.register(bootsRedisConfiguration(), RedisRlAutoConfiguration.class);
        context.refresh();
    }

    static Claim claim(String rule, String caller) {
        return new Claim(new Limit("test", rule, 1, 1, 1), caller);
    }

    Mono<Decision> acquire(Claim... claims) {
        return context.getBean(EdgeLimiter.class).acquire(List.of(claims));
    }

    Decision decide(Claim... claims) {
        return acquire(claims).block(Patience.LIMIT);
    }

    /** Makes the calls one after another, and counts those admitted. */
    long admitted(int calls, Claim claim) {
        return Stream.generate(() -> decide(claim)).limit(calls).filter(Decision::allowed).count();
    }

    /** Makes the calls from several threads at once, and counts those admitted. */
    Mono<Long> race(int calls, Claim claim) {
        return Flux.range(0, calls)
                .flatMap(call -> acquire(claim).subscribeOn(Schedulers.parallel()), IN_FLIGHT)
                .filter(Decision::allowed).count();
    }

    long counted(String outcome) {
        return (long) meters.get("redis.rl.decisions").tag("outcome", outcome).counter().count();
    }

    LettuceConnectionFactory connections() {
        return context.getBean(LettuceConnectionFactory.class);
    }

    LimiterProperties properties() {
        return context.getBean(LimiterProperties.class);
    }

    @Override
    public void close() {
        context.close();
    }

    private static Class<?> bootsRedisConfiguration() {
        return ClassUtils.resolveClassName(SpringBootVersion.getVersion().startsWith("3.")
                ? "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration"
                : "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration", null);
    }
}
