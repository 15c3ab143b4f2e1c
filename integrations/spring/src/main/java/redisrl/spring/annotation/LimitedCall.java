package redisrl.spring.annotation;

import java.util.List;
import java.util.Objects;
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
import redisrl.spring.limiter.Permit;

/** One call of a limited method: gets its permit, and then makes the call or denies it. */
record LimitedCall(ProxyMethodInvocation call, MethodLimits method, EdgeLimiter limiter, WebStack stack) {
    private record Admission(Permit permit, WebStack.Request request) {
    }

    Object run() throws Throwable {
        Optional<WebStack.Request> request = stack.onThisThread();
        // Spring MVC's controllers stay on their thread, which holds the security context and the like.
        if (method.isReactive() && !(method.isController() && request.isPresent())) {
            return call.getMethod().getReturnType() == Mono.class
                    ? askLater(request).flatMap(admission -> Mono.from(publish(admission)))
                    : askLater(request).flatMapMany(this::publish);
        }
        if (method.isFuture() && Schedulers.isInNonBlockingThread()) {
            return askLater(request).flatMap(admission -> Mono.from(publish(admission))).toFuture();
        }
        return onThisThread(request);
    }

    private Object onThisThread(Optional<WebStack.Request> current) throws Throwable {
        WebStack.Request request = current.orElse(WebStack.Request.NONE);
        List<Claim> claims = method.claims(request.caller(), call.getArguments());
        Permit permit = current.isPresent() ? limiter.beginOnServerThread(claims) : limiter.begin(claims).block();
        if (!permit.decision().allowed() && method.isFuture() && !method.isController() && method.fallback() == null) {
            return CompletableFuture.failedFuture(method.denial(permit.decision()));
        }
        return apply(permit, request);
    }

    /** Each subscription is a call of its own. */
    private Mono<Admission> askLater(Optional<WebStack.Request> onThread) {
        return Mono.justOrEmpty(onThread).switchIfEmpty(stack.inContext()).defaultIfEmpty(WebStack.Request.NONE)
                .flatMap(request -> limiter.begin(method.claims(request.caller(), call.getArguments()))
                        .map(permit -> new Admission(permit, request)));
    }

    private Publisher<?> publish(Admission admission) {
        try {
            Object result = apply(admission.permit(), admission.request());
            return result instanceof CompletionStage<?> future
                    ? Mono.fromCompletionStage(future)
                    : Objects.requireNonNullElse((Publisher<?>) result, Mono.empty());
        } catch (RateLimitExceededException denial) {
            return method.isController() ? stack.raise(denial) : Mono.error(denial);
        } catch (Throwable error) {
            return Mono.error(error);
        }
    }

    private Object apply(Permit permit, WebStack.Request request) throws Throwable {
        Decision decision = permit.decision();
        if (decision.allowed()) {
            return proceed(permit, request);
        }
        if (method.fallback() == null) {
            throw method.denial(decision);
        }
        return method.fallback().answer(call, method.denial(decision));
    }

    private Object proceed(Permit permit, WebStack.Request request) throws Throwable {
        try {
            if (method.isController()) {
                permit.decision().headers().forEach(request.headers());
            }
            // An invocation remembers how far it has come, and would skip the other advice the second time.
            Object result = call.invocableClone().proceed();
            return permit.needsEnding() ? method.endings().follow(result, method, permit) : result;
        } catch (Throwable error) {
            permit.end(method.endings().ofError(error));
            throw error;
        }
    }
}
