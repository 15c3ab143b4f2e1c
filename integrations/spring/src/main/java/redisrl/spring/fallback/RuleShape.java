package redisrl.spring.fallback;

import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * As much of a rule as one instance can enforce without Redis.
 *
 * @param paces its rate limits
 * @param places its limit on concurrent units
 */
public record RuleShape(List<Pace> paces, OptionalLong places) {
    /** Of {@code unlimited}, of a shadow rule, and of a breaker, whose results only Redis has. */
    public static final RuleShape UNLIMITED = new RuleShape(List.of(), OptionalLong.empty());

    public static RuleShape of(Pace pace) {
        return new RuleShape(List.of(pace), OptionalLong.empty());
    }

    public static RuleShape concurrent(long places) {
        return new RuleShape(List.of(), OptionalLong.of(places));
    }

    /** Whether this may be the rest of the other's window, rather than another rule. */
    public boolean isPartOfWindow(RuleShape other) {
        if (paces.size() != 1 || other.paces.size() != 1) {
            return false;
        }
        Pace part = paces.get(0);
        Pace whole = other.paces.get(0);
        return part.kind() == Pace.Kind.WINDOW && whole.kind() == Pace.Kind.WINDOW && part.limit() == whole.limit()
                && part.unitNanos() < whole.unitNanos();
    }

    RuleShape and(RuleShape other) {
        return new RuleShape(Stream.concat(paces.stream(), other.paces.stream()).toList(),
                places.isPresent() ? places : other.places);
    }
}
