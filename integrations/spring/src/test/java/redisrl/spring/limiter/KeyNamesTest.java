package redisrl.spring.limiter;

import static org.assertj.core.api.Assertions.assertThat;
import static redisrl.spring.support.Edge.claim;

import io.lettuce.core.cluster.SlotHash;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import redisrl.spring.support.Edge;
import redisrl.spring.support.OneServerTest;

class KeyNamesTest extends OneServerTest {
    private static final List<String> CALLERS = List.of("", " ", "+", "a", "A", "a}", "{a}", "}{", "a:01", "%61",
            "a\r\nb", "a\0b", "\u00e9", "\u4e2d", "x".repeat(100_000), "x".repeat(100_001));

    private final KeyNames keys = new KeyNames("rl:");

    @Test
    void anyTextIsACallerOfItsOwnWithAShortPrintableKey() {
        Edge edge = startEdge();

        assertThat(CALLERS).allSatisfy(caller -> assertThat(edge.admitted(2, claim("fixed 1 1h", caller))).isOne());
        assertThat(redis.keys()).hasSameSizeAs(CALLERS).allMatch(key -> key.matches("\\p{Graph}{1,160}"));
    }

    @Test
    void changingAlgorithmStartsAfreshAndChangingNumbersDoesNot() {
        Edge edge = startEdge();
        edge.decide(claim("fixed 5 1h", "alice"));

        assertThat(edge.decide(claim("FIXED 10 1h", "alice")).remaining()).isEqualTo(8);
        assertThat(edge.decide(claim("sliding 10 1h", "alice")).remaining()).isEqualTo(9);
    }

    @Test
    void everyShardIsInASlotOfItsOwn() {
        for (String caller : CALLERS) {
            assertThat(IntStream.range(0, Limit.MAX_SHARDS)
                    .map(shard -> SlotHash.getSlot(keys.ofShard(claim("api", caller), shard))))
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void noCallerCanMoveAKeyOutOfItsGroupsSlot() {
        Limit limit = new Limit("{name}", "api", 1, 1, 1);

        assertThat(CALLERS.stream().map(caller -> SlotHash.getSlot(keys.of(new Claim(limit, caller, "login")))))
                .containsOnly(SlotHash.getSlot("group:login"));
    }
}
