package redisrl.spring.limiter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import redisrl.spring.fallback.Pace;
import redisrl.spring.fallback.Share;

/** Decides while Redis is out. */
final class Fallback {
    private static final Decision UNCHECKED = new Decision(true, Decision.UNKNOWN, Decision.UNKNOWN, 0, 0);
    private static final Comparator<Decision> BY_WAIT =
            Comparator.comparingLong(denial -> denial.waitMs() == Decision.NEVER ? Long.MAX_VALUE : denial.waitMs());
    private static final Comparator<Decision> BY_SHARE_LEFT =
            Comparator.comparingDouble(admission -> (double) admission.remaining() / admission.limit());

    private final OnOutage byDefault;
    private final KeyNames keys;
    private final Rules rules;
    private final KnownDenials knownDenials;
    private final Leases leases;
    private final IntSupplier instances;
    private final Cache<Books, Share> shares;

    private record Books(String key, Pace pace) {
    }

    private record Draw(int position, long cost, Books books, Share share) {
        Decision answer(boolean allowed, long waitMs) {
            return new Decision(allowed, share.limit(), share.remaining(), waitMs, share.resetMs(), position);
        }
    }

    Fallback(LimiterProperties properties, KeyNames keys, Rules rules, KnownDenials knownDenials, Leases leases,
            IntSupplier instances) {
        byDefault = properties.onOutage();
        this.keys = keys;
        this.rules = rules;
        this.knownDenials = knownDenials;
        this.leases = leases;
        this.instances = instances;
        shares = Caffeine.newBuilder().maximumSize(properties.maxLocalKeys())
                .expireAfter(Expiry.<Books, Share>writing((books, share) -> Duration.ofMillis(share.resetMs())))
                .build();
    }

    Decision decide(List<Claim> claims, List<Take> takes) {
        return IntStream.range(0, claims.size())
                .mapToObj(position -> refusal(claims.get(position), takes.get(position)).map(no -> no.at(position)))
                .flatMap(Optional::stream).max(BY_WAIT)
                .orElseGet(() -> takeShares(claims));
    }

    private Optional<Decision> refusal(Claim claim, Take take) {
        return knownDenials.of(take).or(() -> switch (policyOf(claim)) {
            case DENY -> Optional.of(Decision.NOT_NOW);
            case LOCAL -> rules.shapeOf(take.rule()).places().stream().boxed().findFirst()
                    .flatMap(places -> leases.refusal(take, places, instances.getAsInt()));
            default -> Optional.empty();
        });
    }

    /** All or nothing, as in Redis. */
    private synchronized Decision takeShares(List<Claim> claims) {
        List<Draw> draws = IntStream.range(0, claims.size()).boxed()
                .flatMap(position -> drawsOf(claims.get(position), position)).toList();
        Optional<Decision> denial = draws.stream().map(draw -> draw.answer(false, draw.share().retryMs(draw.cost())))
                .filter(answer -> answer.waitMs() != 0).max(BY_WAIT);
        if (denial.isPresent()) {
            return denial.get();
        }
        long waitMs = draws.stream().mapToLong(this::take).max().orElse(0);
        return draws.stream().map(draw -> draw.answer(true, waitMs)).min(BY_SHARE_LEFT).orElse(UNCHECKED);
    }

    private long take(Draw draw) {
        long waitMs = draw.share().take(draw.cost());
        shares.put(draw.books(), draw.share());
        return waitMs;
    }

    private Stream<Draw> drawsOf(Claim claim, int position) {
        if (policyOf(claim) != OnOutage.LOCAL) {
            return Stream.empty();
        }
        return rules.shapeOf(claim.limit().rule()).paces().stream().map(pace -> {
            Books books = new Books(keys.of(claim), pace);
            Share share = Objects.requireNonNullElseGet(shares.getIfPresent(books),
                    () -> new Share(pace, instances.getAsInt()));
            return new Draw(position, claim.limit().cost(), books, share);
        });
    }

    private OnOutage policyOf(Claim claim) {
        return claim.limit().onOutage() == OnOutage.DEFAULT ? byDefault : claim.limit().onOutage();
    }
}
