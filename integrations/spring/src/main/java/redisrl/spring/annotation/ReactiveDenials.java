package redisrl.spring.annotation;

import java.util.function.Supplier;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.context.ContextView;

/** Stands before WebFlux's own adapter, and leads a denial past the exception handlers that do not name it. */
public final class ReactiveDenials implements HandlerAdapter, Ordered {
    private final Supplier<RequestMappingHandlerAdapter> controllers;
    private final DenialHandlers handlers;

    public ReactiveDenials(ApplicationContext context) {
        controllers = SingletonSupplier.of(() -> context.getBean("requestMappingHandlerAdapter",
                RequestMappingHandlerAdapter.class));
        handlers = new DenialHandlers(context);
    }

    @Override
    public boolean supports(Object handler) {
        return handler instanceof HandlerMethod;
    }

    @Override
    public Mono<HandlerResult> handle(ServerWebExchange exchange, Object handler) {
        Mono<HandlerResult> handled = controllers.get().handle(exchange, handler);
        if (!handlers.existFor(handler)) {
            Sinks.One<HandlerResult> bypass = Sinks.one();
            handled = Mono.firstWithSignal(bypass.asMono(),
                    handled.contextWrite(context -> context.put(ReactiveDenials.class, bypass)))
                    // As an error, it would still meet the handlers of every @ControllerAdvice.
                    .onErrorResume(RateLimitExceededException.class,
                            denial -> ReactiveStack.answer(exchange.getResponse(), denial).then(Mono.empty()));
        }
        return handled.doOnNext(result -> {
            DispatchExceptionHandler theirs = result.getExceptionHandler();
            if (theirs != null) {
                result.setExceptionHandler((same, error) ->
                        ReactiveStack.markDenied(same.getResponse(), error) == null || handlers.existFor(handler)
                                ? theirs.handleError(same, error)
                                : Mono.error(error));
            }
        });
    }

    /** The adapter runs some methods that return no value to their end, and calls the handlers before it returns. */
    static boolean bypassHandlers(ContextView context, RateLimitExceededException denial) {
        return context.<Sinks.One<?>>getOrEmpty(ReactiveDenials.class)
                .map(bypass -> bypass.tryEmitError(denial).isSuccess()).orElse(false);
    }

    /** Leaves an application's own adapters first. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE - 1;
    }
}
