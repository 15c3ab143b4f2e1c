package redisrl.spring.gateway;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import redisrl.spring.support.App;
import redisrl.spring.support.RedisServer;

/** Starts gateways in front of a backend that counts the requests let through. A query names its status. */
final class Gateway implements AutoCloseable {
    static final String ROUTES_FILE = "spring.config.import=classpath:gateway-routes.yml";
    static final String PREFIX = "spring.cloud.gateway.server.webflux.";

    private final AtomicInteger backendRequests = new AtomicInteger();
    private final List<App> started = new ArrayList<>();
    private final HttpServer backend;

    /** Tells callers apart by a header, and counts the requests that have come as far as the limiter. */
    static class HeaderKeys implements KeyResolver {
        final AtomicInteger resolved = new AtomicInteger();

        @Override
        public Mono<String> resolve(ServerWebExchange exchange) {
            resolved.incrementAndGet();
            return Mono.justOrEmpty(exchange.getRequest().getHeaders().getFirst("X-User")).defaultIfEmpty("alice");
        }
    }

    Gateway() {
        try {
            backend = HttpServer.create(new InetSocketAddress(RedisServer.HOST, 0), 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        backend.createContext("/", exchange -> {
            backendRequests.incrementAndGet();
            String wish = Objects.requireNonNullElse(exchange.getRequestURI().getQuery(), "200");
            if (wish.equals("stream")) {
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody().write('.');
                exchange.getResponseBody().flush();
                return;
            }
            exchange.sendResponseHeaders(Integer.parseInt(wish), -1);
            exchange.close();
        });
        backend.start();
    }

    /** Settings for two routes: /limited, with these redis-rate-limiter arguments, and /open, with no limit. */
    static String[] route(String... arguments) {
        List<String> settings = new ArrayList<>(List.of(
                "[0].id=limited", "[0].uri=${backend}", "[0].predicates[0]=Path=/limited",
                "[0].filters[0].name=RequestRateLimiter",
                "[1].id=open", "[1].uri=${backend}", "[1].predicates[0]=Path=/open"));
        for (String argument : arguments) {
            settings.add("[0].filters[0].args.redis-rate-limiter." + argument);
        }
        return settings.stream().map(setting -> PREFIX + "routes" + setting).toArray(String[]::new);
    }

    static String[] with(String[] settings, String... more) {
        return StringUtils.concatenateStringArrays(settings, more);
    }

    App start(RedisServer redis, String... settings) {
        return start(redis, List.of(), settings);
    }

    App start(RedisServer redis, List<Class<?>> beans, String... settings) {
        List<Class<?>> allBeans = new ArrayList<>(beans);
        allBeans.add(HeaderKeys.class);
        List<String> addresses = new ArrayList<>(redis.settings());
        addresses.add("backend=http://" + RedisServer.HOST + ":" + backend.getAddress().getPort());
        App app = new App(allBeans, addresses, settings);
        started.add(app);
        return app;
    }

    void stopBackend() {
        backend.stop(0);
    }

    int backendRequests() {
        return backendRequests.get();
    }

    @Override
    public void close() {
        started.forEach(App::close);
        backend.stop(0);
    }
}
