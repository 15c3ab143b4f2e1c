package redisrl.spring.limiter;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The units that this instance's running calls hold, whoever admitted them, so that an outage adds no places. */
final class Leases {
    private final Map<String, Long> held = new ConcurrentHashMap<>();

    void hold(List<Take> takes) {
        takes.forEach(take -> held.merge(take.key(), take.cost(), Long::sum));
    }

    void release(List<Take> takes) {
        takes.forEach(take ->
                held.computeIfPresent(take.key(), (key, units) -> units == take.cost() ? null : units - take.cost()));
    }

    /** A call that is alone fits any share, unless it costs more than the whole limit. */
    Optional<Decision> refusal(Take take, long places, int instances) {
        long share = Math.min(places, Math.max(1, places / instances));
        long inUse = held.getOrDefault(take.key(), 0L);
        if (take.cost() <= places && (inUse == 0 || inUse + take.cost() <= share)) {
            return Optional.empty();
        }
        long waitMs = take.cost() > places ? Decision.NEVER : Decision.NOT_NOW.waitMs();
        return Optional.of(new Decision(false, share, Math.max(0, share - inUse), waitMs, 0));
    }
}
