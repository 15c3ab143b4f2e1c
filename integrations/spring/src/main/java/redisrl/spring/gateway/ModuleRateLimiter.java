package redisrl.spring.gateway;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.boot.context.event.ApplicationStartedEvent;
import org.springframework.cloud.gateway.event.FilterArgsEvent;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.cloud.gateway.route.RouteDefinitionRouteLocator;
import org.springframework.context.event.EventListener;
import reactor.core.publisher.Mono;
import redisrl.spring.limiter.Claim;
import redisrl.spring.limiter.Decision;
import redisrl.spring.limiter.EdgeLimiter;
import redisrl.spring.limiter.Limit;

/**
 * The gateway's limiter, on the module. It extends the stock one so that references to that bean, its header
 * properties and the Java route DSL all keep working.
 */
public final class ModuleRateLimiter extends RedisRateLimiter {
    private final EdgeLimiter limiter;
    /** The settings of each route's last filter, as they were read. */
    private final Map<String, Config> claimed = new ConcurrentHashMap<>();
    /** Those of the filters before it, until they are verified. */
    private final Set<Limit> displaced = ConcurrentHashMap.newKeySet();
    private volatile boolean started;

    public ModuleRateLimiter(EdgeLimiter limiter) {
        // The template, the script and the binder serve only methods that are overridden here.
        super(null, null, null);
        this.limiter = limiter;
    }

    @Override
    public RouteSettings newConfig() {
        return new RouteSettings();
    }

    /** Binds without the stock validation, which demands a replenishRate even of a route that names a rule. */
    @Override
    public void onApplicationEvent(FilterArgsEvent event) {
        if (event.getArgs().keySet().stream().anyMatch(key -> key.startsWith(CONFIGURATION_PROPERTY_NAME + "."))) {
            getConfig().put(event.getRouteId(), RouteArguments.read(event.getRouteId(), event.getArgs()));
        }
    }

    @Override
    public Mono<Response> isAllowed(String routeId, String id) {
        return Mono.deferContextual(context -> {
            Passage passage = context.getOrDefault(Passage.class, null);
            return passage == null ? outsideARoute(routeId, id) : onRoute(passage, routeId, id);
        });
    }

    /** The settings that were just read for a new filter of this route, or null if it came with none. */
    Config claimSettings(String routeId) {
        Config settings = routeId == null ? null : getConfig().get(routeId);
        Config earlier = settings == null ? null : claimed.put(routeId, settings);
        if (earlier != null && !started) {
            displaced.add(RouteSettings.toLimit(earlier, routeId, 0));
        }
        return settings == earlier ? null : settings;
    }

    /** Routes are read last of all, so this is the first moment at which their rules are known. */
    @EventListener(ApplicationStartedEvent.class)
    void verifyRules() {
        started = true;
        limiter.verify(Stream.concat(displaced.stream(), getConfig().keySet().stream()
                .map(routeId -> RouteSettings.toLimit(settingsOf(routeId), routeId, 0))).toList());
        displaced.clear();
    }

    private Mono<Response> outsideARoute(String routeId, String id) {
        Config settings = settingsOf(routeId);
        return limiter.acquire(List.of(new Claim(RouteSettings.toLimit(settings, routeId, 0), id)))
                .map(decision -> new Response(decision.allowed(), headers(settings, decision)));
    }

    private Mono<Response> onRoute(Passage passage, String routeId, String id) {
        Config own = passage.filter() == null ? null : passage.filter().settings();
        // A route's last filter follows getConfig(), which applications change while they run.
        Config settings = own == null || own == claimed.get(routeId) ? settingsOf(routeId) : own;
        return passage.begin(limiter, new Claim(RouteSettings.toLimit(settings, routeId, passage.index()), id))
                .map(decision ->
                        new Response(decision.allowed(), passage.headersToAdd(decision, headers(settings, decision))));
    }

    private Config settingsOf(String routeId) {
        Config config = getConfig().getOrDefault(routeId, getConfig().get(RouteDefinitionRouteLocator.DEFAULT_FILTERS));
        if (config == null) {
            throw new IllegalArgumentException("Route '" + routeId + "' has no redis-rate-limiter arguments");
        }
        return config;
    }

    private Map<String, String> headers(Config settings, Decision decision) {
        if (RouteSettings.namesRule(settings) && isIncludeHeaders()) {
            return decision.headers();
        }
        Map<String, String> headers = new HashMap<>(getHeaders(settings, decision.remaining()));
        headers.putAll(decision.retryHeader());
        return headers;
    }
}
