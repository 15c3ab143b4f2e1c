package redisrl.spring.fallback;

import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/**
 * Reads the numbers in a rule's words, for an instance that has never reached Redis. It only reads: Redis judges
 * whether a rule is valid, and what is not understood here is measured there.
 */
public final class RuleWords {
    private static final String NUMBER = "(?:\\d[\\d_]*\\.?\\d*|\\.\\d+)(?:e[-+]?\\d+)?";
    private static final String COUNT = NUMBER + "k?";
    private static final Pattern OPTION =
            Pattern.compile(" (?=(?:align|tz|from|buckets|maxwait|ban|forgive|warmup|shadow)(?: |$))");
    private static final Pattern PART = Pattern.compile("(fixed|sliding|token|leaky) (" + COUNT + ")(?![\\d.])(.+)");
    private static final Pattern CONCURRENT = Pattern.compile("concurrent (" + COUNT + ")");
    private static final Pattern RATE = Pattern.compile("(" + COUNT + ")(.*)");
    private static final Pattern PER = Pattern.compile("(?:r ?/|/|per |rp) ?(.+)");
    private static final Pattern TERM = Pattern.compile("(" + NUMBER + ")? ?([a-zµ]*) ?");
    private static final double SECOND = 1e9;
    private static final double DAY = 86_400 * SECOND;
    private static final Map<String, Double> UNITS = Map.of(
            "us|µs|usecs?|microseconds?", 1e3, "ms|msecs?|millis|milliseconds?", 1e6, "|s|secs?|seconds?", SECOND,
            "m|mins?|minutes?", 60 * SECOND, "h|hrs?|hours?", 3600 * SECOND, "d|days?", DAY,
            "w|wks?|weeks?", 7 * DAY, "mo|months?", 30 * DAY, "y|yrs?|years?", 365 * DAY);

    private RuleWords() {
    }

    /** Empty for a rule's name. */
    public static Optional<RuleShape> read(String rule) {
        String words = rule.toLowerCase(Locale.ROOT).replaceAll("(?U)\\s+", " ").strip();
        try {
            return Stream.of(words.split(" and ")).map(RuleWords::readPart).reduce(RuleShape::and);
        } catch (IllegalArgumentException | DateTimeParseException | ArithmeticException notUnderstood) {
            return Optional.empty();
        }
    }

    private static RuleShape readPart(String words) {
        List<String> clauses = List.of(OPTION.split(words));
        if (words.equals("unlimited") || words.startsWith("breaker ") || clauses.indexOf("shadow") > 0) {
            return RuleShape.UNLIMITED;
        }
        Matcher concurrent = CONCURRENT.matcher(clauses.get(0));
        if (concurrent.matches()) {
            return RuleShape.concurrent(Math.round(number(concurrent.group(1))));
        }
        Matcher part = match(PART, clauses.get(0));
        long limit = Math.round(number(part.group(2)));
        String rest = part.group(3).strip();
        return RuleShape.of(switch (part.group(1)) {
            case "token" -> new Pace(limit, unitNanos(rest), Pace.Kind.BUCKET);
            case "leaky" -> new Pace(limit, unitNanos(rest), Pace.Kind.QUEUE, longestWaitMs(clauses));
            default -> new Pace(limit, period(rest) / Math.max(1, limit), Pace.Kind.WINDOW);
        });
    }

    private static long longestWaitMs(List<String> clauses) {
        return clauses.stream().filter(clause -> clause.startsWith("maxwait ")).findFirst()
                .map(clause -> Math.round(nanos(clause.substring("maxwait ".length())) / 1e6)).orElse(Long.MAX_VALUE);
    }

    private static double unitNanos(String rate) {
        Matcher parts = match(RATE, rate);
        String per = parts.group(2).strip();
        return (per.isEmpty() ? SECOND : period(per)) / number(parts.group(1));
    }

    /** A duration, or what follows the count in a rate. */
    private static double period(String text) {
        Matcher per = PER.matcher(text);
        return nanos(per.matches() ? per.group(1) : text);
    }

    private static double nanos(String duration) {
        if (duration.startsWith("p")) {
            return Duration.parse(duration).toNanos();
        }
        double sum = 0;
        Matcher term = TERM.matcher(duration);
        for (int at = 0; at < duration.length(); at = term.end()) {
            Assert.isTrue(term.region(at, duration.length()).lookingAt() && term.end() > at, "not a duration");
            sum += (term.group(1) == null ? 1 : number(term.group(1))) * unit(term.group(2));
        }
        return sum;
    }

    private static double unit(String word) {
        return UNITS.entrySet().stream().filter(unit -> word.matches(unit.getKey())).findFirst()
                .orElseThrow(IllegalArgumentException::new).getValue();
    }

    private static double number(String text) {
        return Double.parseDouble(text.replaceAll("[_k]", "")) * (text.endsWith("k") ? 1000 : 1);
    }

    private static Matcher match(Pattern pattern, String text) {
        Matcher matcher = pattern.matcher(text);
        Assert.isTrue(matcher.matches(), "not understood");
        return matcher;
    }
}
