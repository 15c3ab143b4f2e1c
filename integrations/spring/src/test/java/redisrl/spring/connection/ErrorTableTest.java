package redisrl.spring.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static redisrl.spring.support.Edge.claim;

import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.cluster.SlotHash;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import redisrl.spring.limiter.Claim;
import redisrl.spring.limiter.Decision;
import redisrl.spring.limiter.Limit;
import redisrl.spring.limiter.RateLimitConfigurationException;
import redisrl.spring.support.Edge;
import redisrl.spring.support.LossyProxy;
import redisrl.spring.support.Patience;
import redisrl.spring.support.RedisCluster;
import redisrl.spring.support.RedisServer;

/** Provokes each row of the table in docs/clients.md on a real server, and expects the kind that it gives. */
@ExtendWith(OutputCaptureExtension.class)
class ErrorTableTest {
    private static final Pattern ROW = Pattern.compile("(?m)^\\| `(.+?)` \\| (outage|retry|fault) \\|");
    private static final String RULE = "fixed 1000 1h";
    private static final String KEY = "rl:test:fixed:{key:alice}";
    /** Leaves a busy machine the time for a few tries. */
    private static final String TIMEOUT = "redis-rl.timeout=1500ms";

    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    private Claim[] claims = {claim(RULE, "alice")};
    private Edge edge;
    /** The server that gives the error. */
    private RedisServer redis;

    static Stream<Arguments> rows() throws IOException {
        String page = Files.readString(Path.of("../../docs/clients.md"));
        String section = page.split("(?m)^## Which errors are outages$")[1].split("(?m)^## ")[0];
        return ROW.matcher(section).results().map(row -> Arguments.of(row.group(1), row.group(2)));
    }

    @AfterEach
    void stopAll() throws Exception {
        for (AutoCloseable each : started) {
            each.close();
        }
    }

    @ParameterizedTest
    @MethodSource("rows")
    void anErrorIsTreatedAsItsRowSays(String error, String kind, CapturedOutput log) throws IOException {
        provocations().getOrDefault(error, () -> Assertions.fail("No test provokes " + error)).run();

        if (kind.equals("fault")) {
            assertThatThrownBy(() -> edge.decide(claims))
                    .isInstanceOf(RateLimitConfigurationException.class).hasMessageContaining(error);
            return;
        }
        assertThat(edge.isDecidedByRedis(claims)).isFalse();
        assertThat(edge.counted("outage_allowed")).isOne();
        // A full server closes the connection as it refuses it, and the client may see only that.
        if (error.matches("[A-Z]+")) {
            assertThat(log).containsPattern("Redis is unavailable.*: " + error);
            long sent = refusedTakes();
            assertThat(sent > 1).as("sent %d times", sent).isEqualTo(kind.equals("retry"));
        }
    }

    @Test
    void aRetriedCallIsDecidedOnceItsSlotHasMoved() {
        RedisCluster cluster = start(new RedisCluster());
        RedisServer target = splitASlot(cluster, Patience.NO_TIMEOUT);
        CompletableFuture<Decision> call = edge.acquire(claims).toFuture();
        Patience.until(() -> redis.info("errorstat_TRYAGAIN") != null);

        redis.moveKeysTo(target);
        cluster.finishMoving(SlotHash.getSlot(KEY), target);

        assertThat(call.join().remaining()).isEqualTo(998);
    }

    private long refusedTakes() {
        if (refuses("BUSY")) {
            redis.admin().scriptKill();
            Patience.until(() -> !refuses("BUSY"));
        }
        return Pattern.compile("(?:rejected|failed)_calls=(\\d+)").matcher(redis.info("cmdstat_rl.take")).results()
                .mapToLong(count -> Long.parseLong(count.group(1))).sum();
    }

    private interface Provocation {
        void run() throws IOException;
    }

    private Map<String, Provocation> provocations() {
        Map<String, Provocation> all = new HashMap<>();
        all.put("connection refused", () -> oneServer().stop());
        all.put("connection lost", this::loseAReply);
        all.put("timeout", () -> oneServer().freeze());
        all.put("OOM", () -> oneServer().admin().configSet("maxmemory", "1"));
        all.put("BUSY", this::runAnEndlessScript);
        all.put("NOREPLICAS", () -> oneServer().admin().configSet("min-replicas-to-write", "1"));
        all.put("MISCONF", this::failToSave);
        all.put("MASTERDOWN", this::loseThePrimary);
        all.put("CLUSTERDOWN", this::unassignTheSlot);
        all.put("ERR max number of clients", this::fillUpWithClients);
        all.put("LOADING", this::loadSlowly);
        all.put("TRYAGAIN", () -> splitASlot(start(new RedisCluster()), TIMEOUT));
        all.put("READONLY", () -> oneServer().admin().replicaof(RedisServer.HOST, start(frozenServer()).port()));
        all.put("NOAUTH", () -> connectLateTo(RedisServer.withModule("--requirepass", "right")));
        all.put("WRONGPASS", () -> connectLateTo(RedisServer.withModule("--requirepass", "right"),
                "spring.data.redis.password=wrong"));
        all.put("NOPERM", () -> oneServer().admin().aclSetuser("default", new AclSetuserArgs().resetKeys()));
        all.put("WRONGTYPE", () -> oneServer().admin().set(KEY, "something else"));
        all.put("CROSSSLOT", () -> {
            edge = start(new Edge(start(new RedisCluster()).settings()));
            claims = new Claim[] {claim(RULE, "alice"), claim(RULE, "bob")};
        });
        all.put("ERR unknown command", () -> connectLateTo(RedisServer.withoutModule()));
        all.put("ERR unknown rule", () -> {
            oneServer();
            claims = new Claim[] {claim("nonesuch", "alice")};
        });
        return all;
    }

    private RedisServer oneServer() {
        redis = start(RedisServer.withModule("--enable-debug-command", "local"));
        edge = start(new Edge(redis.settings(), TIMEOUT));
        return redis;
    }

    private static RedisServer frozenServer() {
        RedisServer server = RedisServer.withoutModule();
        server.freeze();
        return server;
    }

    private void connectLateTo(RedisServer server, String... settings) {
        redis = start(server);
        redis.stop();
        edge = start(new Edge(redis.settings(), settings));
        redis.start();
        // The failure to connect is remembered for 100 ms.
        Patience.pause(Duration.ofMillis(150));
    }

    private void fillUpWithClients() {
        connectLateTo(RedisServer.withModule("--maxclients", "1"));
        redis.admin().ping();
    }

    private void loseAReply() throws IOException {
        redis = start(RedisServer.withModule());
        LossyProxy proxy = start(new LossyProxy(redis));
        edge = start(new Edge(redis.settings(), "spring.data.redis.port=" + proxy.port()));
        proxy.loseNextReply(LossyProxy.Loss.CLOSED);
    }

    private void runAnEndlessScript() throws IOException {
        oneServer().admin().configSet("busy-reply-threshold", "1");
        sendUnanswered("EVAL \"while true do end\" 0");
        Patience.until(() -> refuses("BUSY"));
    }

    private void loadSlowly() throws IOException {
        oneServer().call("DEBUG", "POPULATE", "10000", "filler", "2000");
        redis.admin().configSet(Map.of("key-load-delay", "5000", "rdbcompression", "no",
                "loading-process-events-interval-bytes", "1024"));
        sendUnanswered("DEBUG RELOAD");
        Patience.until(() -> refuses("LOADING"));
    }

    private void failToSave() {
        oneServer().admin().configSet("save", "3600 1");
        redis.removeDirectory();
        redis.admin().bgsave();
        Patience.until(() -> "err".equals(redis.info("rdb_last_bgsave_status")));
    }

    private void loseThePrimary() {
        oneServer().admin().configSet(Map.of("replica-serve-stale-data", "no", "replica-read-only", "no"));
        redis.admin().replicaof(RedisServer.HOST, start(frozenServer()).port());
    }

    private void unassignTheSlot() {
        RedisCluster cluster = start(new RedisCluster());
        edge = start(new Edge(cluster.settings(), TIMEOUT));
        redis = cluster.ownerOf(SlotHash.getSlot(KEY));
        edge.decide(claims);
        redis.admin().clusterDelSlots(SlotHash.getSlot(KEY));
    }

    /** Of the call's two keys, only one is on the node that the slot is leaving. Returns the other node. */
    private RedisServer splitASlot(RedisCluster cluster, String timeout) {
        edge = start(new Edge(cluster.settings(), timeout));
        redis = cluster.ownerOf(SlotHash.getSlot(KEY));
        edge.decide(claims);
        claims = new Claim[] {claims[0], new Claim(new Limit("other", RULE, 1, 1, 1), "alice")};
        RedisServer target = cluster.nodes().stream().filter(node -> node != redis).findFirst().orElseThrow();
        cluster.startMoving(SlotHash.getSlot(KEY), target);
        return target;
    }

    private void sendUnanswered(String command) throws IOException {
        start(new Socket(RedisServer.HOST, redis.port())).getOutputStream()
                .write((command + "\r\n").getBytes(StandardCharsets.UTF_8));
    }

    private boolean refuses(String code) {
        try {
            redis.admin().dbsize();
            return false;
        } catch (RedisCommandExecutionException refusal) {
            return refusal.getMessage().startsWith(code);
        }
    }

    private <T extends AutoCloseable> T start(T resource) {
        started.push(resource);
        return resource;
    }
}
