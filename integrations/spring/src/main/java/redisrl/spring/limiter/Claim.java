package redisrl.spring.limiter;

/**
 * One caller's claim on one limit.
 *
 * @param limit the limit
 * @param caller any text that tells callers apart
 * @param slotGroup claims of one group share a cluster slot; when empty, claims of one caller do
 */
public record Claim(Limit limit, String caller, String slotGroup) {
    public Claim(Limit limit, String caller) {
        this(limit, caller, "");
    }
}
