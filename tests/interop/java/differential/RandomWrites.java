package differential;

import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.client.Durability;

/** Random mutations, alone, together and under conditions. */
final class RandomWrites {
    /** The first ends the life of cells with small timestamps, and the second that of none. */
    private static final List<Long> CELL_TTLS_MS = List.of(1_000_000_000L, 100_000_000_000_000L);

    private final Dice dice;
    private final RandomFilters filters;

    RandomWrites(Dice dice) {
        this.dice = dice;
        filters = new RandomFilters(dice);
    }

    Term any() {
        byte[] row = dice.row();
        int kind = dice.below(100);
        return kind < 75 ? mutation(row) : kind < 82 ? rowMutations(row) : check(row);
    }

    private Term mutation(byte[] row) {
        int kind = dice.below(100);
        Term durability =
            dice.maybe(30, () -> Term.of("durability", dice.pick(Durability.SKIP_WAL,
                Durability.ASYNC_WAL, Durability.SYNC_WAL)));
        if (kind < 20) {
            return Term.of("delete", row, dice.oneIn(12) ? Term.of("row", dice.lowTimestamp())
                : dice.several(1, 2, this::marker), durability);
        }
        Term ttl = dice.maybe(15, () -> Term.of("ttl", dice.pickFrom(CELL_TTLS_MS)));
        if (kind < 80) {
            return Term.of("put", row, dice.several(1, 5, () -> cell(dice.qualifier())), ttl,
                durability);
        }
        boolean appends = kind < 90;
        return Term.of(appends ? "append" : "increment", row,
            dice.several(1, 3, appends ? this::suffix : this::amount), ttl, durability,
            dice.maybe(6, () -> Term.of("time", dice.timeRange())),
            dice.maybeFlag(8, "noResults"));
    }

    private Term cell(String qualifier) {
        return Term.of("cell", dice.family(), qualifier, dice.timestampOrNow(),
            dice.value(qualifier));
    }

    private Term suffix() {
        String qualifier = dice.qualifier();
        return cell(qualifier.equals(Dice.COUNTER) ? "r" : qualifier);
    }

    private Term amount() {
        return Term.of("cell", dice.family(), dice.oneIn(12) ? dice.qualifier() : Dice.COUNTER,
            dice.timestampOrNow(), dice.value(Dice.COUNTER));
    }

    private Term marker() {
        return switch (dice.below(8)) {
            case 0 -> Term.of("family", dice.family(), dice.lowTimestamp());
            case 1, 2 -> Term.of("column", dice.family(), dice.qualifier(), dice.lowTimestamp());
            case 3 -> Term.of("familyVersion", dice.family(), dice.timestamp());
            case 4, 5 -> Term.of("version", dice.family(), dice.qualifier(), dice.timestamp());
            default -> Term.of("version", dice.family(), dice.qualifier(), Stamps.NOW);
        };
    }

    private Term rowMutations(byte[] row) {
        return Term.of("mutations", row, dice.several(1, 4, () -> mutation(row)));
    }

    private Term check(byte[] row) {
        String qualifier = dice.qualifier();
        Term condition = dice.oneIn(3) ? filters.any()
            : Term.of("if", dice.family(), qualifier, filters.operator(),
                dice.oneIn(4) ? "''" : dice.value(qualifier));
        return Term.of("check", row, condition,
            dice.maybe(6, () -> Term.of("time", dice.timeRange())),
            dice.oneIn(4) ? withOneStamp(rowMutations(row)) : mutation(row));
    }

    /** Under a condition, HBase reads the clock once for the Puts and again for the others. */
    private static Term withOneStamp(Term mutations) {
        List<Term> kept = new ArrayList<>();
        for (Term mutation : mutations.parts()) {
            if (!Stamps.mayBeStamped(mutation) || kept.stream().noneMatch(Stamps::mayBeStamped)) {
                kept.add(mutation);
            }
        }
        return mutations.withParts(kept);
    }
}
