package redisrl.spring.gateway;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.web.server.ServerWebExchange;
import redisrl.spring.limiter.Decision;

/** One request's way through the limiter filters of its route. */
final class Passage {
    private final ServerWebExchange exchange;
    private final List<LimiterFilter> filters = new ArrayList<>(2);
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

    /** Tells the route's filters apart in keys, from the second on. */
    String suffix() {
        int index = filters.indexOf(current);
        return index < 1 ? "" : "." + (index + 1);
    }

    /** The gateway adds what this returns. The response keeps one set: that of the denial, or with the least left. */
    Map<String, String> headersToAdd(Decision decision, Map<String, String> own) {
        if (decision.allowed() && (decision.remaining() >= remaining || own.isEmpty())) {
            return Map.of();
        }
        headers.keySet().forEach(name -> exchange.getResponse().getHeaders().remove(name));
        headers = own;
        remaining = decision.remaining() == Decision.UNKNOWN ? Long.MAX_VALUE : decision.remaining();
        return own;
    }
}
