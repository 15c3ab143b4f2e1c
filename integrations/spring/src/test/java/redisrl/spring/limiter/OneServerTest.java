package redisrl.spring.limiter;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import redisrl.spring.support.RedisServer;

/** Gives each test a Redis of its own, and closes the instances that it starts. */
abstract class OneServerTest {
    final RedisServer redis = RedisServer.withModule();
    private final List<Edge> edges = new ArrayList<>();

    Edge startEdge(String... settings) {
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
