package redisrl.spring.connection;

/** Redis is unreachable, slow, or for the moment unable to serve. */
public final class OutageException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean mayHaveRun;

    OutageException(String message, boolean mayHaveRun) {
        // Thrown for every request of an outage, so it goes without a stack trace.
        super(message, null, false, false);
        this.mayHaveRun = mayHaveRun;
    }

    /** Whether the call was sent and got no reply. */
    public boolean mayHaveRun() {
        return mayHaveRun;
    }
}
