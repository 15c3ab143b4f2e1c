package redisrl.spring.limiter;

import org.springframework.util.Assert;

/**
 * One limit, applied to each caller separately.
 *
 * @param name keeps this limit's counters apart from all others
 * @param rule a rule's words, such as {@code sliding 5 1m}, or the name of a rule configured in Redis
 * @param cost the units that one call takes
 * @param batch the most calls to draw units for at once; 1 asks Redis every time
 * @param shards the number of keys to split each caller's limit over
 * @param onOutage how it answers without Redis
 * @param route what it guards, for the metrics' tag
 */
public record Limit(String name, String rule, int cost, int batch, int shards, OnOutage onOutage, String route) {
    /** The most shards whose keys are sure to be in different slots. */
    public static final int MAX_SHARDS = 100;
    /** Keeps batch x cost x shards within the module's largest count, 10^15. */
    public static final int MAX_BATCH = 4096;

    public Limit {
        Assert.hasText(rule, "rule must be a rule's name or its words, such as 'sliding 5 1m'");
        Assert.isTrue(cost >= 1, "cost must be at least 1");
        Assert.isTrue(batch >= 1 && batch <= MAX_BATCH, "batch must be from 1 to " + MAX_BATCH);
        Assert.isTrue(shards >= 1 && shards <= MAX_SHARDS, "shards must be from 1 to " + MAX_SHARDS);
        rule = rule.strip();
    }

    /** A limit that follows {@code redis-rl.on-outage}, and shows in the metrics under its name. */
    public Limit(String name, String rule, int cost, int batch, int shards) {
        this(name, rule, cost, batch, shards, OnOutage.DEFAULT, name);
    }

    /** Whether this limit can be part of an all-or-nothing take, which is one command on one slot. */
    public boolean combinable() {
        return batch == 1 && shards == 1;
    }
}
