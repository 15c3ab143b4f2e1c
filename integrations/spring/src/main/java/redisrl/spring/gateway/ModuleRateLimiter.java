package redisrl.spring.gateway;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.context.event.ApplicationStartedEvent;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.cloud.gateway.event.FilterArgsEvent;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.cloud.gateway.route.RouteDefinitionRouteLocator;
import org.springframework.context.event.EventListener;
import org.springframework.core.NestedExceptionUtils;
import reactor.core.publisher.Mono;
import redisrl.spring.limiter.Claim;
import redisrl.spring.limiter.Decision;
import redisrl.spring.limiter.EdgeLimiter;

/**
 * The gateway's limiter, on the module. It extends the stock one so that references to that bean, its header
 * properties and the Java route DSL all keep working.
 */
public final class ModuleRateLimiter extends RedisRateLimiter {
    private final EdgeLimiter limiter;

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
        if (event.getArgs().keySet().stream().noneMatch(key -> key.startsWith(CONFIGURATION_PROPERTY_NAME + "."))) {
            return;
        }
        RouteSettings settings = newConfig();
        try {
            new Binder(new MapConfigurationPropertySource(event.getArgs())).bind(CONFIGURATION_PROPERTY_NAME,
                    Bindable.ofInstance(settings), new NoUnboundElementsBindHandler(BindHandler.DEFAULT));
            RouteSettings.toLimit(settings, event.getRouteId());
        } catch (BindException e) {
            throw badRoute(event.getRouteId(), e.getName().toString(), e);
        } catch (IllegalArgumentException e) {
            throw badRoute(event.getRouteId(), CONFIGURATION_PROPERTY_NAME, e);
        }
        getConfig().put(event.getRouteId(), settings);
    }

    /** Routes are read last of all, so this is the first moment at which their rules are known. */
    @EventListener(ApplicationStartedEvent.class)
    void verifyRules() {
        limiter.verify(getConfig().keySet().stream()
                .map(routeId -> RouteSettings.toLimit(settingsOf(routeId), routeId)).toList());
    }

    @Override
    public Mono<Response> isAllowed(String routeId, String id) {
        Config settings = settingsOf(routeId);
        return limiter.acquire(List.of(new Claim(RouteSettings.toLimit(settings, routeId), id)))
                .map(decision -> new Response(decision.allowed(), headers(settings, decision)));
    }

    private static IllegalArgumentException badRoute(String routeId, String setting, Exception error) {
        return new IllegalArgumentException("Route '%s' has a bad %s setting: %s"
                .formatted(routeId, setting, NestedExceptionUtils.getMostSpecificCause(error).getMessage()), error);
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
