package redisrl.spring.limiter;

/** How a limit answers without Redis. A denial that Redis gave before holds in every case. */
public enum OnOutage {
    /** As {@code redis-rl.on-outage} says. */
    DEFAULT,
    /** The instance enforces its share of the limit by itself. */
    LOCAL,
    ALLOW,
    DENY
}
