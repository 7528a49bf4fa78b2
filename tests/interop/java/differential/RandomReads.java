package differential;

import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hbase.util.Bytes;

/** Random Gets and scans. */
final class RandomReads {
    private final Dice dice;
    private final RandomFilters filters;

    RandomReads(Dice dice) {
        this.dice = dice;
        filters = new RandomFilters(dice);
    }

    Term get() {
        return Term.of("get", dice.oneIn(20) ? dice.key(1) : dice.row(), selection(false),
            dice.maybeFlag(10, "exists"));
    }

    Term scan() {
        boolean raw = dice.oneIn(6);
        boolean reversed = dice.oneIn(4);
        byte[][] bounds = {dice.bound(), dice.bound()};
        if (!dice.oneIn(30)) {
            Arrays.sort(bounds,
                reversed ? Bytes.BYTES_COMPARATOR.reversed() : Bytes.BYTES_COMPARATOR);
        }
        return Term.of("scan", raw ? Term.of("raw") : null, reversed ? Term.of("reversed") : null,
            dice.oneIn(6) ? null : Term.of(dice.pick("from", "from", "after"), bounds[0]),
            dice.oneIn(6) ? null : Term.of(dice.pick("before", "through"), bounds[1]),
            selection(raw),
            dice.maybe(6, () -> Term.of("limit", 1 + dice.below(4))),
            dice.maybe(8, () -> Term.of("batch", 1 + dice.below(4))),
            dice.maybe(16, () -> Term.of("caching", dice.pick(1, 2, 5))),
            dice.maybe(24, () -> Term.of("bytes", dice.pick(1, 300, 1000))),
            dice.maybeFlag(8, "partials"), dice.maybeFlag(20, "cursors"),
            dice.maybeFlag(10, "metrics"), dice.maybeFlag(100, "uncached"),
            dice.maybe(100, () -> Term.of("readType", dice.pick("STREAM", "PREAD"))));
    }

    /** What Gets and scans have in common. */
    private List<Object> selection(boolean raw) {
        return Arrays.asList(
            dice.oneIn(2) ? null : dice.several(1, 4, () -> dice.oneIn(3) || raw && !dice.oneIn(50)
                ? Term.of("family", dice.family())
                : Term.of("column", dice.family(), dice.qualifier())),
            dice.maybe(2, () -> Term.of("versions", dice.pick(2, 3, 1000, 1000))),
            dice.maybe(4, () -> Term.of("time", dice.timeRange())),
            dice.maybe(10, () -> Term.of("familyTime", dice.family(), dice.timeRange())),
            dice.maybe(12, () -> Term.of("familyLimit", dice.below(4))),
            dice.maybe(12, () -> Term.of("familyOffset", 1 + dice.below(3))),
            dice.maybeFlag(10, "onDemand"),
            dice.below(5) < 3 ? filters.any() : null);
    }
}
