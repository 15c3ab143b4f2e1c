package redisrl.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.security.Principal;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@Tag("mvc")
class MvcTest extends AnnotationContract {
    static class HeaderLogin {
        @Bean
        Filter login() {
            return (request, response, chain) -> chain.doFilter(
                    new HttpServletRequestWrapper((HttpServletRequest) request) {
                        @Override
                        public Principal getUserPrincipal() {
                            String name = getHeader("X-User");
                            return name == null ? null : () -> name;
                        }
                    }, response);
        }
    }

    @RestController
    static class Blocking {
        @GetMapping("/plain")
        @RateLimit(rule = "fixed 1 1h")
        String plain() {
            return "ok";
        }

        @GetMapping("/void")
        @RateLimit(rule = "fixed 1 1h")
        void nothing() {
        }
    }

    @Override
    List<Class<?>> stackBeans() {
        return List.of(HeaderLogin.class, Blocking.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/plain", "/void"})
    void blockingMethodsAreLimited(String path) {
        assertThat(app.get(path).limitHeaders()).containsEntry("remaining", "0");
        assertThat(app.get(path).status()).isEqualTo(429);
    }

    @Test
    void mistakesStopTheStartAndAreNamed() {
        assertStopsTheStart(Mistakes.UnknownRule.class, "unknown rule 'nonesuch'");
        assertStopsTheStart(Mistakes.UnsetProperty.class, "limits.unset");
        assertStopsTheStart(Mistakes.MisspeltArgument.class, "key uses #usr, but the method's parameters are [user]");
        assertStopsTheStart(Mistakes.UnquotedConstant.class, "write 'global' for a constant");
        assertStopsTheStart(Mistakes.PrivateMethod.class, "must not be private");
        assertStopsTheStart(Mistakes.RepeatedWithBatch.class, "cannot be used on a repeated annotation");
    }
}
