package redisrl.spring.support;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** Gives each test a Redis of its own, and closes the instances that it starts. */
public abstract class OneServerTest {
    protected final RedisServer redis = RedisServer.withModule();
    private final List<Edge> edges = new ArrayList<>();

    protected Edge startEdge(String... settings) {
        Edge edge = new Edge(redis.settings(), settings);
        edges.add(edge);
        return edge;
    }

    @AfterEach
    void stopAll() {
        edges.forEach(Edge::close);
        redis.close();
    }
}
