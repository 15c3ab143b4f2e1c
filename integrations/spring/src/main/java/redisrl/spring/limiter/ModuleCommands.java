package redisrl.spring.limiter;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;
import redisrl.spring.connection.Call;
import redisrl.spring.connection.OutageException;
import redisrl.spring.connection.RedisLink;
import redisrl.spring.connection.RefusedException;

/** Sends the module's commands. They fail only with an outage or a configuration fault. */
final class ModuleCommands {
    static final String TICKET_ADVICE =
            "A concurrent or breaker rule takes no batch or shards, and from code it needs EdgeLimiter.begin";
    private static final Duration FIRST_CONTACT_TIMEOUT = Duration.ofSeconds(3);
    /** A JVM that has just started may be too slow for its first handshake. */
    private static final int FIRST_CONTACT_RETRIES = 2;
    /** RL.TAKEUPTO's reply ends before this field. */
    private static final int POSITION = 5;

    private final RedisLink link;
    private final Duration timeout;

    ModuleCommands(RedisLink link, Duration timeout) {
        this.link = link;
        this.timeout = timeout;
    }

    Mono<Decision> take(List<Take> takes) {
        return send("RL.TAKE", List.of(), takes, timeout).map(ModuleCommands::toDecision);
    }

    Mono<Grant> takeUpTo(Take most) {
        return send("RL.TAKEUPTO", List.of(), List.of(most), timeout)
                .map(reply -> new Grant(reply.get(0), toDecision(reply), System.nanoTime()));
    }

    Mono<Decision> peek(List<Take> takes) {
        return send("RL.PEEK", List.of(), takes, timeout).map(ModuleCommands::toDecision);
    }

    /** The take's cost is the number of denials. */
    Mono<Void> tally(Take denials) {
        return send("RL.TALLY", List.of(), List.of(denials), timeout).then();
    }

    Mono<Decision> begin(String ticket, Duration lifetime, List<Take> takes) {
        return send("RL.BEGIN", lasting(ticket, lifetime), takes, timeout).map(ModuleCommands::toDecision);
    }

    Mono<Void> renew(String ticket, Duration lifetime, List<Take> takes) {
        return send("RL.RENEW", lasting(ticket, lifetime), takes, timeout).then();
    }

    Mono<Void> end(String ticket, String ending, List<Take> takes) {
        return send("RL.END", List.of(ticket, "AS", ending), takes, timeout).then();
    }

    static boolean isForbidden(Throwable error) {
        return error.getCause() instanceof RefusedException refusal && refusal.getMessage().startsWith("NOPERM");
    }

    static boolean wantsTicket(Throwable error) {
        return error.getCause() instanceof RefusedException refusal && wantsTicket(refusal.getMessage());
    }

    /** Connects and runs a command that writes nothing. */
    Mono<Void> greet(String key) {
        return send("RL.TAKE", List.of(), List.of(new Take(key, "unlimited", 0)), FIRST_CONTACT_TIMEOUT)
                .retryWhen(Retry.max(FIRST_CONTACT_RETRIES).filter(OutageException.class::isInstance)
                        .onRetryExhaustedThrow((spec, last) -> last.failure()))
                .then();
    }

    private Mono<List<Long>> send(String command, List<String> head, List<Take> takes, Duration patience) {
        List<String> arguments = new ArrayList<>(head);
        takes.forEach(take -> Collections.addAll(arguments, take.key(), take.rule(), Long.toString(take.cost())));
        return link.send(new Call(command, arguments), patience).onErrorMap(RefusedException.class, refusal ->
                new RateLimitConfigurationException(advice(refusal.getMessage()) + ": " + refusal.getMessage(),
                        refusal));
    }

    private static List<String> lasting(String ticket, Duration lifetime) {
        return List.of(ticket, "FOR", lifetime.toMillis() + "ms");
    }

    private static boolean wantsTicket(String reply) {
        return reply.startsWith("ERR") && reply.contains("needs a ticket");
    }

    private static Decision toDecision(List<Long> reply) {
        int position = reply.size() > POSITION ? reply.get(POSITION).intValue() : 0;
        return new Decision(reply.get(0) > 0, reply.get(1), reply.get(2), reply.get(3), reply.get(4), position);
    }

    private static String advice(String reply) {
        if (reply.startsWith("ERR unknown command")) {
            return "The redis-rl module is not loaded, or is too old; start every Redis node with --loadmodule";
        }
        if (wantsTicket(reply)) {
            return TICKET_ADVICE;
        }
        if (reply.startsWith("CROSSSLOT")) {
            return "On a cluster, a named limit can only be combined with limits that have the same key";
        }
        if (reply.startsWith("MOVED")) {
            return "Redis is a cluster; set spring.data.redis.cluster.nodes";
        }
        return "Redis refused the rate limiter";
    }
}
