package redisrl.spring.gateway;

import java.util.function.Consumer;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.util.Assert;
import redisrl.spring.limiter.Limit;

/** A route's {@code redis-rate-limiter.*} arguments: the gateway's own three, and rule, batch and shards. */
public final class RouteSettings extends RedisRateLimiter.Config {
    /** The gateway accepts capacities up to 2^53; no traffic can tell that from the module's largest. */
    private static final long LARGEST_CAPACITY = 1_000_000_000_000_000L;

    private String rule;
    private int batch = 1;
    private int shards = 1;

    /** For routes in Java: {@code rateLimiter(ModuleRateLimiter.class, RouteSettings.rule("api"))}. */
    public static Consumer<RedisRateLimiter.Config> rule(String rule) {
        return config -> ((RouteSettings) config).setRule(rule);
    }

    static RouteSettings from(RedisRateLimiter.Config config) {
        if (config instanceof RouteSettings settings) {
            return settings;
        }
        RouteSettings settings = new RouteSettings();
        // Capacity comes first, as in the gateway's binding: its setter refuses less than the rate.
        settings.setBurstCapacity(config.getBurstCapacity())
                .setReplenishRate(config.getReplenishRate())
                .setRequestedTokens(config.getRequestedTokens());
        return settings;
    }

    public RouteSettings setRule(String rule) {
        this.rule = rule;
        return this;
    }

    public RouteSettings setBatch(int batch) {
        this.batch = batch;
        return this;
    }

    public RouteSettings setShards(int shards) {
        this.shards = shards;
        return this;
    }

    boolean namesRule() {
        return rule != null;
    }

    Limit toLimit(String routeId) {
        Assert.isTrue(getRequestedTokens() >= 1, "requestedTokens must be at least 1");
        if (namesRule()) {
            Assert.isTrue(getReplenishRate() == 0 && getBurstCapacity() == 1,
                    "set either rule, or replenishRate and burstCapacity, not both");
        } else {
            Assert.isTrue(getReplenishRate() >= 1, "set either rule, or a replenishRate of at least 1");
        }
        String words = namesRule()
                ? rule
                : "token " + Math.min(getBurstCapacity(), LARGEST_CAPACITY) + " " + getReplenishRate();
        return new Limit("route." + routeId, words, getRequestedTokens(), batch, shards);
    }
}
