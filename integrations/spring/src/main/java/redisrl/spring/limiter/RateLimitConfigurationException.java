package redisrl.spring.limiter;

/** A fault that waiting will not cure, such as a missing module or an unknown rule. It never allows a call. */
public final class RateLimitConfigurationException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    RateLimitConfigurationException(String message, Throwable cause) {
        super(message, cause);
    }
}
