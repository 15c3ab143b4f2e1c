package redisrl.spring;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import redisrl.spring.annotation.RateLimitPostProcessor;
import redisrl.spring.annotation.ReactiveDenials;
import redisrl.spring.annotation.ReactiveStack;
import redisrl.spring.annotation.ServletStack;
import redisrl.spring.health.HealthIndicatorFactory;
import redisrl.spring.limiter.EdgeLimiter;
import redisrl.spring.limiter.LimiterProperties;

/** Sets up the edge tier, the annotation and the health indicator. */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "redis-rl.enabled", matchIfMissing = true)
@EnableConfigurationProperties(LimiterProperties.class)
public class RedisRlAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    EdgeLimiter edgeLimiter(LettuceConnectionFactory factory, LimiterProperties properties,
            ObjectProvider<MeterRegistry> registry, Environment environment) {
        return new EdgeLimiter(factory, properties, registry.getIfUnique(SimpleMeterRegistry::new), environment);
    }

    @Bean
    static RateLimitPostProcessor rateLimitPostProcessor(ConfigurableListableBeanFactory beans) {
        return new RateLimitPostProcessor(beans);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnBooleanProperty(name = "management.health.redis-rl.enabled", matchIfMissing = true)
    static class Health {
        @Bean("redisRlHealthIndicator")
        @ConditionalOnClass(name = HealthIndicatorFactory.BOOT_4 + ".HealthIndicator")
        static HealthIndicatorFactory onBoot4(ObjectProvider<EdgeLimiter> limiter) {
            return new HealthIndicatorFactory(limiter::getObject, HealthIndicatorFactory.BOOT_4);
        }

        @Bean("redisRlHealthIndicator")
        @ConditionalOnClass(name = HealthIndicatorFactory.BOOT_3 + ".HealthIndicator")
        static HealthIndicatorFactory onBoot3(ObjectProvider<EdgeLimiter> limiter) {
            return new HealthIndicatorFactory(limiter::getObject, HealthIndicatorFactory.BOOT_3);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
    static class Servlet {
        @Bean
        ServletStack rateLimitServletStack(ApplicationContext context) {
            return new ServletStack(context);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class Reactive {
        @Bean
        ReactiveStack rateLimitReactiveStack() {
            return new ReactiveStack();
        }

        @Bean
        ReactiveDenials rateLimitReactiveDenials(ApplicationContext context) {
            return new ReactiveDenials(context);
        }
    }
}
