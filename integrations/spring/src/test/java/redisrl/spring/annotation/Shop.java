package redisrl.spring.annotation;

import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import redisrl.spring.limiter.OnOutage;

/** A controller with the return types that both web stacks accept. */
@RestController
class Shop implements ShopApi {
    private static final String ONCE = "fixed 1 1h";
    private static final Mono<String> OK = Mono.just("ok");

    private final AtomicInteger basicCalls = new AtomicInteger();

    record Login(String name) {
    }

    @RestControllerAdvice
    static class CatchAll {
        @ExceptionHandler
        ResponseEntity<String> handle(Exception error) {
            return ResponseEntity.internalServerError().body(error.getMessage());
        }
    }

    int basicCalls() {
        return basicCalls.get();
    }

    @GetMapping("/basic")
    @RateLimit(rule = "fixed 2 1h")
    Mono<String> basic() {
        basicCalls.incrementAndGet();
        return OK;
    }

    @GetMapping("/failing")
    @RateLimit(rule = ONCE)
    Mono<String> failing() {
        throw new IllegalStateException("out of stock");
    }

    @GetMapping("/list")
    @RateLimit(rule = ONCE)
    Flux<Integer> list() {
        return Flux.just(1, 2);
    }

    @GetMapping("/created")
    @ResponseStatus(HttpStatus.CREATED)
    @RateLimit(rule = ONCE)
    Mono<Void> created() {
        return Mono.empty();
    }

    @GetMapping("/entity")
    @RateLimit(rule = ONCE)
    Mono<ResponseEntity<String>> entity() {
        return Mono.just(ResponseEntity.accepted().body("ok"));
    }

    @GetMapping("/property")
    @RateLimit(rule = "${limits.search}")
    Mono<String> property() {
        return OK;
    }

    @Override
    public Mono<String> inherited() {
        return OK;
    }

    @GetMapping("/items/{id}")
    @RateLimit(rule = ONCE, key = "#id")
    Mono<String> item(@PathVariable long id) {
        return OK;
    }

    @GetMapping("/me")
    @RateLimit(rule = ONCE, key = "user ?: ip")
    Mono<String> me() {
        return OK;
    }

    @GetMapping("/keyed")
    @RateLimit(rule = ONCE, key = "header('X-Api-Key')")
    Mono<String> keyed() {
        return OK;
    }

    @PostMapping("/login")
    @RateLimit(rule = "sliding 3 1h")
    @RateLimit(rule = ONCE, key = "#login.name")
    Mono<String> login(@RequestBody Login login) {
        return OK;
    }

    @GetMapping("/export")
    @RateLimit(name = "reports", rule = "fixed 5 1h", cost = 4)
    Mono<String> export() {
        return OK;
    }

    @GetMapping("/preview")
    @RateLimit(name = "reports", rule = "fixed 5 1h")
    Mono<String> preview() {
        return OK;
    }

    @GetMapping("/crossed")
    @RateLimit(name = "everyone", rule = ONCE, key = "'all'")
    @RateLimit(rule = ONCE)
    Mono<String> crossed() {
        return OK;
    }

    @GetMapping("/paced")
    @RateLimit(rule = "leaky 10 1/400ms")
    Mono<String> paced() {
        return OK;
    }

    @GetMapping("/hot")
    @RateLimit(rule = "fixed 1000 1h", key = "'all'", batch = 10, shards = 4)
    Mono<String> hot() {
        return OK;
    }

    @GetMapping("/tiers")
    @RateLimit(rule = "fixed 9 1h")
    @RateLimit(rule = ONCE)
    Mono<String> tiers() {
        return OK;
    }

    @GetMapping("/closed")
    @RateLimit(rule = ONCE, onOutage = OnOutage.DENY)
    Mono<String> closed() {
        return OK;
    }

    @GetMapping(path = "/events", produces = "text/event-stream")
    @RateLimit(rule = ONCE)
    Flux<String> events() {
        return Flux.just("a", "b");
    }
}
