package redisrl.spring.connection;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Holds commands back from a node that has stopped answering. Lettuce would queue them without bound, and every
 * request would sit out the timeout.
 */
final class SilentNodes {
    private static final int FAILURES_IN_A_ROW = 100;
    private static final Duration PROBE_INTERVAL = Duration.ofMillis(100);

    private final Map<String, Silence> silences = new ConcurrentHashMap<>();

    private record Silence(AtomicInteger failures, Throttle probes) {
    }

    boolean maySendTo(String node) {
        Silence silence = silences.get(node);
        return silence == null || silence.failures().get() < FAILURES_IN_A_ROW || silence.probes().tryPass();
    }

    void failed(String node) {
        silences.computeIfAbsent(node, unused -> new Silence(new AtomicInteger(), new Throttle(PROBE_INTERVAL)))
                .failures().incrementAndGet();
    }

    void answered(String node) {
        silences.remove(node);
    }
}
