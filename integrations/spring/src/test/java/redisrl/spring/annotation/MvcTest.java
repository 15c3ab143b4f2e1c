package redisrl.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.security.Principal;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import redisrl.spring.support.App;
import redisrl.spring.support.Patience;
import redisrl.spring.support.RedisServer;
import redisrl.spring.support.Reply;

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

        @GetMapping("/queue")
        @RateLimit(rule = "leaky 1000 1/h")
        void queue() {
        }

        @GetMapping("/open")
        void open() {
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

    @ParameterizedTest
    @CsvSource({"unrelated=setting, 50", "server.tomcat.threads.max=20, 5"})
    void aCrowdThatWaitsLeavesThreadsForOtherRequests(String setting, int seats) {
        try (RedisServer redis = RedisServer.withModule();
                App alone = new App(List.of(Blocking.class), redis.settings(), setting)) {
            List<CompletableFuture<Reply>> crowd = Stream.generate(() -> alone.getLater("/queue")).limit(300).toList();

            Patience.until(() -> crowd.stream().filter(CompletableFuture::isDone).count() == 300 - seats);
            assertThat(alone.get("/open").status()).isEqualTo(200);
            assertThat(crowd.stream().filter(CompletableFuture::isDone).map(reply -> reply.join().status()))
                    .containsOnlyOnce(200).containsOnly(200, 429);
            long booked = redis.limiterCalls();
            assertThat(alone.get("/queue").retryAfter()).isOne();
            assertThat(redis.limiterCalls()).as("a call that cannot wait books no turn").isEqualTo(booked);
        }
    }

    @Test
    void mistakesStopTheStartAndAreNamed() {
        assertStopsTheStart(Mistakes.UnknownRule.class, "unknown rule 'nonesuch'");
        assertStopsTheStart(Mistakes.UnsetProperty.class, "limits.unset");
        assertStopsTheStart(Mistakes.MisspeltArgument.class, "key uses #usr, but the method's parameters are [user]");
        assertStopsTheStart(Mistakes.UnquotedConstant.class, "write 'global' for a constant");
        assertStopsTheStart(Mistakes.PrivateMethod.class, "must not be private");
        assertStopsTheStart(Mistakes.UnfitFallback.class, "another method 'instead' with the same parameters");
        assertStopsTheStart(Mistakes.RepeatedWithBatch.class, "cannot be used on a repeated annotation");
    }
}
