package redisrl.spring.annotation;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.ApplicationContext;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;

/** Knows where the application handles denials on purpose. A catch-all does not count: it would make them 500s. */
final class DenialHandlers {
    private final ApplicationContext context;
    private final Map<Class<?>, Boolean> byController = new ConcurrentHashMap<>();

    DenialHandlers(ApplicationContext context) {
        this.context = context;
    }

    boolean existFor(Object handler) {
        return handler instanceof HandlerMethod method
                && byController.computeIfAbsent(method.getBeanType(), this::find);
    }

    private boolean find(Class<?> controller) {
        return namesDenials(controller) || ControllerAdviceBean.findAnnotatedBeans(context).stream()
                .anyMatch(advice -> advice.isApplicableToBeanType(controller) && namesDenials(advice.getBeanType()));
    }

    private static boolean namesDenials(Class<?> type) {
        ExceptionHandlerMethodResolver handlers = new ExceptionHandlerMethodResolver(type);
        return !Objects.equals(handlers.resolveMethodByExceptionType(RateLimitExceededException.class),
                handlers.resolveMethodByExceptionType(RuntimeException.class));
    }
}
