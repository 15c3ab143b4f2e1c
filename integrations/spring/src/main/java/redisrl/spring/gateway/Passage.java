package redisrl.spring.gateway;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.ErrorResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import redisrl.spring.limiter.Claim;
import redisrl.spring.limiter.Decision;
import redisrl.spring.limiter.EdgeLimiter;
import redisrl.spring.limiter.Permit;

/** One request's way through the limiter filters of its route, and the permits that it holds meanwhile. */
final class Passage {
    private final ServerWebExchange exchange;
    private final List<LimiterFilter> filters = new ArrayList<>(2);
    private final Map<String, Permit> held = new ConcurrentHashMap<>(2);
    private LimiterFilter current;
    private Map<String, String> headers = Map.of();
    private long remaining = Long.MAX_VALUE;

    Passage(ServerWebExchange exchange) {
        this.exchange = exchange;
    }

    /** A Retry filter can bring a request to the same filter again. */
    void enter(LimiterFilter filter) {
        if (!filters.contains(filter)) {
            filters.add(filter);
        }
        current = filter;
    }

    /** Null if the filter is one that the application made. */
    LimiterFilter filter() {
        return current;
    }

    /** Which of the route's limiter filters this is, from 0. */
    int index() {
        return Math.max(0, filters.indexOf(current));
    }

    Mono<Decision> begin(EdgeLimiter limiter, Claim claim) {
        String name = claim.limit().name();
        // A request comes by again only when it is retried.
        Optional.ofNullable(held.remove(name)).ifPresent(earlier -> earlier.end(Permit.Ending.FAILED));
        return limiter.begin(List.of(claim)).map(permit -> {
            if (!permit.decision().allowed()) {
                end(Permit.Ending.UNUSED);
            } else if (permit.needsEnding()) {
                held.put(name, permit);
            }
            return permit.decision();
        });
    }

    /** Once the response has begun, its status stands, since either side may have broken it off. */
    void finish(Throwable error, boolean cancelled) {
        if (held.isEmpty()) {
            return;
        }
        boolean answered = exchange.getResponse().isCommitted() || error == null && !cancelled;
        if (answered) {
            end(endingOf(exchange.getResponse().getStatusCode()));
        } else if (cancelled) {
            end(Permit.Ending.CANCELLED);
        } else {
            end(error instanceof ErrorResponse response ? endingOf(response.getStatusCode()) : Permit.Ending.FAILED);
        }
    }

    /** The gateway adds what this returns. The response keeps one set: that of the denial, or with the least left. */
    Map<String, String> headersToAdd(Decision decision, Map<String, String> own) {
        if (decision.allowed() && (decision.remaining() >= remaining || own.isEmpty())) {
            return Map.of();
        }
        // No one call of remove links with both Spring 6 and 7.
        headers.keySet().forEach(name -> exchange.getResponse().getHeaders().put(name, new ArrayList<>()));
        headers = own;
        remaining = decision.remaining() == Decision.UNKNOWN ? Long.MAX_VALUE : decision.remaining();
        return own;
    }

    private void end(Permit.Ending ending) {
        held.values().forEach(permit -> permit.end(ending));
    }

    private static Permit.Ending endingOf(HttpStatusCode status) {
        return status != null && status.is5xxServerError() ? Permit.Ending.FAILED : Permit.Ending.OK;
    }
}
