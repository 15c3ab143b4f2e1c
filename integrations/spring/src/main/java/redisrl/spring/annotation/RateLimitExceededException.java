package redisrl.spring.annotation;

import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import redisrl.spring.limiter.Decision;

/** A {@link RateLimit} denied a call. In a web request it becomes a 429, unless an exception handler names it. */
public final class RateLimitExceededException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final Decision decision;
    private final String rule;

    public RateLimitExceededException(Decision decision, String rule) {
        // Thrown for every request of a flood, so it goes without a stack trace.
        super("Rate limit exceeded." + decision.retryHeader().values().stream()
                .map(seconds -> " Try again in " + seconds + " s.").collect(Collectors.joining()), null, false, false);
        this.decision = decision;
        this.rule = rule;
    }

    public Decision getDecision() {
        return decision;
    }

    /** The rule that denied, as the annotation gives it. */
    public String getRule() {
        return rule;
    }

    /** The denial that an error is, or that a future has wrapped in it; or null. */
    static RateLimitExceededException in(Throwable error) {
        boolean wrapped = error instanceof CompletionException || error instanceof ExecutionException;
        return (wrapped ? error.getCause() : error) instanceof RateLimitExceededException denial ? denial : null;
    }

    /** The body of RFC 9457. The message holds nothing that needs escaping. */
    byte[] toProblemJson() {
        return "{\"type\":\"about:blank\",\"title\":\"Too Many Requests\",\"status\":429,\"detail\":\"%s\"}"
                .formatted(getMessage()).getBytes(StandardCharsets.UTF_8);
    }
}
