package redisrl.spring.bench;

import static redisrl.spring.bench.RedisMeter.ANY_CALLER;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import redisrl.spring.support.RedisServer;

/** Prints the tables of docs/spring.md. */
public final class Bench {
    private static final int WARM_UP_SECONDS = 20;
    private static final int ROUND_SECONDS = 4;
    private static final int FLOOD_SECONDS = 10;
    private static final int BATCH = 100;

    private final RedisServer redis;
    private final RedisMeter meter;

    private Bench(RedisServer redis) {
        this.redis = redis;
        meter = new RedisMeter(redis);
    }

    public static void main(String[] arguments) {
        try (RedisServer redis = RedisServer.withModule();
                BenchGateway stock = new BenchGateway(redis, false);
                BenchGateway module = new BenchGateway(redis, true)) {
            print("Redis %s, JDK %d, %d cores%n", redis.info("redis_version"), Runtime.version().feature(),
                    Runtime.getRuntime().availableProcessors());
            stock.loadAdmitted("/spread", WARM_UP_SECONDS);
            module.loadAdmitted("/spread", WARM_UP_SECONDS);
            Bench bench = new Bench(redis);
            bench.cpuPerRequest(stock, module);
            bench.callsUnderAFlood(stock, module);
            bench.cpuWithBatches(module);
        }
    }

    private void cpuPerRequest(BenchGateway stock, BenchGateway module) {
        List<String> script = meter.capture("EVALSHA", () -> stock.app().get("/spread?" + ANY_CALLER));
        List<String> take = meter.capture("RL.TAKE", () -> module.app().get("/spread?" + ANY_CALLER));
        print("| Redis CPU per request | Stock Lua limiter | redis-rl | Times less |%n|---|---|---|---|");
        compare("Redis is the busy side",
                meter.cpuPerPipelinedCall(script, 200_000), meter.cpuPerPipelinedCall(take, 1_000_000));
        compare("The gateway is the busy side",
                meter.cpuPerUnit(() -> stock.loadAdmitted("/spread", ROUND_SECONDS)),
                meter.cpuPerUnit(() -> module.loadAdmitted("/spread", ROUND_SECONDS)));
    }

    private void callsUnderAFlood(BenchGateway stock, BenchGateway module) {
        print("%n| Flood on one key, %d s | Requests | Redis calls | Calls saved |%n|---|---|---|---|", FLOOD_SECONDS);
        flood("Stock Lua limiter", stock, "evalsha");
        flood("redis-rl", module, "rl.take", "rl.tally");
    }

    private void flood(String label, BenchGateway gateway, String... commands) {
        gateway.flood("/flood?warm-up", ROUND_SECONDS);
        redis.admin().configResetstat();
        long requests = gateway.flood("/flood?flooder", FLOOD_SECONDS);
        long calls = Stream.of(commands).mapToLong(redis::calls).sum();
        print("| %s | %,d | %,d | %.1f%% |", label, requests, calls, 100.0 * Math.max(0, requests - calls) / requests);
    }

    private void cpuWithBatches(BenchGateway module) {
        List<String> draw =
                meter.capture("RL.TAKEUPTO", () -> module.loadAdmitted("/batched?hot", ROUND_SECONDS));
        if (!draw.get(3).equals(Integer.toString(BATCH))) {
            throw new IllegalStateException("The load was too light to fill a batch: " + draw);
        }
        module.loadAdmitted("/incr", ROUND_SECONDS);
        print("%n| Redis CPU per decision | `INCR` | Batches of %d | Times less |%n|---|---|---|---|", BATCH);
        compare("Redis is the busy side", meter.cpuPerPipelinedCall(List.of("INCR", "hot"), 2_000_000),
                meter.cpuPerPipelinedCall(draw, 1_000_000) / BATCH);
        compare("The gateway is the busy side",
                meter.cpuPerUnit(() -> module.loadAdmitted("/incr", ROUND_SECONDS)),
                meter.cpuPerUnit(() -> module.loadAdmitted("/batched?hot", ROUND_SECONDS)));
    }

    private static void compare(String label, double baselineMicros, double micros) {
        print("| %s | %.3g µs | %.3g µs | %.1f |", label, baselineMicros, micros, baselineMicros / micros);
    }

    private static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }
}
