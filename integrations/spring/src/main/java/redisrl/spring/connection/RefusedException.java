package redisrl.spring.connection;

/** Redis or its client refused a call for a reason that waiting will not cure. */
public final class RefusedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    RefusedException(String reason, Throwable cause) {
        super(reason, cause);
    }
}
