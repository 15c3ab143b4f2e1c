package redisrl.spring.gateway;

import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.factory.RequestRateLimiterGatewayFilterFactory;

/** Makes {@code RequestRateLimiter} filters that each keep their own settings. */
public final class LimiterFilterFactory extends RequestRateLimiterGatewayFilterFactory {
    /** The gateway defines its factory whether or not there is another, so that bean is swapped. */
    public static final class Installer implements BeanPostProcessor {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            return bean.getClass() == RequestRateLimiterGatewayFilterFactory.class
                    ? new LimiterFilterFactory((RequestRateLimiterGatewayFilterFactory) bean)
                    : bean;
        }
    }

    private LimiterFilterFactory(RequestRateLimiterGatewayFilterFactory stock) {
        super(stock.getDefaultRateLimiter(), stock.getDefaultKeyResolver());
        BeanUtils.copyProperties(stock, this);
    }

    @Override
    public String name() {
        return "RequestRateLimiter";
    }

    /** The gateway calls this just after it has given the filter's arguments to the limiter. */
    @Override
    public GatewayFilter apply(Config config) {
        GatewayFilter stock = super.apply(config);
        Object chosen = config.getRateLimiter() == null ? getDefaultRateLimiter() : config.getRateLimiter();
        return chosen instanceof ModuleRateLimiter limiter
                ? new LimiterFilter(stock, limiter.claimSettings(config.getRouteId()))
                : stock;
    }
}
