package redisrl.spring.gateway;

import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The gateway's filter, with the settings that were read for it. The limiter itself keeps one set for each route. */
final class LimiterFilter implements GatewayFilter {
    private final GatewayFilter stock;
    private final RedisRateLimiter.Config settings;

    /** The settings are null for a filter that has none of its own. */
    LimiterFilter(GatewayFilter stock, RedisRateLimiter.Config settings) {
        this.stock = stock;
        this.settings = settings;
    }

    RedisRateLimiter.Config settings() {
        return settings;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        return Mono.deferContextual(context -> {
            context.<Passage>getOrEmpty(Passage.class).ifPresent(passage -> passage.enter(this));
            return stock.filter(exchange, chain);
        });
    }

    @Override
    public String toString() {
        return "[RequestRateLimiter]";
    }
}
