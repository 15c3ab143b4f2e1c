package redisrl.spring.support;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import redisrl.spring.RedisRlAutoConfiguration;
import redisrl.spring.limiter.Claim;
import redisrl.spring.limiter.Decision;
import redisrl.spring.limiter.EdgeLimiter;
import redisrl.spring.limiter.Limit;
import redisrl.spring.limiter.LimiterHealth;
import redisrl.spring.limiter.LimiterProperties;
import redisrl.spring.limiter.Permit;

/** One instance of the edge tier, configured as in an application but with no web server. */
public final class Edge implements AutoCloseable {
    private static final int IN_FLIGHT = 64;

    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    private final MeterRegistry meters = new SimpleMeterRegistry();

    public Edge(List<String> redisSettings, String... settings) {
        this(List.of(), redisSettings, settings);
    }

    public Edge(List<Class<?>> beans, List<String> redisSettings, String... settings) {
        beans.forEach(context::register);
        TestPropertyValues.of(Patience.NO_TIMEOUT).and(aloneUnlessNamed(settings)).and(redisSettings)
                .and(settings).applyTo(context);
        context.registerBean(MeterRegistry.class, () -> meters);
        context.register(SslAutoConfiguration.class, bootsRedisConfiguration(), RedisRlAutoConfiguration.class);
        context.refresh();
    }

    public static Claim claim(String rule, String caller) {
        return new Claim(new Limit("test", rule, 1, 1, 1), caller);
    }

    public Mono<Decision> acquire(Claim... claims) {
        return context.getBean(EdgeLimiter.class).acquire(List.of(claims));
    }

    public Decision decide(Claim... claims) {
        return acquire(claims).block(Patience.LIMIT);
    }

    public Mono<Permit> beginLater(Claim... claims) {
        return bean(EdgeLimiter.class).begin(List.of(claims));
    }

    public Permit begin(Claim... claims) {
        return beginLater(claims).block(Patience.LIMIT);
    }

    /** Makes one call, and says whether its answer was Redis's. */
    public boolean isDecidedByRedis(Claim... claims) {
        long before = counted("allowed") + counted("denied");
        decide(claims);
        return counted("allowed") + counted("denied") > before;
    }

    /** Makes the calls one after another, and counts those admitted. */
    public long admitted(int calls, Claim claim) {
        return Stream.generate(() -> decide(claim)).limit(calls).filter(Decision::allowed).count();
    }

    /** Makes the calls from several threads at once, and counts those admitted. */
    public Mono<Long> race(int calls, Claim claim) {
        return Flux.range(0, calls)
                .flatMap(call -> acquire(claim).subscribeOn(Schedulers.parallel()), IN_FLIGHT)
                .filter(Decision::allowed).count();
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public long counted(String outcome) {
        return counted("outcome", outcome);
    }

    /** Tags are given as name, value, name, value. */
    public long counted(String... tags) {
        return counted(meters, tags);
    }

    public void verify(Claim... claims) {
        context.getBean(EdgeLimiter.class).verify(Stream.of(claims).map(Claim::limit).toList());
    }

    public LimiterHealth health() {
        return context.getBean(EdgeLimiter.class).health().block();
    }

    /** Keeps the count of instances out of the keys and calls that tests count. */
    static String[] aloneUnlessNamed(String... settings) {
        boolean named = Stream.of(settings).anyMatch(setting -> setting.startsWith("spring.application.name"));
        return named ? new String[0] : new String[] {"redis-rl.instances=1"};
    }

    static long counted(MeterRegistry meters, String... tags) {
        return meters.find("redis.rl.decisions").tags(tags).counters().stream()
                .mapToLong(counter -> (long) counter.count()).sum();
    }

    public LimiterProperties properties() {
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
