package redisrl.spring.limiter;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLHandshakeException;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.RedisConnectionFailureException;

/** Tells outages from configuration faults. An error not known to be an outage is a fault. */
final class RedisErrors {
    private static final List<String> PASSING_REPLIES = List.of("LOADING", "BUSY", "CLUSTERDOWN", "TRYAGAIN",
            "MASTERDOWN", "NOREPLICAS", "MISCONF", "OOM", "ERR max number of clients");

    private RedisErrors() {
    }

    static RuntimeException classify(Throwable error) {
        Throwable refusal = findRefusal(error);
        if (refusal != null) {
            String reply = String.valueOf(refusal.getMessage());
            return PASSING_REPLIES.stream().anyMatch(reply::startsWith)
                    ? new OutageException(reply)
                    : new RateLimitConfigurationException(advice(reply) + ": " + reply, error);
        }
        if (error instanceof TimeoutException) {
            return new OutageException("no reply within redis-rl.timeout");
        }
        if (error instanceof RedisException || error instanceof RedisConnectionFailureException
                || error instanceof IOException || error instanceof CancellationException) {
            return new OutageException(NestedExceptionUtils.getMostSpecificCause(error).toString());
        }
        return new RateLimitConfigurationException("Cannot ask Redis for a rate limit: " + error, error);
    }

    /** A cluster client reports each node's refusal to connect as a suppressed exception. */
    private static Throwable findRefusal(Throwable error) {
        if (error == null || error instanceof RedisCommandExecutionException
                || error instanceof SSLHandshakeException) {
            return error;
        }
        Throwable refusal = findRefusal(error.getCause());
        for (Throwable suppressed : error.getSuppressed()) {
            refusal = refusal == null ? findRefusal(suppressed) : refusal;
        }
        return refusal;
    }

    private static String advice(String reply) {
        if (reply.startsWith("ERR unknown command")) {
            return "The redis-rl module is not loaded; start every Redis node with --loadmodule";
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
