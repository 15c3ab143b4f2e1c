package redisrl.spring.annotation;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.BeanResolver;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.Assert;

/** The SpEL expression that names a method's caller. */
final class KeyExpression {
    private static final ParameterNameDiscoverer PARAMETERS = new DefaultParameterNameDiscoverer();

    private final Method method;
    private final BeanResolver beans;
    private final SpelExpression expression;

    KeyExpression(String source, Method method, BeanResolver beans) {
        Assert.hasText(source, "key must be a SpEL expression, such as ip, #id or 'all'");
        this.method = method;
        this.beans = beans;
        expression = new SpelExpressionParser().parseRaw(source);
        checkFirstWord(expression.getAST());
        checkVariables(expression.getAST());
    }

    /** Callers without a key share one limit, so leaving out a header gains nothing. */
    String evaluate(Caller caller, Object[] arguments) {
        MethodBasedEvaluationContext context = new MethodBasedEvaluationContext(caller, method, arguments, PARAMETERS);
        context.setBeanResolver(beans);
        return Objects.requireNonNullElse(expression.getValue(context, String.class), "");
    }

    /** A constant without its quotes, or an argument without its #, would otherwise fail on every call. */
    private static void checkFirstWord(SpelNode root) {
        SpelNode first = root instanceof CompoundExpression ? root.getChild(0) : root;
        if (first instanceof PropertyOrFieldReference property) {
            String name = property.getName();
            Assert.isTrue(name.equals("ip") || name.equals("user"), () ->
                    "key starts with %1$s, which is not ip or user; write '%1$s' for a constant, #%1$s for an argument"
                            .formatted(name));
        }
    }

    /** SpEL reads a misspelt variable as null, which would put all callers under one key. */
    private void checkVariables(SpelNode node) {
        if (node instanceof VariableReference) {
            String name = node.toStringAST().substring(1);
            List<String> known = Arrays.asList(
                    Objects.requireNonNullElse(PARAMETERS.getParameterNames(method), new String[0]));
            boolean byPosition = name.matches("[ap]\\d{1,3}")
                    && Integer.parseInt(name.substring(1)) < method.getParameterCount();
            Assert.isTrue(known.contains(name) || byPosition || name.matches("root|this"),
                    () -> "key uses #" + name + ", but the method's parameters are " + known);
        }
        for (int child = 0; child < node.getChildCount(); child++) {
            checkVariables(node.getChild(child));
        }
    }
}
