package redisrl.spring.limiter;

import java.lang.ref.Cleaner;
import java.time.Duration;
import java.util.function.Consumer;
import reactor.core.publisher.Mono;

/**
 * A decision, and the means to say how the admitted work ended, which {@code concurrent} and {@code breaker} rules
 * need. Only the first ending counts. Under other rules, and after a denial, an ending does nothing.
 */
public final class Permit {
    private static final Cleaner FORGOTTEN = Cleaner.create();

    private final boolean byRedis;
    private final Consumer<Ending> holder;
    private volatile Decision decision;

    /** How work ended. */
    public enum Ending {
        OK,
        FAILED,
        /** It began, and was given up. A breaker hears nothing, and rate limits keep what it took. */
        CANCELLED,
        /** It never began, so everything goes back. */
        UNUSED
    }

    /** The holder is null if nothing is held. */
    Permit(Decision decision, boolean byRedis, Consumer<Ending> holder) {
        this.decision = decision;
        this.byRedis = byRedis;
        this.holder = holder;
        if (holder != null) {
            // Otherwise a permit that nobody ends would be renewed for ever.
            FORGOTTEN.register(this, () -> holder.accept(Ending.CANCELLED));
        }
    }

    public Decision decision() {
        return decision;
    }

    public boolean needsEnding() {
        return holder != null;
    }

    /** Never blocks. */
    public void end(Ending ending) {
        if (holder != null) {
            holder.accept(ending);
        }
    }

    boolean byRedis() {
        return byRedis;
    }

    /** Arrives once the decision's wait is over. */
    Mono<Permit> inTurn() {
        if (!decision.mustWait()) {
            return Mono.just(this);
        }
        return Mono.delay(Duration.ofMillis(decision.waitMs())).map(over -> {
            decision = decision.after(decision.waitMs());
            return this;
        }).doOnCancel(() -> {
            if (decision.mustWait()) {
                end(Ending.UNUSED);
            }
        });
    }
}
