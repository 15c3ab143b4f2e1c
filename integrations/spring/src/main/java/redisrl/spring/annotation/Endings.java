package redisrl.spring.annotation;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.reactivestreams.Publisher;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.ResponseEntity;
import org.springframework.util.ClassUtils;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import redisrl.spring.limiter.Permit;

/** Tells a permit how its method's work ended. A caller's own mistake is no failure, lest it open a shared breaker. */
record Endings(List<Class<? extends Throwable>> ignored) {
    private static final boolean HAS_WEB = ClassUtils.isPresent("org.springframework.web.ErrorResponse", null);
    private static final Set<String> CALLERS_MISTAKES = Set.of("jakarta.validation.ConstraintViolationException",
            "org.springframework.security.access.AccessDeniedException",
            "org.springframework.security.core.AuthenticationException");

    /** Loaded only beside Spring's web classes. */
    private static final class Http {
        static boolean isServerError(Object result) {
            return result instanceof ResponseEntity<?> response && response.getStatusCode().is5xxServerError();
        }

        static boolean isClientError(Throwable error) {
            ResponseStatus declared =
                    AnnotatedElementUtils.findMergedAnnotation(error.getClass(), ResponseStatus.class);
            return error instanceof ErrorResponse response
                    ? response.getStatusCode().is4xxClientError()
                    : declared != null && declared.code().is4xxClientError();
        }
    }

    /** Returns the method's result, or one like it that ends the permit when it is done. */
    Object follow(Object result, MethodLimits method, Permit permit) {
        if (method.isReactive() && result instanceof Mono<?> mono) {
            return follow(mono, permit);
        }
        if (method.isReactive() && result instanceof Publisher<?> publisher) {
            return Flux.from(publisher).doOnComplete(() -> permit.end(Permit.Ending.OK))
                    .doOnError(error -> permit.end(ofError(error)))
                    .doOnCancel(() -> permit.end(Permit.Ending.CANCELLED));
        }
        if (method.isFuture() && result instanceof CompletionStage<?> future) {
            return follow(Mono.fromCompletionStage(future), permit).toFuture();
        }
        permit.end(ofResult(result));
        return result;
    }

    Permit.Ending ofError(Throwable error) {
        if (error instanceof CancellationException || error instanceof RateLimitExceededException) {
            return Permit.Ending.CANCELLED;
        }
        boolean callers = Stream.<Class<?>>iterate(error.getClass(), Objects::nonNull, Class::getSuperclass)
                .anyMatch(type -> CALLERS_MISTAKES.contains(type.getName()));
        boolean excused = callers || HAS_WEB && Http.isClientError(error)
                || ignored.stream().anyMatch(type -> type.isInstance(error));
        return excused ? Permit.Ending.OK : Permit.Ending.FAILED;
    }

    private Mono<?> follow(Mono<?> mono, Permit permit) {
        return mono.doOnSuccess(value -> permit.end(ofResult(value)))
                .doOnError(error -> permit.end(ofError(error)))
                .doOnCancel(() -> permit.end(Permit.Ending.CANCELLED));
    }

    private static Permit.Ending ofResult(Object result) {
        return HAS_WEB && Http.isServerError(result) ? Permit.Ending.FAILED : Permit.Ending.OK;
    }
}
