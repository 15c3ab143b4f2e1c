package redisrl.spring.annotation;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import redisrl.spring.limiter.Claim;
import redisrl.spring.limiter.Decision;
import redisrl.spring.limiter.EdgeLimiter;

/** One call of a limited method: gets its decision, and then makes the call or denies it. */
record LimitedCall(ProxyMethodInvocation call, MethodLimits method, EdgeLimiter limiter, WebStack stack) {
    private interface Body {
        Object run() throws Throwable;
    }

    Object run() throws Throwable {
        Optional<WebStack.Request> request = stack.onThisThread();
        // Spring MVC's controllers stay on their thread, which holds the security context and the like.
        if (method.isReactive() && !(method.isController() && request.isPresent())) {
            Mono<Object> result = whenAdmitted(request).onErrorResume(RateLimitExceededException.class,
                    denial -> method.isController() ? stack.raise(denial) : Mono.error(denial));
            return call.getMethod().getReturnType() == Mono.class
                    ? result.flatMap(publisher -> Mono.from((Publisher<?>) publisher))
                    : result.flatMapMany(publisher -> (Publisher<?>) publisher);
        }
        if (method.isFuture() && Schedulers.isInNonBlockingThread()) {
            return whenAdmitted(request).flatMap(future -> Mono.fromCompletionStage((CompletionStage<?>) future))
                    .toFuture();
        }
        return onThisThread(request);
    }

    private Object onThisThread(Optional<WebStack.Request> current) throws Throwable {
        WebStack.Request request = current.orElse(WebStack.Request.NONE);
        List<Claim> claims = method.claims(request.caller(), call.getArguments());
        Decision decision = current.isPresent()
                ? limiter.acquireOnServerThread(claims)
                : limiter.acquire(claims).block();
        if (!decision.allowed() && method.isFuture() && !method.isController() && method.fallback() == null) {
            return CompletableFuture.failedFuture(method.denial(decision));
        }
        return apply(decision, request);
    }

    /** Each subscription is a call of its own. */
    private Mono<Object> whenAdmitted(Optional<WebStack.Request> onThread) {
        return Mono.justOrEmpty(onThread).switchIfEmpty(stack.inContext()).defaultIfEmpty(WebStack.Request.NONE)
                .flatMap(request -> limiter.acquire(method.claims(request.caller(), call.getArguments()))
                        .flatMap(decision -> attempt(() -> apply(decision, request))));
    }

    private Object apply(Decision decision, WebStack.Request request) throws Throwable {
        if (decision.allowed()) {
            if (method.isController()) {
                decision.headers().forEach(request.headers());
            }
            // An invocation remembers how far it has come, and would skip the other advice the second time.
            return call.invocableClone().proceed();
        }
        if (method.fallback() == null) {
            throw method.denial(decision);
        }
        return method.fallback().answer(call, method.denial(decision));
    }

    private static Mono<Object> attempt(Body body) {
        try {
            return Mono.justOrEmpty(body.run());
        } catch (Throwable error) {
            return Mono.error(error);
        }
    }
}
