package redisrl.spring.gateway;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.core.NestedExceptionUtils;

/** Reads a filter's {@code redis-rate-limiter.*} arguments. */
final class RouteArguments {
    private static final Log LOG = LogFactory.getLog(ModuleRateLimiter.class);
    private static final String PREFIX = RedisRateLimiter.CONFIGURATION_PROPERTY_NAME;
    /** Routes are read again on every refresh, which discovery starts twice a minute. */
    private static final Cache<String, Boolean> WARNED = Caffeine.newBuilder().maximumSize(1000).build();

    private RouteArguments() {
    }

    static RouteSettings read(String routeId, Map<String, Object> arguments) {
        RouteSettings settings = new RouteSettings();
        try {
            new Binder(new MapConfigurationPropertySource(arguments))
                    .bind(PREFIX, Bindable.ofInstance(settings), new NoUnboundElementsBindHandler(BindHandler.DEFAULT));
        } catch (BindException e) {
            // The stock limiter ignores what it does not know, so a route that was written for it must still start.
            if (!(e.getCause() instanceof UnboundConfigurationPropertiesException)
                    || RouteSettings.namesRule(settings)) {
                throw badRoute(routeId, e.getName().toString(), e);
            }
            warnOnce("Route '%s' has arguments that are ignored. %s".formatted(routeId, e.getCause().getMessage()));
        }
        try {
            RouteSettings.toLimit(settings, routeId, 0);
        } catch (IllegalArgumentException e) {
            throw badRoute(routeId, PREFIX, e);
        }
        return settings;
    }

    private static void warnOnce(String warning) {
        if (WARNED.asMap().putIfAbsent(warning, true) == null) {
            LOG.warn(warning);
        }
    }

    private static IllegalArgumentException badRoute(String routeId, String setting, Exception error) {
        return new IllegalArgumentException("Route '%s' has a bad %s setting: %s"
                .formatted(routeId, setting, NestedExceptionUtils.getMostSpecificCause(error).getMessage()), error);
    }
}
