package differential;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Makes a seed's case: a table, and then the steps that are played on it. */
final class RandomCase {
    /** Far longer than a run, and far shorter than the time since 1970. */
    private static final int TTL_SECONDS = 1_000_000;
    private static final int STEPS_PER_TIMESTAMP = 25;
    /** Stock HBase takes as long over one of these as over hundreds of other steps. */
    private static final int UPKEEPS = 8;

    private final Dice dice;
    private final RandomReads reads;
    private final RandomWrites writes;
    private final StockFaults faults = new StockFaults();
    private final EmptyQualifiers emptyQualifiers;
    private final boolean hasFiles;
    private final Term table;

    private RandomCase(long seed) {
        dice = new Dice(seed);
        reads = new RandomReads(dice);
        writes = new RandomWrites(dice);
        emptyQualifiers = new EmptyQualifiers(dice.families);
        hasFiles = !dice.oneIn(5);
        table = table();
    }

    static List<Term> of(long seed, int operations) {
        return new RandomCase(seed).steps(operations);
    }

    /** A batch counts as its actions. */
    static List<Term> operations(Term step) {
        return step.is("batch") ? step.parts() : List.of(step);
    }

    private List<Term> steps(int operations) {
        List<Term> steps = new ArrayList<>(List.of(table));
        int upkeeps = 0;
        for (int done = 0; done < operations;) {
            boolean isUpkeepDue = done >= (upkeeps + 2) * operations / (UPKEEPS + 2);
            Term step = isUpkeepDue && hasFiles ? upkeep(upkeeps++) : step();
            faults.note(step);
            steps.add(step);
            done += operations(step).size();
            if (steps.size() % STEPS_PER_TIMESTAMP == 0) {
                dice.advanceTime();
            }
        }
        return steps;
    }

    private Term table() {
        return Term.of("table", dice.families.stream().map(this::family).toList(),
            dice.maybe(4, () -> Term.of("split", dice.key(1))));
    }

    private Term family(String name) {
        int versions = dice.pick(1, 1, 2, 3, 5, 100);
        boolean expires = dice.oneIn(3);
        String bloom = dice.pick("NONE", "ROW", "ROWCOL", "ROWPREFIX_FIXED_LENGTH");
        return Term.of("family", name, Term.of("VERSIONS", versions),
            expires ? Term.of("TTL", TTL_SECONDS) : null,
            expires && versions > 1 ? Term.of("MIN_VERSIONS", dice.below(Math.min(3, versions)))
                : null,
            dice.maybe(3, () -> Term.of("KEEP_DELETED_CELLS", dice.pick("TRUE", "TTL"))),
            Term.of("DATA_BLOCK_ENCODING",
                dice.pick("NONE", "PREFIX", "DIFF", "FAST_DIFF", "ROW_INDEX_V1")),
            dice.maybe(2, () -> Term.of("COMPRESSION", dice.pick("GZ", "SNAPPY", "LZ4", "ZSTD"))),
            Term.of("BLOOMFILTER", bloom), bloom.startsWith("ROWPREFIX")
                ? Term.of("RowPrefixBloomFilter.prefix_length", 1 + dice.below(2)) : null,
            Term.of("BLOCKSIZE", dice.pick(64, 256, 1024, 65536)));
    }

    /** Each acts on the region of its row. */
    private Term upkeep(int number) {
        return Term.of(number == 0 ? "flush"
            : dice.pick("flush", "flush", "flush", "flush", "flush", "compact", "compact", "split"),
            dice.row());
    }

    private Term step() {
        int kind = dice.below(100);
        return kind < 42 ? batch()
            : playable(kind < 57 ? writes::any : kind < 62 ? reads::get : reads::scan);
    }

    /**
     * Whether two actions of a batch get the same timestamp from the server is chance. That shows
     * within a row, and where a compaction keeps a marker unless every Put of the family is later.
     */
    private Term batch() {
        boolean onlyReads = dice.oneIn(2);
        List<Term> actions = dice.several(1, 40,
            () -> playable(onlyReads || dice.oneIn(3) ? reads::get : writes::any));
        Set<String> stampedRows = new HashSet<>();
        actions.removeIf(action -> faults.mayThrowUnchecked(action)
            || hasFiles && table.has("KEEP_DELETED_CELLS")
                && action.all().anyMatch(part -> part.is("delete") && Stamps.mayBeStamped(part))
            || Stamps.mayBeStamped(action) && !stampedRows.add(action.words().get(0)));
        return actions.isEmpty() ? batch() : Term.of("batch", actions);
    }

    private Term playable(Supplier<Term> choice) {
        while (true) {
            Term operation = choice.get();
            if (hasFiles && operation.is("scan") && faults.mayStayOpen(operation)) {
                continue;
            }
            if (Player.canSend(operation) && !faults.isSpoiled(operation)
                && (!hasFiles || emptyQualifiers.admit(operation))) {
                faults.note(operation);
                return operation;
            }
        }
    }
}
