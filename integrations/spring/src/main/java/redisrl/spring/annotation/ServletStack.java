package redisrl.spring.annotation;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.security.Principal;
import java.util.Optional;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/** Spring MVC. It sees denials ahead of the application's exception handlers. */
public final class ServletStack implements WebStack, HandlerExceptionResolver, Ordered {
    private final DenialHandlers handlers;

    public ServletStack(ApplicationContext context) {
        handlers = new DenialHandlers(context);
    }

    @Override
    public Optional<Request> onThisThread() {
        if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current)) {
            return Optional.empty();
        }
        HttpServletRequest request = current.getRequest();
        try {
            Principal principal = request.getUserPrincipal();
            String user = principal == null ? null : principal.getName();
            return Optional.of(new Request(new Caller(request.getRemoteAddr(), user, request::getHeader),
                    (name, value) -> current.getResponse().setHeader(name, value)));
        } catch (IllegalStateException recycled) {
            // A task that was handed the request has outlived it.
            return Optional.empty();
        }
    }

    @Override
    public ModelAndView resolveException(HttpServletRequest request, HttpServletResponse response, Object handler,
            Exception error) {
        RateLimitExceededException denial = RateLimitExceededException.in(error);
        if (denial == null || response.isCommitted()) {
            return null;
        }
        response.setStatus(HttpStatus.TOO_MANY_REQUESTS.value());
        denial.getDecision().headers().forEach(response::setHeader);
        if (handlers.existFor(handler)) {
            return null;
        }
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        return new ModelAndView((model, unused, out) -> out.getOutputStream().write(denial.toProblemJson()));
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
