package redisrl.spring.annotation;

import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.security.Principal;
import java.util.Optional;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.reactivestreams.Publisher;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.Assert;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import redisrl.spring.limiter.Decision;

/**
 * WebFlux. A denial is signalled to this filter, which cancels the handler and answers 429. As an error, it could
 * meet a catch-all exception handler and become a 500.
 */
public final class ReactiveStack implements WebStack, WebFilter, Ordered {
    private record Current(ServerWebExchange exchange, Sinks.Empty<Void> denial) {
    }

    @Override
    public void checkSupported(Method method) {
        Class<?> type = method.getReturnType();
        Assert.isTrue(type == Mono.class || type == Flux.class || type == Publisher.class,
                "on WebFlux the method must return a Mono or a Flux, so that it can wait for Redis without blocking");
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        Current current = new Current(exchange, Sinks.empty());
        return Mono.firstWithSignal(current.denial().asMono(), chain.filter(exchange))
                .contextWrite(context -> context.put(Current.class, current));
    }

    @Override
    public Object guard(MethodInvocation call, Function<Caller, Mono<Decision>> decide) {
        Mono<Publisher<?>> result = Mono.deferContextual(context -> {
            Current current = context.get(Current.class);
            return callerOf(current.exchange()).flatMap(decide).flatMap(decision -> apply(decision, current, call));
        });
        return call.getMethod().getReturnType() == Mono.class
                ? result.flatMap(Mono::from)
                : result.flatMapMany(Flux::from);
    }

    /** Innermost, so that a denial cancels no other filter. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    private static Mono<Publisher<?>> apply(Decision decision, Current current, MethodInvocation call) {
        decision.headers().forEach(current.exchange().getResponse().getHeaders()::set);
        if (!decision.allowed()) {
            current.exchange().getResponse().setStatusCode(HttpStatus.TOO_MANY_REQUESTS);
            current.denial().tryEmitEmpty();
            return Mono.never();
        }
        try {
            return Mono.justOrEmpty((Publisher<?>) call.proceed());
        } catch (Throwable error) {
            return Mono.error(error);
        }
    }

    private static Mono<Caller> callerOf(ServerWebExchange exchange) {
        ServerHttpRequest request = exchange.getRequest();
        String ip = Optional.ofNullable(request.getRemoteAddress()).map(ReactiveStack::ipOf).orElse(null);
        return exchange.getPrincipal().map(Principal::getName).singleOptional()
                .map(user -> new Caller(ip, user.orElse(null), request.getHeaders()::getFirst));
    }

    /** An address taken from a forwarding header is unresolved. */
    private static String ipOf(InetSocketAddress address) {
        return address.isUnresolved() ? address.getHostString() : address.getAddress().getHostAddress();
    }
}
