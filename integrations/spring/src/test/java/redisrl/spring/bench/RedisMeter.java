package redisrl.spring.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.LongSupplier;
import java.util.stream.DoubleStream;
import redisrl.spring.support.Programs;
import redisrl.spring.support.RedisServer;

/** Measures what a load costs the server. */
record RedisMeter(RedisServer redis) {
    /** redis-benchmark puts a random number in place of this word. */
    static final String ANY_CALLER = "__rand_int__";
    private static final int ROUNDS = 3;

    /** Microseconds of server CPU for each unit of work that the load reports: the median of three rounds. */
    double cpuPerUnit(LongSupplier load) {
        return DoubleStream.generate(() -> {
            redis.admin().flushall();
            double before = cpuSeconds();
            long units = load.getAsLong();
            return (cpuSeconds() - before) * 1e6 / units;
        }).limit(ROUNDS).sorted().toArray()[ROUNDS / 2];
    }

    /** The server's CPU for each call of a command, sent by redis-benchmark over 16 connections, 64 deep. */
    double cpuPerPipelinedCall(List<String> command, int calls) {
        List<String> line = new ArrayList<>(List.of("redis-benchmark", "-q", "-h", RedisServer.HOST,
                "-p", Integer.toString(redis.port()), "-c", "16", "-P", "64",
                "-r", Integer.toString(BenchGateway.CALLERS), "-n", Integer.toString(calls)));
        line.addAll(command);
        return cpuPerUnit(() -> {
            redis.admin().configResetstat();
            String deniedBefore = redis.info("rl_denied");
            Programs.run(line.toArray(String[]::new));
            if (!"0".equals(redis.info("total_error_replies")) || !deniedBefore.equals(redis.info("rl_denied"))) {
                throw new IllegalStateException("Not every call was admitted: " + command);
            }
            return redis.calls(command.get(0).toLowerCase(Locale.ROOT));
        });
    }

    /** The words of the last command of this name that the server receives for a request during an action. */
    List<String> capture(String name, Runnable action) {
        redis.admin().configSet("slowlog-log-slower-than", "0");
        action.run();
        redis.admin().configSet("slowlog-log-slower-than", "-1");
        return redis.admin().slowlogGet(100).stream()
                .map(entry -> ((List<?>) ((List<?>) entry).get(3)).stream().map(String::valueOf).toList())
                .filter(words -> words.get(0).equalsIgnoreCase(name) && !words.get(1).contains("instances"))
                .findFirst().orElseThrow();
    }

    private double cpuSeconds() {
        String cpu = redis.admin().info("cpu");
        return cpu.lines().filter(line -> line.matches("used_cpu_(sys|user):.*"))
                .mapToDouble(line -> Double.parseDouble(line.split(":")[1])).sum();
    }
}
