package redisrl.spring.limiter;

import java.util.List;

/**
 * How the limiter is doing.
 *
 * @param state who decides
 * @param reason why Redis does not, or null
 * @param instances the number of instances that limits are divided among in an outage
 * @param unknownRules the named rules whose numbers are not known yet, and which the fallback cannot enforce
 */
public record LimiterHealth(State state, String reason, int instances, List<String> unknownRules) {
    /** Redis decides; the fallback decides some or all calls; calls fail. */
    public enum State { UP, DEGRADED, DOWN }
}
