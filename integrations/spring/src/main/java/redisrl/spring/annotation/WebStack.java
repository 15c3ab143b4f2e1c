package redisrl.spring.annotation;

import java.lang.reflect.Method;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import reactor.core.publisher.Mono;
import redisrl.spring.limiter.Decision;

/** What differs between Spring MVC and WebFlux in applying a decision to a controller call. */
public interface WebStack {
    /** Throws IllegalArgumentException for a method that this stack cannot limit. */
    default void checkSupported(Method method) {
    }

    /** Gets the current caller's decision, sets the headers, and either makes the call or answers 429. */
    Object guard(MethodInvocation call, Function<Caller, Mono<Decision>> decide) throws Throwable;
}
