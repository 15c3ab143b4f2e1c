package redisrl.spring.limiter;

/** Redis is unreachable, slow, or for the moment unable to serve. */
final class OutageException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    OutageException(String message) {
        // Thrown for every request of an outage, so it goes without a stack trace.
        super(message, null, false, false);
    }
}
