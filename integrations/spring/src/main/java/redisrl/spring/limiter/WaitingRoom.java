package redisrl.spring.limiter;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** Bounds the request threads that sleep out a wait, so that the server keeps some for other requests. */
final class WaitingRoom {
    private final Semaphore seats;
    private final Map<List<Claim>, Integer> seated = new ConcurrentHashMap<>();

    WaitingRoom(int seats) {
        this.seats = new Semaphore(seats);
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
}
