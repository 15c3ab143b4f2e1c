package redisrl.spring.annotation;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.stream.Stream;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The method that answers in place of a denied one. */
record FallbackMethod(Method method) {
    static FallbackMethod find(Class<?> owner, Method limited, String name) {
        Class<?>[] same = limited.getParameterTypes();
        Class<?>[] withDenial = Arrays.copyOf(same, same.length + 1);
        withDenial[same.length] = RateLimitExceededException.class;
        Method found = Stream.of(withDenial, same).map(types -> ReflectionUtils.findMethod(owner, name, types))
                .filter(candidate -> candidate != null && !candidate.equals(limited)).findFirst().orElse(null);
        Assert.notNull(found, () -> "the fallback must be another method '" + name
                + "' with the same parameters, and optionally a RateLimitExceededException after them");
        Assert.isTrue(ClassUtils.isAssignable(limited.getReturnType(), found.getReturnType()),
                () -> "the fallback '" + name + "' must return " + limited.getReturnType().getSimpleName());
        return new FallbackMethod(found);
    }

    Object answer(ProxyMethodInvocation call, RateLimitExceededException denial) throws Throwable {
        Object[] arguments = Arrays.copyOf(call.getArguments(), method.getParameterCount());
        if (arguments.length > call.getArguments().length) {
            arguments[arguments.length - 1] = denial;
        }
        // A client made from an interface has its default methods only on the proxy.
        Object bean = method.getDeclaringClass().isInstance(call.getThis()) ? call.getThis() : call.getProxy();
        return AopUtils.invokeJoinpointUsingReflection(bean, method, arguments);
    }
}
