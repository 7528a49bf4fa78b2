package differential;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * The random choices of one case. It has so few rows, columns, values and timestamps that writes,
 * markers, bounds and filters keep meeting.
 */
final class Dice {
    /** The column whose values are all eight bytes long. */
    static final String COUNTER = "n";

    private static final byte[] KEY_BYTES = {0, 'a', 'a', 'b', (byte) 0x80, (byte) 0xFF};
    private static final List<String> QUALIFIERS =
        List.of("''", "\\x00", "q", "q\\x00", "qa", "r", "\\x80", "\\xFF");
    private static final List<String> VALUES =
        List.of("''", "a", "a", "ab", "Ab", "b", "ba", "\\x00", "\\xFF", "\\xC3\\xA9", "a\\x0Ab");
    private static final int TIMESTAMP_SPREAD = 8;

    final List<String> families = new ArrayList<>();

    private final Random random;
    private final List<byte[]> rows;
    private final List<String> qualifiers;
    private final int futurePercent;
    private final int nowPercent;
    private int oldestTimestamp;

    Dice(long seed) {
        // Random's first numbers are nearly the same for neighbouring seeds.
        random = new Random(new SplittableRandom(seed).nextLong());
        families.addAll(List.of("a", "b", "c").subList(0, pick(1, 2, 2, 3)));
        int leastRowBytes = pick(1, 1, 2, 3);
        rows = several(6, 24, () -> key(leastRowBytes));
        qualifiers = several(2, 6, () -> pickFrom(QUALIFIERS));
        futurePercent = pick(0, 10, 50, 90, 100);
        nowPercent = pick(0, 0, 3, 20);
    }

    /** Timestamps creep upwards, or old markers would soon hide every write. */
    void advanceTime() {
        oldestTimestamp++;
    }

    int below(int limit) {
        return random.nextInt(limit);
    }

    boolean oneIn(int chances) {
        return below(chances) == 0;
    }

    @SafeVarargs
    final <T> T pick(T... choices) {
        return choices[below(choices.length)];
    }

    <T> T pickFrom(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    /** Null, except one time in so many. */
    <T> T maybe(int chances, Supplier<T> choice) {
        return oneIn(chances) ? choice.get() : null;
    }

    Term maybeFlag(int chances, String name) {
        return maybe(chances, () -> Term.of(name));
    }

    <T> List<T> several(int least, int most, Supplier<T> choice) {
        List<T> chosen = new ArrayList<>();
        for (int count = least + below(most - least + 1); count > 0; count--) {
            chosen.add(choice.get());
        }
        return chosen;
    }

    byte[] key(int leastBytes) {
        byte[] key = new byte[leastBytes + below(4 - leastBytes)];
        for (int i = 0; i < key.length; i++) {
            key[i] = KEY_BYTES[below(KEY_BYTES.length)];
        }
        return key;
    }

    byte[] row() {
        return pickFrom(rows);
    }

    /** A row, a key between rows, or the empty key. */
    byte[] bound() {
        return oneIn(3) ? key(0) : row();
    }

    /** Now and then, one that the table lacks. */
    String family() {
        return oneIn(1000) ? "none" : pickFrom(families);
    }

    String qualifier() {
        return oneIn(6) ? COUNTER : pickFrom(qualifiers);
    }

    long number() {
        return oneIn(40) ? pick(Long.MAX_VALUE, Long.MIN_VALUE) : below(7) - 2;
    }

    String value(String qualifier) {
        if (qualifier.equals(COUNTER)) {
            return Term.word(Bytes.toBytes(number()));
        }
        if (oneIn(3)) {
            return "v" + below(1000) + (oneIn(20) ? "-".repeat(below(300)) : "");
        }
        return pickFrom(VALUES);
    }

    String timestamp() {
        return timestampFrom(oldestTimestamp);
    }

    String timestampOrNow() {
        return below(100) < nowPercent ? Stamps.NOW : timestamp();
    }

    /** A marker hides later writes too, so those that cover many mostly lag behind. */
    String lowTimestamp() {
        return oneIn(5) ? timestampOrNow()
            : timestampFrom(Math.max(0, oldestTimestamp - TIMESTAMP_SPREAD / 2));
    }

    /** The two words of a time range. */
    List<String> timeRange() {
        String one = oneIn(3) ? "0" : timestamp();
        String other = oneIn(4) ? Stamps.FUTURE + Integer.MAX_VALUE : timestamp();
        return Stamps.parse(one) <= Stamps.parse(other) ? List.of(one, other) : List.of(other, one);
    }

    private String timestampFrom(int least) {
        return (below(100) < futurePercent ? Stamps.FUTURE : "")
            + (oneIn(20) ? below(least + 1) : least + below(TIMESTAMP_SPREAD));
    }
}
