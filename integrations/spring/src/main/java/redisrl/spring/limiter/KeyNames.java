package redisrl.spring.limiter;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;

/** Names Redis keys. Every part is percent-encoded, so none can hold a separator or a hash tag's braces. */
final class KeyNames {
    private static final int LONGEST_PLAIN_CALLER = 128;

    private final String prefix;

    KeyNames(String prefix) {
        this.prefix = prefix;
    }

    String of(Claim claim) {
        return claim.slotGroup().isEmpty()
                ? stem(claim) + "{key:" + caller(claim) + "}"
                : stem(claim) + "{group:" + encode(claim.slotGroup()) + "}:" + caller(claim);
    }

    /** CRC16 is linear, so tags that differ only in two final digits fall in different slots for any caller. */
    String ofShard(Claim claim, int shard) {
        return stem(claim) + "{key:" + caller(claim) + (shard < 10 ? ":0" : ":") + shard + "}";
    }

    /** In the slot of a limit's key. */
    String ofNewTicket(String limitKey) {
        String tag = limitKey.substring(limitKey.indexOf('{'), limitKey.indexOf('}') + 1);
        return prefix + "ticket:" + tag + ":" + UUID.randomUUID();
    }

    /** For commands that write nothing. */
    String ofProbe() {
        return prefix + "probe";
    }

    String ofCensus(String application) {
        return prefix + "instances:" + encode(application);
    }

    /** Holds the rule's first word, so that a deployment that changes algorithm meets no WRONGTYPE. */
    private String stem(Claim claim) {
        String rule = claim.limit().rule();
        int end = 0;
        while (end < rule.length() && !Character.isWhitespace(rule.charAt(end))) {
            end++;
        }
        String firstWord = rule.substring(0, end).toLowerCase(Locale.ROOT);
        return prefix + encode(claim.limit().name()) + ":" + encode(firstWord) + ":";
    }

    private static String caller(Claim claim) {
        String encoded = encode(claim.caller());
        return encoded.length() <= LONGEST_PLAIN_CALLER ? encoded : "sha256=" + sha256(claim.caller());
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8);
    }

    private static String sha256(String text) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8));
            return HexFormat.of().formatHex(digest);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JDK has SHA-256", e);
        }
    }
}
