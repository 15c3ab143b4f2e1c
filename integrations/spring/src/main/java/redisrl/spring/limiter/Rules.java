package redisrl.spring.limiter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import redisrl.spring.fallback.RuleShape;
import redisrl.spring.fallback.RuleWords;

/** What this instance knows of the rules in use. It reads their words where it has them, and else measures them. */
final class Rules {
    /** A multiple of no usual window, so that measurements meet an aligned one at different points. */
    static final Duration REFRESH_INTERVAL = Duration.ofMillis(10_619);
    private static final int MOST_RULES = 10_000;

    private final ModuleCommands commands;
    private final KeyNames keys;
    private final RuleGauge gauge;
    private final Cache<String, Knowledge> known = Caffeine.newBuilder().maximumSize(MOST_RULES).build();

    private static final class Knowledge {
        private final boolean spelledOut;
        private volatile RuleShape shape;
        private volatile boolean refusedWithoutTicket;
        private RuleShape lastMeasured;

        Knowledge(String rule) {
            shape = RuleWords.read(rule).orElse(null);
            spelledOut = shape != null;
        }

        /** An aligned window measures as the time to its end, so a shorter one is believed only when seen twice. */
        synchronized void measured(RuleShape latest) {
            if (shape == null || latest.equals(lastMeasured) || !latest.isPartOfWindow(shape)) {
                refusedWithoutTicket &= shape == null || shape.equals(latest);
                shape = latest;
            }
            lastMeasured = latest;
        }
    }

    Rules(ModuleCommands commands, KeyNames keys) {
        this.commands = commands;
        this.keys = keys;
        gauge = new RuleGauge(commands, keys);
    }

    /** Has Redis read the rule, and notes whether it needs a ticket. */
    Mono<Void> check(String rule) {
        return commands.take(List.of(new Take(keys.ofProbe(), rule, 0))).then()
                .doOnError(ModuleCommands::wantsTicket, refusal -> of(rule).refusedWithoutTicket = true)
                .onErrorComplete(ModuleCommands::wantsTicket);
    }

    boolean needsTicket(String rule) {
        Knowledge knowledge = of(rule);
        return knowledge.refusedWithoutTicket || knowledge.shape != null && knowledge.shape.places().isPresent();
    }

    /** Measuring finds only one part of a named rule. */
    boolean mayLimitRate(String rule) {
        Knowledge knowledge = of(rule);
        return !knowledge.spelledOut || !knowledge.shape.paces().isEmpty();
    }

    /** Starts to learn a rule that is new here. A failure waits for the next refresh. */
    void use(String rule) {
        if (known.getIfPresent(rule) == null && known.asMap().putIfAbsent(rule, new Knowledge(rule)) == null) {
            learn(rule).onErrorComplete().subscribe();
        }
    }

    /** Has the next refresh learn a rule, should nothing do so before. */
    void expect(String rule) {
        of(rule);
    }

    Mono<Void> learn(String rule) {
        Knowledge knowledge = of(rule);
        return knowledge.spelledOut || knowledge.shape != null && !gauge.leavesNoTrace()
                ? Mono.empty()
                : gauge.measure(rule).doOnNext(knowledge::measured).then();
    }

    Mono<Void> refresh() {
        return Flux.fromIterable(known.asMap().keySet()).concatMap(rule -> learn(rule).onErrorComplete()).then();
    }

    /** A rule that is still unknown limits nothing. */
    RuleShape shapeOf(String rule) {
        return Objects.requireNonNullElse(of(rule).shape, RuleShape.UNLIMITED);
    }

    List<String> unknown() {
        return known.asMap().entrySet().stream().filter(rule -> rule.getValue().shape == null)
                .map(Map.Entry::getKey).sorted().toList();
    }

    private Knowledge of(String rule) {
        return known.get(rule, Knowledge::new);
    }
}
