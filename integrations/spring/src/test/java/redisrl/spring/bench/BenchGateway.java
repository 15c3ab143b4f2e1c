package redisrl.spring.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import reactor.core.publisher.Mono;
import redisrl.spring.support.App;
import redisrl.spring.support.Programs;
import redisrl.spring.support.RedisServer;

/** A running gateway under load from wrk. Its routes have no backend, which leaves the cores to what is measured. */
final class BenchGateway implements AutoCloseable {
    static final int CALLERS = 10_000;
    private static final String NO_BACKEND = "no://op";
    private static final String ROUTES = "spring.cloud.gateway.server.webflux.routes";

    private final App app;

    static class Beans {
        /** The caller in the query, or else a random one. */
        @Bean
        KeyResolver callers() {
            return exchange -> Mono.just(Objects.requireNonNullElseGet(exchange.getRequest().getURI().getQuery(),
                    () -> Integer.toString(ThreadLocalRandom.current().nextInt(CALLERS))));
        }

        /** The yardstick for batches: one INCR a request, over the same connection. */
        @Bean
        RouteLocator incrRoute(RouteLocatorBuilder routes, ReactiveStringRedisTemplate redis) {
            GatewayFilter incr = (exchange, chain) -> redis.opsForValue().increment("hot").then(chain.filter(exchange));
            return routes.routes()
                    .route(route -> route.path("/incr").filters(filters -> filters.filter(incr)).uri(NO_BACKEND))
                    .build();
        }
    }

    BenchGateway(RedisServer redis, boolean withModule) {
        List<String> settings = new ArrayList<>(
                List.of("redis-rl.enabled=" + withModule, "spring.application.name=bench"));
        addRoute(settings, 0, "spread", "replenishRate=1000", "burstCapacity=2000");
        addRoute(settings, 1, "flood", "replenishRate=10", "burstCapacity=20");
        if (withModule) {
            addRoute(settings, 2, "batched", "rule=token 1e9 1e9/s", "batch=100");
        }
        app = new App(List.of(Beans.class), redis.settings(), settings.toArray(String[]::new));
    }

    App app() {
        return app;
    }

    /** Returns the number of requests, all of which must have been admitted. */
    long loadAdmitted(String path, int seconds) {
        return load(path, seconds, false);
    }

    /** Returns the number of requests, some of which must have been denied. */
    long flood(String path, int seconds) {
        return load(path, seconds, true);
    }

    @Override
    public void close() {
        app.close();
    }

    private long load(String path, int seconds, boolean expectDenials) {
        String report = Programs.run("wrk", "-t1", "-c64", "-d" + seconds + "s", app.uri(path).toString());
        Matcher requests = Pattern.compile("(\\d+) requests in").matcher(report);
        if (!requests.find() || report.contains("Non-2xx") != expectDenials) {
            throw new IllegalStateException("Unexpected replies from " + path + ":\n" + report);
        }
        return Long.parseLong(requests.group(1));
    }

    private static void addRoute(List<String> settings, int index, String id, String... arguments) {
        String route = ROUTES + "[" + index + "].";
        settings.addAll(List.of(route + "id=" + id, route + "uri=" + NO_BACKEND,
                route + "predicates[0]=Path=/" + id, route + "filters[0].name=RequestRateLimiter"));
        for (String argument : arguments) {
            settings.add(route + "filters[0].args.redis-rate-limiter." + argument);
        }
    }
}
