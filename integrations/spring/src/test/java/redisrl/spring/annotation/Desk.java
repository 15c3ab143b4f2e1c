package redisrl.spring.annotation;

import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import reactor.core.publisher.Mono;

/** Controllers that have a say in how a denial is answered. */
@RestController
class Desk {
    private static final String ONCE = "fixed 1 1h";

    private final Texts texts;

    static class Texts {
        @RateLimit(rule = ONCE, key = "user")
        Mono<String> send() {
            return Mono.just("sent");
        }
    }

    @RestController
    static class Kiosk {
        @GetMapping("/kiosk")
        @RateLimit(rule = ONCE)
        Mono<String> buy() {
            return Mono.just("ok");
        }
    }

    @Order(0)
    @RestControllerAdvice(assignableTypes = Kiosk.class)
    static class KioskAdvice {
        @ExceptionHandler
        ResponseEntity<String> handle(RateLimitExceededException denial) {
            return ResponseEntity.status(HttpStatus.SERVICE_UNAVAILABLE).body("come back later");
        }
    }

    Desk(Texts texts) {
        this.texts = texts;
    }

    @GetMapping("/text")
    Mono<String> text() {
        return texts.send();
    }

    @GetMapping("/price/{item}")
    @RateLimit(rule = ONCE, fallback = "cached")
    Mono<String> price(@PathVariable int item) {
        return Mono.just("fresh " + item);
    }

    @ExceptionHandler
    ResponseEntity<String> catchAll(RuntimeException error) {
        return ResponseEntity.internalServerError().build();
    }

    private Mono<String> cached(int item) {
        return Mono.just("cached " + item);
    }
}
