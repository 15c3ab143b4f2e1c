package redisrl.spring.health;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.expression.Expression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import redisrl.spring.limiter.EdgeLimiter;
import redisrl.spring.limiter.LimiterHealth;

/** Makes Actuator's health indicator. Boot 4 moved that interface, so one jar can only name it at run time. */
public final class HealthIndicatorFactory implements FactoryBean<Object> {
    /** Where Boot 4 has the interface. */
    public static final String BOOT_4 = "org.springframework.boot.health.contributor";
    /** Where Boot 3 has it. */
    public static final String BOOT_3 = "org.springframework.boot.actuate.health";

    private final Supplier<EdgeLimiter> limiter;
    private final Class<?> indicator;
    private final Expression toHealth;

    /** Spring makes a factory early to learn its type, so the limiter is looked up late. */
    public HealthIndicatorFactory(Supplier<EdgeLimiter> limiter, String healthPackage) {
        this.limiter = limiter;
        indicator = ClassUtils.resolveClassName(healthPackage + ".HealthIndicator", null);
        toHealth = new SpelExpressionParser()
                .parseExpression("T(" + healthPackage + ".Health).status(#status).withDetails(#details).build()");
    }

    @Override
    public Class<?> getObjectType() {
        return indicator;
    }

    @Override
    public Object getObject() {
        return Proxy.newProxyInstance(indicator.getClassLoader(), new Class<?>[] {indicator}, this::answer);
    }

    private Object answer(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        if (ReflectionUtils.isEqualsMethod(method)) {
            return proxy == arguments[0];
        }
        return ReflectionUtils.isObjectMethod(method) ? method.invoke(this, arguments) : health();
    }

    private Object health() {
        LimiterHealth health = limiter.get().health().block();
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("fallback", health.state() == LimiterHealth.State.DEGRADED);
        details.put("instances", health.instances());
        if (health.reason() != null) {
            details.put("reason", health.reason());
        }
        if (!health.unknownRules().isEmpty()) {
            details.put("unknownRules", health.unknownRules());
        }
        StandardEvaluationContext context = new StandardEvaluationContext();
        context.setVariables(Map.of("status", health.state().name(), "details", details));
        return toHealth.getValue(context);
    }
}
