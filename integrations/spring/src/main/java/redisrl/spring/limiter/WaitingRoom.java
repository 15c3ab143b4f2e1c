package redisrl.spring.limiter;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.springframework.core.env.Environment;

/** Bounds the request threads that sleep out a wait, so that the server keeps some for other requests. */
final class WaitingRoom {
    private static final int USUAL_SERVER_THREADS = 200;
    private static final int FIRST_JAVA_WITH_VIRTUAL_THREADS = 21;

    private final Semaphore seats;
    private final Map<List<Claim>, Integer> seated = new ConcurrentHashMap<>();

    /** The number of seats is null for the default. */
    WaitingRoom(Integer seats, Environment environment) {
        this.seats = new Semaphore(seats == null ? seatsThatTheServerCanSpare(environment) : seats);
    }

    /** Such a call would only book a turn that it cannot wait for, and a leaky rule gives no turn back. */
    boolean isFullOf(List<Claim> claims) {
        return seats.availablePermits() == 0 && seated.containsKey(claims);
    }

    boolean tryEnter(List<Claim> claims) {
        boolean entered = seats.tryAcquire();
        if (entered) {
            seated.merge(claims, 1, Integer::sum);
        }
        return entered;
    }

    void leave(List<Claim> claims) {
        seated.computeIfPresent(claims, (same, count) -> count == 1 ? null : count - 1);
        seats.release();
    }

    private static int seatsThatTheServerCanSpare(Environment environment) {
        if (environment.getProperty("spring.threads.virtual.enabled", Boolean.class, false)
                && Runtime.version().feature() >= FIRST_JAVA_WITH_VIRTUAL_THREADS) {
            return Integer.MAX_VALUE;
        }
        int threads = environment.getProperty("server.tomcat.threads.max", Integer.class,
                environment.getProperty("server.jetty.threads.max", Integer.class, USUAL_SERVER_THREADS));
        return Math.max(1, threads / 4);
    }
}
