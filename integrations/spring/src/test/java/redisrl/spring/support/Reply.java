package redisrl.spring.support;

import java.net.http.HttpHeaders;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** An HTTP response. */
public record Reply(int status, HttpHeaders headers, String body) {
    private static final String PREFIX = "x-ratelimit-";

    /** The X-RateLimit-* headers, by the rest of their names in lower case. */
    public Map<String, String> limitHeaders() {
        return headers.map().keySet().stream()
                .map(name -> name.toLowerCase(Locale.ROOT))
                .filter(name -> name.startsWith(PREFIX))
                .collect(Collectors.toMap(name -> name.substring(PREFIX.length()),
                        name -> String.join(",", headers.allValues(name))));
    }

    /** Retry-After in seconds, or null. */
    public Long retryAfter() {
        return headers.firstValue("Retry-After").map(Long::valueOf).orElse(null);
    }
}
