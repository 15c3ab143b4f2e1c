package redisrl.spring.annotation;

import java.net.InetSocketAddress;
import java.security.Principal;
import java.util.Optional;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** WebFlux. As a filter, it passes the request down in the context, and answers the denials that come back up. */
public final class ReactiveStack implements WebStack, WebFilter, Ordered {
    @Override
    public boolean mayBlock() {
        return false;
    }

    @Override
    public Mono<Request> inContext() {
        return Mono.deferContextual(context -> Mono.justOrEmpty(context.<ServerWebExchange>getOrEmpty(this)))
                .flatMap(ReactiveStack::toRequest);
    }

    @Override
    public <T> Mono<T> raise(RateLimitExceededException denial) {
        return Mono.deferContextual(context -> {
            context.<ServerWebExchange>getOrEmpty(this)
                    .ifPresent(exchange -> markDenied(exchange.getResponse(), denial));
            return ReactiveDenials.bypassHandlers(context, denial) ? Mono.never() : Mono.error(denial);
        });
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        return chain.filter(exchange).contextWrite(context -> context.put(this, exchange))
                .onErrorResume(error -> answer(exchange.getResponse(), error));
    }

    /** Innermost, so that other filters have named the principal, and see a denial as a plain response. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    /** Answers a denial, and passes any other error on. */
    static Mono<Void> answer(ServerHttpResponse response, Throwable error) {
        RateLimitExceededException denial = markDenied(response, error);
        if (denial == null) {
            return Mono.error(error);
        }
        response.getHeaders().setContentType(MediaType.APPLICATION_PROBLEM_JSON);
        return response.writeWith(Mono.just(response.bufferFactory().wrap(denial.toProblemJson())));
    }

    /** If the error is a denial that can still be answered, sets the status and headers and returns it. */
    static RateLimitExceededException markDenied(ServerHttpResponse response, Throwable error) {
        RateLimitExceededException denial = RateLimitExceededException.in(error);
        if (denial == null || response.isCommitted()) {
            return null;
        }
        response.setStatusCode(HttpStatus.TOO_MANY_REQUESTS);
        denial.getDecision().headers().forEach(response.getHeaders()::set);
        return denial;
    }

    private static Mono<Request> toRequest(ServerWebExchange exchange) {
        ServerHttpRequest request = exchange.getRequest();
        String ip = Optional.ofNullable(request.getRemoteAddress()).map(ReactiveStack::ipOf).orElse(null);
        return exchange.getPrincipal().map(Principal::getName).singleOptional()
                .map(user -> new Request(new Caller(ip, user.orElse(null), request.getHeaders()::getFirst),
                        (name, value) -> exchange.getResponse().getHeaders().set(name, value)));
    }

    /** An address taken from a forwarding header is unresolved. */
    private static String ipOf(InetSocketAddress address) {
        return address.isUnresolved() ? address.getHostString() : address.getAddress().getHostAddress();
    }
}
