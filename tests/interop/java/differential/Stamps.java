package differential;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;

/**
 * Timestamps in cases and in answers. A case gives its own: small ones, which are past every TTL,
 * and ones like {@code F7}, in the far future. Between them lie those that only a server can give,
 * for {@code now} and for Increments and Appends. Each step that may get one runs in milliseconds
 * of its own, so on any server they come in the same order, and an answer can name the step.
 */
final class Stamps {
    static final String NOW = "now";
    static final String FUTURE = "F";

    private static final long FUTURE_MS = 9_000_000_000_000L;
    /** A server may stamp a cell this far ahead of its clock. */
    private static final long LEAD_MS = 1;

    private record Interval(int number, long lastMs) {
    }

    private final TreeMap<Long, Interval> byFirstMs = new TreeMap<>();

    static long parse(String word) {
        if (word.equals(NOW)) {
            return Long.MAX_VALUE;
        }
        return word.startsWith(FUTURE) ? FUTURE_MS + Long.parseLong(word.substring(1))
            : Long.parseLong(word);
    }

    static boolean mayBeStamped(Term step) {
        return step.is("increment", "append") || step.words().contains(NOW)
            || step.parts().stream().anyMatch(Stamps::mayBeStamped);
    }

    <T> T inOwnInterval(Callable<T> step) throws Exception {
        long takenMs = byFirstMs.isEmpty() ? 0 : byFirstMs.lastEntry().getValue().lastMs;
        while (System.currentTimeMillis() <= takenMs) {
            Thread.sleep(1);
        }
        long firstMs = System.currentTimeMillis();
        try {
            return step.call();
        } finally {
            byFirstMs.put(firstMs,
                new Interval(byFirstMs.size() + 1, System.currentTimeMillis() + LEAD_MS));
        }
    }

    String show(long timestamp) {
        if (timestamp >= FUTURE_MS) {
            return FUTURE + (timestamp - FUTURE_MS);
        }
        Map.Entry<Long, Interval> interval = byFirstMs.floorEntry(timestamp);
        return interval == null || timestamp > interval.getValue().lastMs
            ? Long.toString(timestamp) : NOW + interval.getValue().number;
    }
}
