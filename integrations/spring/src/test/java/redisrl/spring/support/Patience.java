package redisrl.spring.support;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;

/** How long tests wait for something that must happen: long enough that only a fault runs it out. */
public final class Patience {
    public static final Duration LIMIT = Duration.ofSeconds(60);
    /** A redis-rl.timeout that outlasts {@link #LIMIT}, so that a slow machine is never taken for an outage. */
    public static final String NO_TIMEOUT = "redis-rl.timeout=2m";

    private Patience() {
    }

    public static void until(Callable<Boolean> condition) {
        Awaitility.await().atMost(LIMIT).pollInterval(Duration.ofMillis(20)).pollInSameThread().until(condition);
    }
}
