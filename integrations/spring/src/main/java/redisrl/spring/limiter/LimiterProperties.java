package redisrl.spring.limiter;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.Assert;

/**
 * The application-wide settings.
 *
 * @param enabled Whether the starter is active. When off, RateLimit annotations are ignored and the gateway uses its
 *     own limiter.
 * @param timeout How long to wait for one reply from Redis.
 * @param onOutage How a limit answers when Redis is unreachable or slow, unless it makes its own choice.
 * @param instances The number of instances that divide each limit in an outage. When unset, they count themselves.
 * @param keyPrefix The start of every Redis key.
 * @param batchLifetime How long the units of a batch can be spent.
 * @param ticketLifetime How long a call keeps its place under a concurrent rule after its instance has died.
 * @param maxWaiting The most request threads of Spring MVC that sleep until their turns. Further calls are denied.
 *     When unset, a quarter of the server's threads.
 * @param maxLocalKeys The most keys in each local cache.
 */
@ConfigurationProperties(prefix = "redis-rl", ignoreUnknownFields = false)
public record LimiterProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("250ms") Duration timeout,
        @DefaultValue("local") OnOutage onOutage,
        Integer instances,
        @DefaultValue("rl:") String keyPrefix,
        @DefaultValue("250ms") Duration batchLifetime,
        @DefaultValue("30s") Duration ticketLifetime,
        Integer maxWaiting,
        @DefaultValue("100000") long maxLocalKeys) {

    public LimiterProperties {
        Assert.isTrue(timeout.toMillis() > 0, "redis-rl.timeout must be at least 1ms");
        Assert.isTrue(onOutage != OnOutage.DEFAULT, "redis-rl.on-outage must be local, allow or deny");
        Assert.isTrue(instances == null || instances > 0, "redis-rl.instances must be at least 1");
        Assert.isTrue(batchLifetime.toMillis() > 0, "redis-rl.batch-lifetime must be at least 1ms");
        Assert.isTrue(ticketLifetime.toSeconds() > 0, "redis-rl.ticket-lifetime must be at least 1s");
        Assert.isTrue(maxWaiting == null || maxWaiting >= 0, "redis-rl.max-waiting must not be negative");
        Assert.isTrue(maxLocalKeys > 0, "redis-rl.max-local-keys must be at least 1");
        Assert.isTrue(!keyPrefix.contains("{") && !keyPrefix.contains("}"),
                "redis-rl.key-prefix must not contain braces: the starter sets the hash tag");
    }
}
