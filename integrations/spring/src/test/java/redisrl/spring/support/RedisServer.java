package redisrl.spring.support;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.util.FileSystemUtils;

/** A throwaway Redis process on loopback. REDIS_SERVER names the program and RL_MODULE the module. */
public final class RedisServer implements AutoCloseable {
    public static final String HOST = "127.0.0.1";
    private static final String CONFIGURATION = "redis.conf";
    private static final String NO_SNAPSHOTS = "save \"\"";
    private static final Pattern READY = Pattern.compile("Ready to accept connections|Sentinel ID is");
    private static final int CLUSTER_BUS_OFFSET = 10_000;
    private static final RedisClient CLIENT = RedisClient.create();

    private final int port = freePort();
    private final List<String> options;
    private final Path directory;
    private Process process;
    private String password;
    private StatefulRedisConnection<String, String> admin;

    private RedisServer(List<String> options, String... configuration) {
        this.options = options;
        try {
            directory = Files.createTempDirectory("redis-rl-spring");
            Files.write(directory.resolve(CONFIGURATION), List.of(configuration));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(this::kill));
        start();
    }

    public static RedisServer withModule(String... options) {
        String module = System.getenv().getOrDefault("RL_MODULE", "../../target/release/libredis_rl.so");
        List<String> all = new ArrayList<>(List.of("--loadmodule", Path.of(module).toAbsolutePath().toString()));
        all.addAll(List.of(options));
        return new RedisServer(all, NO_SNAPSHOTS);
    }

    public static RedisServer withoutModule() {
        return new RedisServer(List.of(), NO_SNAPSHOTS);
    }

    public static RedisServer sentinel(String... configuration) {
        return new RedisServer(List.of("--sentinel"), configuration);
    }

    /** Makes {@link #admin} log in. */
    public void logInWith(String secret) {
        password = secret;
    }

    public String address() {
        return HOST + ":" + port;
    }

    public int port() {
        return port;
    }

    /** The Spring Boot settings that point at this server. */
    public List<String> settings() {
        return List.of("spring.data.redis.host=" + HOST, "spring.data.redis.port=" + port);
    }

    public RedisCommands<String, String> admin() {
        if (admin == null) {
            RedisURI.Builder uri = RedisURI.Builder.redis(HOST, port);
            admin = CLIENT.connect((password == null ? uri : uri.withPassword(password.toCharArray())).build());
        }
        return admin.sync();
    }

    /** Any command, with its reply as a list. */
    public List<Object> call(String command, String... arguments) {
        ProtocolKeyword name = new ProtocolKeyword() {
            @Override
            public byte[] getBytes() {
                return command.getBytes(StandardCharsets.UTF_8);
            }

            @Override
            public String toString() {
                return command;
            }
        };
        return admin().dispatch(name, new NestedMultiOutput<>(StringCodec.UTF8),
                new CommandArgs<>(StringCodec.UTF8).addValues(arguments));
    }

    public void moveKeysTo(RedisServer target) {
        keys().forEach(key -> admin().migrate(HOST, target.port, key, 0, Patience.LIMIT.toMillis()));
    }

    public List<String> keys() {
        return admin().keys("*");
    }

    /** The text after {@code field:} in INFO, or null. */
    public String info(String field) {
        Matcher line = Pattern.compile("(?m)^" + Pattern.quote(field) + ":(.*)$").matcher(admin().info("everything"));
        return line.find() ? line.group(1) : null;
    }

    public long calls(String command) {
        String statistics = info("cmdstat_" + command);
        return statistics == null ? 0 : Long.parseLong(statistics.split("[=,]")[1]);
    }

    public long limiterCalls() {
        return calls("rl.take") + calls("rl.takeupto");
    }

    /** Leaves its sockets open but answers nothing, like a hung server. */
    public void freeze() {
        Programs.run("sh", "-c", "kill -STOP " + process.pid());
    }

    public void thaw() {
        Programs.run("sh", "-c", "kill -CONT " + process.pid());
    }

    public void start() {
        Path log = directory.resolve("log");
        List<String> command = new ArrayList<>(List.of(System.getenv().getOrDefault("REDIS_SERVER", "redis-server"),
                directory.resolve(CONFIGURATION).toString(),
                "--bind", HOST, "--port", Integer.toString(port), "--dir", directory.toString()));
        command.addAll(options);
        try {
            process = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
            Patience.until(() -> !process.isAlive() || READY.matcher(Files.readString(log)).find());
            if (!process.isAlive()) {
                throw new IllegalStateException("Redis did not start:\n" + Files.readString(log));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void stop() {
        if (admin != null) {
            admin.close();
            admin = null;
        }
        kill();
    }

    @Override
    public void close() {
        stop();
        removeDirectory();
    }

    public void removeDirectory() {
        FileSystemUtils.deleteRecursively(directory.toFile());
    }

    private void kill() {
        if (process != null) {
            process.destroyForcibly().onExit().join();
        }
    }

    /** Below the ephemeral range, so that no outgoing connection takes the port of a stopped server. */
    public static int freePort() {
        return ThreadLocalRandom.current().ints(100, 12_000, 22_000)
                .filter(port -> isFree(port) && isFree(port + CLUSTER_BUS_OFFSET))
                .findFirst().orElseThrow();
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getByName(HOST))) {
            return socket.isBound();
        } catch (IOException taken) {
            return false;
        }
    }
}
