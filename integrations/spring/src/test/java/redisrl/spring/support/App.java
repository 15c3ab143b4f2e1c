package redisrl.spring.support;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.ReactorResourceFactory;

/** A running Spring Boot application on loopback, of whichever web stack is on the class path. */
public final class App implements AutoCloseable {
    static {
        System.setProperty("jdk.httpclient.allowRestrictedHeaders", "connection");
    }

    private static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final ConfigurableApplicationContext context;

    @EnableAutoConfiguration
    static class Defaults {
        @Bean
        MeterRegistry meters() {
            return new SimpleMeterRegistry();
        }

        /** Netty's global event loops would stop with the first application that closes. */
        @Bean
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
        ReactorResourceFactory ownEventLoops() {
            ReactorResourceFactory loops = new ReactorResourceFactory();
            loops.setUseGlobalResources(false);
            loops.setShutdownQuietPeriod(Duration.ZERO);
            return loops;
        }
    }

    /** Later settings win over earlier ones. */
    public App(List<Class<?>> beans, List<String> redisSettings, String... settings) {
        context = new SpringApplicationBuilder(beans.toArray(Class<?>[]::new)).sources(Defaults.class)
                .properties("server.address=" + RedisServer.HOST, "server.port=0", "server.shutdown=immediate",
                        "spring.main.banner-mode=off", "spring.data.redis.repositories.enabled=false",
                        "spring.data.redis.lettuce.shutdown-timeout=0", Patience.NO_TIMEOUT)
                .properties(Edge.aloneUnlessNamed(settings))
                .properties(redisSettings.toArray(String[]::new))
                .properties(settings)
                .run();
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public void publish(Object event) {
        context.publishEvent(event);
    }

    /** Tags are given as name, value, name, value. */
    public long counted(String... tags) {
        return Edge.counted(bean(MeterRegistry.class), tags);
    }

    public URI uri(String path) {
        return URI.create("http://" + RedisServer.HOST + ":"
                + context.getEnvironment().getProperty("local.server.port") + path);
    }

    /** Headers are given as name, value, name, value. */
    public Reply get(String path, String... headers) {
        return getLater(path, headers).join();
    }

    public CompletableFuture<Reply> getLater(String path, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(uri(path));
        return send(headers.length == 0 ? request : request.headers(headers));
    }

    /** Sends a request on a connection that the caller can hang up. */
    public Socket open(String path) throws IOException {
        Socket socket = new Socket(RedisServer.HOST, uri(path).getPort());
        socket.getOutputStream()
                .write(("GET " + path + " HTTP/1.1\r\nHost: test\r\n\r\n").getBytes(StandardCharsets.UTF_8));
        return socket;
    }

    public Reply postJson(String path, String json) {
        return send(HttpRequest.newBuilder(uri(path)).header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(json))).join();
    }

    public List<Integer> statuses(int requests, String path, String... headers) {
        return Stream.generate(() -> get(path, headers).status()).limit(requests).toList();
    }

    @Override
    public void close() {
        context.close();
    }

    private static CompletableFuture<Reply> send(HttpRequest.Builder request) {
        // Beside Boot 3.5, a request that closely follows an empty response on one connection can go unread.
        request.header("Connection", "close");
        return HTTP.sendAsync(request.timeout(Patience.LIMIT).build(), HttpResponse.BodyHandlers.ofString())
                .thenApply(response -> new Reply(response.statusCode(), response.headers(), response.body()));
    }
}
