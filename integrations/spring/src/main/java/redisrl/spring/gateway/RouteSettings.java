package redisrl.spring.gateway;

import java.lang.reflect.Method;
import java.util.function.Consumer;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import redisrl.spring.limiter.Limit;
import redisrl.spring.limiter.OnOutage;

/** A route's {@code redis-rate-limiter.*} arguments: the gateway's own three, and those of redis-rl. */
public final class RouteSettings extends RedisRateLimiter.Config {
    /** The gateway accepts capacities up to 2^53; no traffic can tell that from the module's largest. */
    private static final long LARGEST_CAPACITY = 1_000_000_000_000_000L;

    /** Returns an int beside Boot 3.5 and a long beside Boot 4, so no compiled call links with both. */
    private static final Method BURST_CAPACITY =
            ClassUtils.getMethod(RedisRateLimiter.Config.class, "getBurstCapacity");

    private String rule;
    private int batch = 1;
    private int shards = 1;
    private OnOutage onOutage = OnOutage.DEFAULT;

    /** For routes in Java: {@code rateLimiter(ModuleRateLimiter.class, RouteSettings.rule("api"))}. */
    public static Consumer<RedisRateLimiter.Config> rule(String rule) {
        return config -> ((RouteSettings) config).setRule(rule);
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

    public RouteSettings setOnOutage(OnOutage onOutage) {
        this.onOutage = onOutage;
        return this;
    }

    static boolean namesRule(RedisRateLimiter.Config config) {
        return config instanceof RouteSettings settings && settings.rule != null;
    }

    /** Takes the stock class too, which an application may put into the limiter by itself. */
    static Limit toLimit(RedisRateLimiter.Config config, String routeId, int filterIndex) {
        RouteSettings extras = config instanceof RouteSettings settings ? settings : new RouteSettings();
        long capacity = ((Number) ReflectionUtils.invokeMethod(BURST_CAPACITY, config)).longValue();
        Assert.isTrue(config.getRequestedTokens() >= 1, "requestedTokens must be at least 1");
        if (namesRule(config)) {
            Assert.isTrue(config.getReplenishRate() == 0 && capacity == 1,
                    "set either rule, or replenishRate and burstCapacity, not both");
        } else {
            Assert.isTrue(config.getReplenishRate() >= 1, "set either rule, or a replenishRate of at least 1");
        }
        String words = namesRule(config)
                ? extras.rule
                : "token " + Math.min(capacity, LARGEST_CAPACITY) + " " + config.getReplenishRate();
        String name = (filterIndex == 0 ? "route." : "route" + (filterIndex + 1) + ".") + routeId;
        return new Limit(name, words, config.getRequestedTokens(), extras.batch, extras.shards, extras.onOutage,
                routeId);
    }
}
