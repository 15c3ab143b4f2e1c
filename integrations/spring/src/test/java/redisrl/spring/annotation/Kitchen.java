package redisrl.spring.annotation;

import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** A controller under the rules that need tickets. */
@RestController
class Kitchen {
    private final Sinks.One<String> meal = Sinks.one();

    void serve() {
        meal.tryEmitValue("served");
    }

    @GetMapping("/oven")
    @RateLimit(rule = "concurrent 1", key = "'all'")
    @RateLimit(rule = "fixed 2 1h")
    Mono<String> oven() {
        return meal.asMono();
    }

    @GetMapping("/supplier/{outcome}")
    @RateLimit(rule = "breaker 3 1m open 1h", key = "'all'", ignore = IllegalArgumentException.class)
    Mono<ResponseEntity<String>> supplier(@PathVariable String outcome) {
        return switch (outcome) {
            case "thrown" -> throw new IllegalStateException(outcome);
            case "signalled" -> Mono.error(new IllegalStateException(outcome));
            case "502" -> Mono.just(ResponseEntity.status(HttpStatus.BAD_GATEWAY).build());
            case "404" -> Mono.error(new ResponseStatusException(HttpStatus.NOT_FOUND));
            case "ignored" -> Mono.error(new NumberFormatException(outcome));
            default -> Mono.just(ResponseEntity.ok(outcome));
        };
    }
}
