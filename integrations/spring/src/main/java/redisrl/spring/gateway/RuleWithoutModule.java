package redisrl.spring.gateway;

import org.springframework.cloud.gateway.event.FilterArgsEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.core.Ordered;

/** Refuses a route that names a rule while the stock limiter is in use, which would only miss its replenishRate. */
public final class RuleWithoutModule implements ApplicationListener<FilterArgsEvent>, Ordered {
    private final String cause;

    public RuleWithoutModule(String cause) {
        this.cause = cause;
    }

    @Override
    public void onApplicationEvent(FilterArgsEvent event) {
        if (event.getArgs().keySet().stream().anyMatch("redis-rate-limiter.rule"::equalsIgnoreCase)) {
            throw new IllegalStateException("Route '%s' has a rule, which the stock limiter cannot follow, and %s"
                    .formatted(event.getRouteId(), cause));
        }
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
