package redisrl.spring.annotation;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.ProxyMethodInvocation;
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
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;
import redisrl.spring.limiter.EdgeLimiter;

/** Checks {@link RateLimit} annotations at start-up and puts a proxy in front of their methods. */
@SuppressWarnings("serial")
public final class RateLimitPostProcessor extends AbstractBeanFactoryAwareAdvisingPostProcessor
        implements SmartInitializingSingleton {
    private static final WebStack NO_WEB = new WebStack() { };

    private final ConfigurableBeanFactory beans;
    private final Supplier<EdgeLimiter> limiter;
    private final Supplier<WebStack> stack;
    private final Map<MethodClassKey, MethodLimits> limits = new ConcurrentHashMap<>();

    public RateLimitPostProcessor(ConfigurableBeanFactory beans) {
        this.beans = beans;
        // Looked up late: a bean that a post-processor needs at once misses post-processing itself.
        limiter = SingletonSupplier.of(() -> beans.getBean(EdgeLimiter.class));
        stack = SingletonSupplier.of(
                () -> beans.getBeanProvider(WebStack.class).getIfAvailable(() -> NO_WEB));
        advisor = new DefaultPointcutAdvisor(new StaticMethodMatcherPointcut() {
            @Override
            public boolean matches(Method method, Class<?> type) {
                return isLimited(AopUtils.getMostSpecificMethod(method, ownerOf(method, type)));
            }
        }, (MethodInterceptor) this::intercept);
        setProxyTargetClass(true);
        // A denied or waiting call should not hold a transaction.
        setBeforeExistingAdvisors(true);
        // @Async comes later, and so goes in front: its method is limited on the thread that runs it.
        setOrder(LOWEST_PRECEDENCE - 1);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        List<Method> limited = limitedMethodsOf(bean);
        limited.forEach(method -> limitsOf(bean, method));
        return limited.isEmpty() ? bean : super.postProcessAfterInitialization(bean, beanName);
    }

    /** Only beans with limited methods come this far. */
    @Override
    protected boolean isEligible(Class<?> type) {
        return true;
    }

    @Override
    public void afterSingletonsInstantiated() {
        limiter.get().verify(limits.values().stream().flatMap(MethodLimits::limits).toList());
    }

    private Object intercept(MethodInvocation call) throws Throwable {
        return new LimitedCall((ProxyMethodInvocation) call, limitsOf(call.getThis(), call.getMethod()),
                limiter.get(), stack.get()).run();
    }

    private MethodLimits limitsOf(Object target, Method called) {
        Class<?> owner = ownerOf(called, target == null ? null : classOf(target));
        return limits.computeIfAbsent(new MethodClassKey(called, owner), unused -> {
            Method method = AopUtils.getMostSpecificMethod(called, owner);
            try {
                MethodLimits read = new MethodLimits(owner, method, beans);
                Assert.isTrue(!read.isController() || read.isReactive() || stack.get().mayBlock(), "on WebFlux the "
                        + "method must return a Mono or a Flux, so that it can wait for Redis without blocking");
                return read;
            } catch (IllegalArgumentException | ParseException e) {
                throw new IllegalStateException(
                        "Bad @RateLimit on " + ClassUtils.getQualifiedMethodName(method) + ": " + e.getMessage(), e);
            }
        });
    }

    private static Class<?> classOf(Object bean) {
        return ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean));
    }

    /** A bean that is made from an interface has no class of the application's, so the interface stands for it. */
    private static Class<?> ownerOf(Method method, Class<?> type) {
        return type == null || Proxy.isProxyClass(type) || !method.getDeclaringClass().isAssignableFrom(type)
                ? method.getDeclaringClass()
                : type;
    }

    private static List<Method> limitedMethodsOf(Object bean) {
        Stream<Class<?>> interfaces = Proxy.isProxyClass(bean.getClass())
                ? Stream.of(bean.getClass().getInterfaces())
                : Stream.empty();
        return Stream.concat(Stream.of(classOf(bean)), interfaces).filter(RateLimitPostProcessor::mayBeLimited)
                .flatMap(type -> MethodIntrospector.selectMethods(type,
                        (ReflectionUtils.MethodFilter) RateLimitPostProcessor::isLimited).stream())
                .toList();
    }

    private static boolean mayBeLimited(Class<?> type) {
        return AnnotationUtils.isCandidateClass(type, RateLimit.class) && !Proxy.isProxyClass(type)
                && !type.getName().startsWith("org.springframework.");
    }

    private static boolean isLimited(Method method) {
        return !MethodLimits.annotationsOn(method).isEmpty();
    }
}
