package redisrl.spring.annotation;

import java.security.Principal;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

@Tag("webflux")
class WebFluxTest extends AnnotationContract {
    /** Unordered, like most filters that applications write. */
    static class HeaderLogin implements WebFilter {
        @Override
        public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
            Mono<Principal> user = Mono.justOrEmpty(exchange.getRequest().getHeaders().getFirst("X-User"))
                    .map(name -> () -> name);
            return chain.filter(exchange.mutate().principal(user).build());
        }
    }

    @RestController
    static class PlainResult {
        @RateLimit(rule = "fixed 1 1h")
        String handle() {
            return "ok";
        }
    }

    @Override
    List<Class<?>> stackBeans() {
        return List.of(HeaderLogin.class);
    }

    @Test
    void aMethodThatCouldOnlyWaitByBlockingStopsTheStart() {
        assertStopsTheStart(PlainResult.class, "must return a Mono or a Flux");
    }
}
