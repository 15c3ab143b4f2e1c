package redisrl.spring.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import redisrl.spring.limiter.OnOutage;

/**
 * Limits calls to a method of any bean. A denial is a {@link RateLimitExceededException}, and in a web request a 429.
 * When repeated, all of the limits are taken or none. A WebFlux controller's method must return a Mono or a Flux.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@Repeatable(RateLimit.List.class)
public @interface RateLimit {
    /** A rule's words, such as {@code sliding 5 1m}, or the name of a rule in Redis. May hold {@code ${...}}. */
    String rule();

    /** A SpEL expression over the method's arguments ({@code #id}), beans and the members of {@link Caller}. */
    String key() default "ip";

    /** The units that one call takes. */
    int cost() default 1;

    /** Methods that give the same name and rule share one limit. By default each method has its own. */
    String name() default "";

    /** A method of the same bean that answers denied calls. It takes the same arguments, and may take the denial. */
    String fallback() default "";

    /** Exceptions that a {@code breaker} does not count as failures. */
    Class<? extends Throwable>[] ignore() default {};

    /** How this limit answers without Redis. */
    OnOutage onOutage() default OnOutage.DEFAULT;

    /** The most calls to draw units for at once. Not for a repeated annotation. */
    int batch() default 1;

    /** The number of keys to split the limit over. Not for a repeated annotation. */
    int shards() default 1;

    /** Holds repeated annotations. */
    @Documented
    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.METHOD)
    @interface List {
        RateLimit[] value();
    }
}
