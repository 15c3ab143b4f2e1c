package redisrl.spring.limiter;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import redisrl.spring.connection.OutageException;
import redisrl.spring.connection.Throttle;

/** Counts every decision, and logs failures at a pace that a log can bear. */
final class Outcomes {
    private static final Log LOG = LogFactory.getLog(EdgeLimiter.class);
    private static final Duration LOG_INTERVAL = Duration.ofSeconds(10);
    private static final Duration RECENT = Duration.ofSeconds(5);
    /** A registry never forgets a meter, and code may make up rules without end. */
    private static final int MOST_LABELS = 2000;
    private static final Labels OVERFLOW = new Labels("other", "other");

    private final MeterRegistry registry;
    private final Map<Labels, List<Counter>> counters = new ConcurrentHashMap<>();
    private final Throttle outageLog = new Throttle(LOG_INTERVAL);
    private final Throttle faultLog = new Throttle(LOG_INTERVAL);
    private volatile Sighting lastOutage;

    private enum Outcome { ALLOWED, DENIED, OUTAGE_ALLOWED, OUTAGE_DENIED, FAULT }

    private record Labels(String rule, String route) {
    }

    private record Sighting(String reason, long nanos) {
    }

    Outcomes(MeterRegistry registry) {
        this.registry = registry;
    }

    /** Makes a limit's counters exist, so that their first rise shows in a rate. */
    void expect(Limit limit) {
        countersOf(limit);
    }

    void decided(Limit deciding, boolean allowed, boolean byRedis) {
        if (byRedis) {
            count(deciding, allowed ? Outcome.ALLOWED : Outcome.DENIED);
        } else {
            count(deciding, allowed ? Outcome.OUTAGE_ALLOWED : Outcome.OUTAGE_DENIED);
        }
    }

    void outage(OutageException outage) {
        lastOutage = new Sighting(outage.getMessage(), System.nanoTime());
        if (outageLog.tryPass()) {
            LOG.warn("Redis is unavailable, so each limit follows its on-outage setting: " + outage.getMessage());
        }
    }

    void fault(Limit limit, RateLimitConfigurationException fault) {
        count(limit, Outcome.FAULT);
        if (faultLog.tryPass()) {
            LOG.error(fault.getMessage());
        }
    }

    /** Why a call was just now decided without Redis, if one was. */
    Optional<String> recentOutage() {
        return Optional.ofNullable(lastOutage).filter(last -> System.nanoTime() - last.nanos() < RECENT.toNanos())
                .map(Sighting::reason);
    }

    private void count(Limit limit, Outcome outcome) {
        countersOf(limit).get(outcome.ordinal()).increment();
    }

    private List<Counter> countersOf(Limit limit) {
        Labels labels = new Labels(limit.rule(), limit.route());
        List<Counter> existing = counters.get(labels);
        return existing != null
                ? existing
                : counters.computeIfAbsent(counters.size() < MOST_LABELS ? labels : OVERFLOW, this::register);
    }

    private List<Counter> register(Labels labels) {
        return Stream.of(Outcome.values()).map(outcome -> registry.counter("redis.rl.decisions",
                "outcome", outcome.name().toLowerCase(Locale.ROOT), "rule", labels.rule(), "route", labels.route()))
                .toList();
    }
}
