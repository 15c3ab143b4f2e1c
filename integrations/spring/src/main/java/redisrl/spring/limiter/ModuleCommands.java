package redisrl.spring.limiter;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.IntegerListOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import reactor.core.publisher.Mono;

/** Sends the module's commands. They fail only with an outage or a configuration fault. */
final class ModuleCommands {
    private static final ProtocolKeyword TAKE = new Command("RL.TAKE");
    private static final ProtocolKeyword TAKEUPTO = new Command("RL.TAKEUPTO");
    private static final Duration FIRST_CONTACT_TIMEOUT = Duration.ofSeconds(10);

    private final RedisLink link;
    private final Duration timeout;
    private final SilentNodes silentNodes = new SilentNodes();

    private record Command(String word) implements ProtocolKeyword {
        @Override
        public byte[] getBytes() {
            return utf8(word);
        }

        @Override
        public String toString() {
            return word;
        }
    }

    ModuleCommands(RedisLink link, Duration timeout) {
        this.link = link;
        this.timeout = timeout;
    }

    Mono<Decision> take(List<Take> takes) {
        return send(TAKE, takes, timeout).map(Grant::decision);
    }

    Mono<Grant> takeUpTo(Take most) {
        return send(TAKEUPTO, List.of(most), timeout);
    }

    /** Connects and runs a command that writes nothing. */
    Mono<Grant> probe(String key) {
        return send(TAKE, List.of(new Take(key, "unlimited", 0)), FIRST_CONTACT_TIMEOUT);
    }

    private Mono<Grant> send(ProtocolKeyword command, List<Take> takes, Duration patience) {
        return Mono.defer(() -> link.open(patience))
                .flatMap(open -> dispatch(open, command, takes, patience))
                .map(ModuleCommands::toGrant)
                .onErrorMap(error -> !(error instanceof OutageException), RedisErrors::classify);
    }

    private Mono<List<Long>> dispatch(RedisLink.Open open, ProtocolKeyword command, List<Take> takes,
            Duration patience) {
        String node = link.nodeOf(utf8(takes.get(0).key()));
        if (!silentNodes.maySendTo(node)) {
            return Mono.error(new OutageException("Redis has stopped answering"));
        }
        CommandArgs<byte[], byte[]> args = new CommandArgs<>(ByteArrayCodec.INSTANCE);
        takes.forEach(take -> args.addKey(utf8(take.key())).add(utf8(take.rule())).add(take.cost()));
        IntegerListOutput<byte[], byte[]> output = new IntegerListOutput<>(ByteArrayCodec.INSTANCE);
        return Mono.fromCompletionStage(() -> open.commands().dispatch(command, output, args))
                .timeout(patience)
                .doOnNext(reply -> silentNodes.answered(node))
                .doOnError(error -> noteFailure(node, error));
    }

    private void noteFailure(String node, Throwable error) {
        if (error instanceof TimeoutException) {
            silentNodes.timedOut(node);
        } else if (error instanceof RedisCommandExecutionException) {
            silentNodes.answered(node);
        } else if (error instanceof RedisException && "Connection is closed".equals(error.getMessage())) {
            // The factory was reset or restarted, and Lettuce never reopens a connection closed on purpose.
            link.close();
        }
    }

    private static Grant toGrant(List<Long> reply) {
        long units = reply.get(0);
        Decision decision = new Decision(units > 0, reply.get(1), reply.get(2), reply.get(3), reply.get(4));
        return new Grant(units, decision, System.nanoTime());
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
