package redisrl.spring.annotation;

import java.util.function.UnaryOperator;

/**
 * The root object of a key expression, the same on Spring MVC and WebFlux. Outside a request all is null.
 *
 * @param ip the client's address, as the server sees it
 * @param user the authenticated principal's name, or null
 * @param headers looks up a request header
 */
public record Caller(String ip, String user, UnaryOperator<String> headers) {
    /** The header's first value, or null. */
    public String header(String name) {
        return headers.apply(name);
    }
}
