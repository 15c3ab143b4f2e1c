package redisrl.spring.connection;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * A command whose first argument is a key, and of whose reply only the integers matter.
 *
 * @param command the command's name
 * @param arguments the words after it
 */
public record Call(String command, List<String> arguments) {
    private record Name(String word) implements ProtocolKeyword {
        @Override
        public byte[] getBytes() {
            return utf8(word);
        }

        @Override
        public String toString() {
            return word;
        }
    }

    private static final class Integers extends CommandOutput<byte[], byte[], List<Long>> {
        Integers() {
            super(ByteArrayCodec.INSTANCE, new ArrayList<>());
        }

        @Override
        public void set(long integer) {
            output.add(integer);
        }

        @Override
        public void set(ByteBuffer status) {
            // OK says no more than that there was no error.
        }
    }

    byte[] key() {
        return utf8(arguments.get(0));
    }

    AsyncCommand<byte[], byte[], List<Long>> toCommand() {
        CommandArgs<byte[], byte[]> words = new CommandArgs<>(ByteArrayCodec.INSTANCE).addKey(key());
        arguments.subList(1, arguments.size()).forEach(word -> words.add(utf8(word)));
        return new AsyncCommand<>(new Command<>(new Name(command), new Integers(), words));
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
