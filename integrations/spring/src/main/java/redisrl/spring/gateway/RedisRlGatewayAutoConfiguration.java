package redisrl.spring.gateway;

import org.apache.commons.logging.LogFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import redisrl.spring.limiter.EdgeLimiter;

/** Puts the module behind the gateway's {@code RequestRateLimiter} filter. */
@AutoConfiguration(beforeName = "org.springframework.cloud.gateway.config.GatewayRedisAutoConfiguration")
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
@ConditionalOnClass(RedisRateLimiter.class)
public class RedisRlGatewayAutoConfiguration {
    @Bean
    @ConditionalOnBooleanProperty(name = "redis-rl.enabled", havingValue = false)
    RuleWithoutModule ruleWhileDisabled() {
        return new RuleWithoutModule("redis-rl.enabled is false");
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnBooleanProperty(name = "redis-rl.enabled", matchIfMissing = true)
    static class Enabled {
        /** Has the stock bean's name, which routes may refer to. */
        @Bean
        @ConditionalOnMissingBean(RedisRateLimiter.class)
        ModuleRateLimiter redisRateLimiter(EdgeLimiter limiter) {
            return new ModuleRateLimiter(limiter);
        }

        @Bean
        @ConditionalOnMissingBean(ModuleRateLimiter.class)
        RuleWithoutModule ruleBesideOwnLimiter() {
            String cause = "the application defines its own RedisRateLimiter bean";
            LogFactory.getLog(ModuleRateLimiter.class)
                    .warn("Routes use the gateway's Lua script, because " + cause + ". Remove it to use redis-rl.");
            return new RuleWithoutModule(cause);
        }

        @Bean
        Passages rateLimitPassages() {
            return new Passages();
        }

        @Bean
        static LimiterFilterFactory.Installer rateLimitFilterInstaller() {
            return new LimiterFilterFactory.Installer();
        }
    }
}
