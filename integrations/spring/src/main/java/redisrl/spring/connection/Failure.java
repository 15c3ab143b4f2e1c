package redisrl.spring.connection;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import javax.net.ssl.SSLHandshakeException;
import org.springframework.core.NestedExceptionUtils;

/** What an error means, by the table in docs/clients.md. An error that is not known to pass is a fault. */
record Failure(Kind kind, String reason) {
    private static final Map<String, Kind> REPLIES = Map.of(
            "OOM", Kind.UNABLE, "BUSY", Kind.UNABLE, "NOREPLICAS", Kind.UNABLE, "MISCONF", Kind.UNABLE,
            "MASTERDOWN", Kind.UNSERVED, "CLUSTERDOWN", Kind.UNSERVED,
            "LOADING", Kind.NOT_YET, "TRYAGAIN", Kind.NOT_YET, "READONLY", Kind.STALE);
    /** Lettuce's words for a command that it did not write. */
    private static final Set<String> NOT_WRITTEN =
            Set.of("Connection is closed", "Currently not connected. Commands are rejected.");

    enum Kind {
        /** An outage of the right server. */
        UNABLE,
        /** An outage that another server may end. */
        UNSERVED,
        /** An outage in which the call may have run. */
        UNANSWERED,
        /** The call did not run, and may in a moment. */
        NOT_YET,
        /** The call did not run, and may on a new connection. */
        STALE,
        /** The call was not written, because its connection is closed or not yet open. */
        UNSENT,
        FAULT
    }

    static Failure of(Throwable error, boolean clustered) {
        Throwable refusal = findRefusal(error);
        if (refusal != null) {
            String reply = String.valueOf(refusal.getMessage());
            return new Failure(kindOfReply(reply, clustered), reply);
        }
        if (error instanceof RedisException && NOT_WRITTEN.contains(String.valueOf(error.getMessage()))) {
            return new Failure(Kind.UNSENT, "not connected");
        }
        boolean network = error instanceof RedisException || error instanceof IOException
                || error instanceof CancellationException;
        return new Failure(network ? Kind.UNANSWERED : Kind.FAULT,
                NestedExceptionUtils.getMostSpecificCause(error).toString());
    }

    private static Kind kindOfReply(String reply, boolean clustered) {
        String code = reply.split(" ", 2)[0];
        if (clustered && (code.equals("MOVED") || code.equals("ASK"))) {
            // Lettuce gives up on redirects while two nodes each name the other.
            return Kind.NOT_YET;
        }
        return reply.startsWith("ERR max number of clients") ? Kind.UNABLE : REPLIES.getOrDefault(code, Kind.FAULT);
    }

    /** A cluster client reports each node's refusal to connect as a suppressed exception. */
    private static Throwable findRefusal(Throwable error) {
        if (error == null || error instanceof RedisCommandExecutionException || error instanceof RefusedException
                || error instanceof SSLHandshakeException) {
            return error;
        }
        Throwable refusal = findRefusal(error.getCause());
        for (Throwable suppressed : error.getSuppressed()) {
            refusal = refusal == null ? findRefusal(suppressed) : refusal;
        }
        return refusal;
    }
}
