package redisrl.spring.annotation;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.security.Principal;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import reactor.core.publisher.Mono;
import redisrl.spring.limiter.Decision;

/** Spring MVC. It resolves denials ahead of the application's exception handlers, lest a catch-all make them 500s. */
public final class ServletStack implements WebStack, HandlerExceptionResolver, Ordered {
    private static final class Denied extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Denied() {
            super("Rate limit exceeded", null, false, false);
        }
    }

    @Override
    public Object guard(MethodInvocation call, Function<Caller, Mono<Decision>> decide) throws Throwable {
        ServletRequestAttributes current = (ServletRequestAttributes) RequestContextHolder.currentRequestAttributes();
        HttpServletRequest request = current.getRequest();
        Principal principal = request.getUserPrincipal();
        String user = principal == null ? null : principal.getName();
        Decision decision = decide.apply(new Caller(request.getRemoteAddr(), user, request::getHeader)).block();
        decision.headers().forEach(current.getResponse()::setHeader);
        if (!decision.allowed()) {
            throw new Denied();
        }
        return call.proceed();
    }

    @Override
    public ModelAndView resolveException(HttpServletRequest request, HttpServletResponse response, Object handler,
            Exception error) {
        if (!(error instanceof Denied)) {
            return null;
        }
        response.setStatus(HttpStatus.TOO_MANY_REQUESTS.value());
        return new ModelAndView();
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
