package redisrl.spring.gateway;

import org.junit.jupiter.api.AfterEach;
import redisrl.spring.support.RedisServer;

/** Gives each test a Redis and a backend of its own. */
abstract class RunningGatewayTest {
    final RedisServer redis = RedisServer.withModule("--rl.rules", "api = sliding 3 1h");
    final Gateway gateway = new Gateway();

    @AfterEach
    void stopAll() {
        gateway.close();
        redis.close();
    }
}
