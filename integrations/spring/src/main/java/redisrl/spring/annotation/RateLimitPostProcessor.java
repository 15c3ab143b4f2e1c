package redisrl.spring.annotation;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.autoproxy.AbstractBeanFactoryAwareAdvisingPostProcessor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.core.MethodClassKey;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.expression.ParseException;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;
import redisrl.spring.limiter.EdgeLimiter;

/** Checks {@link RateLimit} annotations at start-up and puts a proxy in front of their methods. */
@SuppressWarnings("serial")
public final class RateLimitPostProcessor extends AbstractBeanFactoryAwareAdvisingPostProcessor
        implements SmartInitializingSingleton {
    private final ConfigurableBeanFactory beans;
    private final Supplier<EdgeLimiter> limiter;
    private final Supplier<WebStack> stack;
    private final Map<MethodClassKey, MethodLimits> limits = new ConcurrentHashMap<>();

    public RateLimitPostProcessor(ConfigurableBeanFactory beans) {
        this.beans = beans;
        // Looked up late: a bean that a post-processor needs at once misses post-processing itself.
        limiter = SingletonSupplier.of(() -> beans.getBean(EdgeLimiter.class));
        stack = SingletonSupplier.of(() -> beans.getBean(WebStack.class));
        advisor = new DefaultPointcutAdvisor(new StaticMethodMatcherPointcut() {
            @Override
            public boolean matches(Method method, Class<?> type) {
                return mayBeLimited(type) && isLimited(AopUtils.getMostSpecificMethod(method, type));
            }
        }, (MethodInterceptor) this::intercept);
        setProxyTargetClass(true);
        // A denied or waiting call should not hold a transaction.
        setBeforeExistingAdvisors(true);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        Class<?> type = classOf(bean);
        if (mayBeLimited(type)) {
            MethodIntrospector.selectMethods(type, (ReflectionUtils.MethodFilter) RateLimitPostProcessor::isLimited)
                    .forEach(method -> limitsOf(type, method));
        }
        return super.postProcessAfterInitialization(bean, beanName);
    }

    @Override
    public void afterSingletonsInstantiated() {
        limiter.get().verify(limits.values().stream().flatMap(MethodLimits::limits).toList());
    }

    private Object intercept(MethodInvocation call) throws Throwable {
        MethodLimits method = limitsOf(classOf(call.getThis()), call.getMethod());
        return stack.get().guard(call, caller -> limiter.get().acquire(method.claims(caller, call.getArguments())));
    }

    private MethodLimits limitsOf(Class<?> type, Method called) {
        return limits.computeIfAbsent(new MethodClassKey(called, type), unused -> {
            Method method = AopUtils.getMostSpecificMethod(called, type);
            try {
                stack.get().checkSupported(method);
                return new MethodLimits(type, method, beans);
            } catch (IllegalArgumentException | ParseException e) {
                throw new IllegalStateException(
                        "Bad @RateLimit on " + ClassUtils.getQualifiedMethodName(method) + ": " + e.getMessage(), e);
            }
        });
    }

    private static Class<?> classOf(Object bean) {
        return ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean));
    }

    private static boolean mayBeLimited(Class<?> type) {
        return AnnotationUtils.isCandidateClass(type, RateLimit.class)
                && !type.getName().startsWith("org.springframework.");
    }

    private static boolean isLimited(Method method) {
        return !MethodLimits.annotationsOn(method).isEmpty();
    }
}
