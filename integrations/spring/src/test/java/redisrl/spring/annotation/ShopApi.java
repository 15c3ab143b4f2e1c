package redisrl.spring.annotation;

import org.springframework.web.bind.annotation.GetMapping;
import reactor.core.publisher.Mono;

/** Annotations on an interface, as API generators write them. */
interface ShopApi {
    @GetMapping("/inherited")
    @RateLimit(rule = "fixed 1 1h")
    Mono<String> inherited();
}
