package redisrl.spring.gateway;

import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Gives each request its {@link Passage}. The gateway tells a limiter nothing of the request but a route and a key. */
public final class Passages implements GlobalFilter, Ordered {
    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        Passage passage = new Passage(exchange);
        return chain.filter(exchange).contextWrite(context -> context.put(Passage.class, passage))
                .doOnSuccess(done -> passage.finish(null, false))
                .doOnError(error -> passage.finish(error, false))
                .doOnCancel(() -> passage.finish(null, true));
    }

    /** Outside the filter that writes the body, so that a place is held until that is done. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
