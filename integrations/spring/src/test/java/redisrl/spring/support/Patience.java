package redisrl.spring.support;

import static org.assertj.core.api.Assertions.within;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import reactor.core.publisher.Mono;

/** How long tests wait for something that must happen: long enough that only a fault runs it out. */
public final class Patience {
    public static final Duration LIMIT = Duration.ofSeconds(60);
    /** A redis-rl.timeout that outlasts {@link #LIMIT}, so that a slow machine is never taken for an outage. */
    public static final String NO_TIMEOUT = "redis-rl.timeout=2m";
    /** Undoes {@link #NO_TIMEOUT}. */
    public static final String DEFAULT_TIMEOUT = "redis-rl.timeout=250ms";

    private Patience() {
    }

    public static void until(Callable<Boolean> condition) {
        within(LIMIT, condition);
    }

    /** For a time that the docs promise. */
    public static void within(Duration promised, Callable<Boolean> condition) {
        Awaitility.await().atMost(promised).pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20)).pollInSameThread().until(condition);
    }

    /** For a moment that must pass and that nothing outside the starter can see. */
    public static void pause(Duration time) {
        Mono.delay(time).block();
    }
}
