package redisrl.spring.annotation;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.reactivestreams.Publisher;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.stereotype.Controller;
import org.springframework.util.Assert;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import redisrl.spring.limiter.Claim;
import redisrl.spring.limiter.Decision;
import redisrl.spring.limiter.Limit;

/** The checked and parsed {@link RateLimit} annotations of one method. */
final class MethodLimits {
    private final List<Part> parts = new ArrayList<>();
    private final Class<?> returnType;
    private final boolean controller;
    private final FallbackMethod fallback;
    private final Endings endings;

    private record Part(Limit limit, KeyExpression key, String slotGroup) {
    }

    MethodLimits(Class<?> owner, Method method, ConfigurableBeanFactory beans) {
        int modifiers = method.getModifiers();
        Assert.isTrue(!Modifier.isPrivate(modifiers) && !Modifier.isFinal(modifiers) && !Modifier.isStatic(modifiers),
                "the method must not be private, final or static");
        List<RateLimit> annotations = annotationsOn(method);
        returnType = method.getReturnType();
        controller = AnnotatedElementUtils.hasAnnotation(owner, Controller.class);
        fallback = fallbackOf(owner, method, annotations);
        endings = new Endings(annotations.stream().flatMap(each -> Arrays.stream(each.ignore())).toList());
        String methodName = nameOf(owner, method);
        boolean oneKey = annotations.stream().map(RateLimit::key).distinct().count() == 1;
        for (RateLimit annotation : annotations) {
            boolean shared = !annotation.name().isEmpty();
            Limit limit = new Limit(shared ? "name." + annotation.name() : methodName + "." + parts.size(),
                    beans.resolveEmbeddedValue(annotation.rule()),
                    annotation.cost(), annotation.batch(), annotation.shards(), annotation.onOutage(),
                    owner.getSimpleName() + "." + method.getName());
            Assert.isTrue(!limit.rule().contains("${"), () -> "no property is set for " + limit.rule());
            Assert.isTrue(annotations.size() == 1 || limit.combinable(),
                    "batch and shards cannot be used on a repeated annotation");
            Assert.isTrue(parts.stream().noneMatch(part -> part.limit().name().equals(limit.name())),
                    "each annotation needs a name of its own");
            // A shared limit must have the same Redis key from every method, so it cannot move to this one's slot.
            String slotGroup = oneKey || shared ? "" : methodName;
            KeyExpression key = new KeyExpression(annotation.key(), method, new BeanFactoryResolver(beans));
            parts.add(new Part(limit, key, slotGroup));
        }
    }

    static List<RateLimit> annotationsOn(Method method) {
        return List.copyOf(AnnotatedElementUtils.findMergedRepeatableAnnotations(method, RateLimit.class));
    }

    Stream<Limit> limits() {
        return parts.stream().map(Part::limit);
    }

    List<Claim> claims(Caller caller, Object[] arguments) {
        return parts.stream()
                .map(part -> new Claim(part.limit(), part.key().evaluate(caller, arguments), part.slotGroup()))
                .toList();
    }

    RateLimitExceededException denial(Decision decision) {
        return new RateLimitExceededException(decision, parts.get(decision.position()).limit().rule());
    }

    /** Null if the method names none. */
    FallbackMethod fallback() {
        return fallback;
    }

    Endings endings() {
        return endings;
    }

    boolean isController() {
        return controller;
    }

    boolean isReactive() {
        return returnType == Mono.class || returnType == Flux.class || returnType == Publisher.class;
    }

    boolean isFuture() {
        return returnType == CompletableFuture.class || returnType == CompletionStage.class;
    }

    private static FallbackMethod fallbackOf(Class<?> owner, Method method, List<RateLimit> annotations) {
        List<String> names = annotations.stream().map(RateLimit::fallback).filter(name -> !name.isEmpty()).distinct()
                .toList();
        Assert.isTrue(names.size() <= 1, () -> "a method has one fallback, not " + names);
        return names.isEmpty() ? null : FallbackMethod.find(owner, method, names.get(0));
    }

    private static String nameOf(Class<?> owner, Method method) {
        return "method." + owner.getName() + "." + method.getName() + Arrays.stream(method.getParameterTypes())
                .map(type -> "-" + type.getSimpleName())
                .collect(Collectors.joining());
    }
}
