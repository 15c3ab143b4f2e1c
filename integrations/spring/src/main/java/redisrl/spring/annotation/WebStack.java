package redisrl.spring.annotation;

import java.util.Optional;
import java.util.function.BiConsumer;
import reactor.core.publisher.Mono;

/** Finds the web request that a call is part of. The defaults are those of an application that serves none. */
public interface WebStack {
    /**
     * A request under way.
     *
     * @param caller who sent it
     * @param headers sets a header of its response
     */
    record Request(Caller caller, BiConsumer<String, String> headers) {
        /** Stands in where there is no request. */
        static final Request NONE = new Request(new Caller(null, null, name -> null), (name, value) -> { });
    }

    /** Whether a controller's method may block its thread. */
    default boolean mayBlock() {
        return true;
    }

    default Optional<Request> onThisThread() {
        return Optional.empty();
    }

    /** The request in the subscriber's context, if there is one. */
    default Mono<Request> inContext() {
        return Mono.empty();
    }

    /** Signals a denial that leaves a controller. */
    default <T> Mono<T> raise(RateLimitExceededException denial) {
        return Mono.error(denial);
    }
}
