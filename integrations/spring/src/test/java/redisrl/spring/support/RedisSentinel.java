package redisrl.spring.support;

import java.util.List;

/** A primary, its replica and one Sentinel, each behind a password. */
public final class RedisSentinel implements AutoCloseable {
    private static final String SERVICE = "limits";
    private static final String DATA_PASSWORD = "data";
    private static final String SENTINEL_PASSWORD = "watch";

    private final RedisServer primary = startDataNode();
    private final RedisServer replica = startDataNode();
    private final RedisServer sentinel;

    public RedisSentinel() {
        replica.admin().replicaof(RedisServer.HOST, primary.port());
        Patience.until(() -> "up".equals(replica.info("master_link_status")));
        sentinel = RedisServer.sentinel("requirepass " + SENTINEL_PASSWORD,
                "sentinel monitor %s %s %d 1".formatted(SERVICE, RedisServer.HOST, primary.port()),
                "sentinel auth-pass %s %s".formatted(SERVICE, DATA_PASSWORD),
                "sentinel down-after-milliseconds " + SERVICE + " 2000",
                "sentinel failover-timeout " + SERVICE + " 3000");
        sentinel.logInWith(SENTINEL_PASSWORD);
        // Sentinel waits two of these periods before it gives up on a primary that has become a replica.
        sentinel.call("SENTINEL", "DEBUG", "info-period", "500");
        Patience.until(() -> sentinel.call("SENTINEL", "REPLICAS", SERVICE).toString().contains("link-status, ok"));
    }

    public RedisServer primary() {
        return primary;
    }

    public RedisServer replica() {
        return replica;
    }

    public RedisServer sentinel() {
        return sentinel;
    }

    public void orderFailover() {
        sentinel.call("SENTINEL", "FAILOVER", SERVICE);
    }

    public boolean namesTheReplica() {
        return sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", SERVICE).contains(Integer.toString(replica.port()));
    }

    public List<String> settings() {
        return List.of("spring.data.redis.sentinel.master=" + SERVICE,
                "spring.data.redis.sentinel.nodes=" + sentinel.address(),
                "spring.data.redis.sentinel.password=" + SENTINEL_PASSWORD,
                "spring.data.redis.password=" + DATA_PASSWORD);
    }

    @Override
    public void close() {
        List.of(sentinel, replica, primary).forEach(RedisServer::close);
    }

    private static RedisServer startDataNode() {
        RedisServer node = RedisServer.withModule("--requirepass", DATA_PASSWORD, "--masterauth", DATA_PASSWORD,
                "--repl-diskless-sync-delay", "0");
        node.logInWith(DATA_PASSWORD);
        return node;
    }
}
