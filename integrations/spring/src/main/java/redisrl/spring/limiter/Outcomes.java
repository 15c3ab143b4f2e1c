package redisrl.spring.limiter;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import redisrl.spring.connection.OutageException;
import redisrl.spring.connection.Throttle;

/** Counts every decision, and logs failures at a pace that a log can bear. */
final class Outcomes {
    private static final Log LOG = LogFactory.getLog(EdgeLimiter.class);
    private static final Duration LOG_INTERVAL = Duration.ofSeconds(10);

    private final Counter allowed;
    private final Counter denied;
    private final Counter outageAllowed;
    private final Counter outageDenied;
    private final Counter faults;
    private final Throttle outageLog = new Throttle(LOG_INTERVAL);
    private final Throttle faultLog = new Throttle(LOG_INTERVAL);

    Outcomes(MeterRegistry registry) {
        allowed = counter(registry, "allowed");
        denied = counter(registry, "denied");
        outageAllowed = counter(registry, "outage_allowed");
        outageDenied = counter(registry, "outage_denied");
        faults = counter(registry, "fault");
    }

    void decided(Decision decision) {
        (decision.allowed() ? allowed : denied).increment();
    }

    void outage(OutageException outage, boolean allowing) {
        Counter counter = allowing ? outageAllowed : outageDenied;
        counter.increment();
        if (outageLog.tryPass()) {
            LOG.warn("Redis is unavailable, so requests are %s unchecked (%.0f so far): %s"
                    .formatted(allowing ? "allowed" : "denied", counter.count(), outage.getMessage()));
        }
    }

    void fault(RateLimitConfigurationException fault) {
        faults.increment();
        if (faultLog.tryPass()) {
            LOG.error(fault.getMessage());
        }
    }

    void startedInOutage(OutageException outage) {
        LOG.warn("Redis is unavailable at start-up, so redis-rl.on-outage applies: " + outage.getMessage());
    }

    private static Counter counter(MeterRegistry registry, String outcome) {
        return registry.counter("redis.rl.decisions", "outcome", outcome);
    }
}
