package differential;

import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Where stock HBase hangs, loses rows, or answers differently for the same cells in memory and in
 * files. docs/compatibility.md gives the cases, and RightAnswersTest holds Dorsal to them. An
 * instance follows one case.
 */
final class StockFaults {
    private static final String[] SEEK_ROWS =
        {"PrefixFilter", "FuzzyRowFilter", "MultiRowRangeFilter"};
    private static final String[] SEEK_CELLS = {"ColumnPrefixFilter", "MultipleColumnPrefixFilter",
        "ColumnRangeFilter", "ColumnPaginationFromFilter", "TimestampsFilter"};

    private final Set<byte[]> rows = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    private final Set<byte[]> rowsWithEmptyQualifier = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    private boolean hasFiles;

    /** For every step that is played. */
    void note(Term step) {
        hasFiles |= Player.isUpkeep(step);
        step.all().filter(Requests::isMutation).forEach(write -> {
            rows.add(write.bytes(0));
            if (write.parts().stream().anyMatch(part -> part.is("cell")
                && part.bytes(1).length == 0)) {
                rowsWithEmptyQualifier.add(write.bytes(0));
            }
        });
    }

    /** Such an operation is not sent: it might never end, or write on a misread condition. */
    boolean isSpoiled(Term operation) {
        return operation.has("reversed") && operation.all().anyMatch(filter ->
                filter.is("FuzzyRowFilter", "MultiRowRangeFilter") || filter.is("PrefixFilter")
                    && rows.contains(PrivateCellUtil.increaseLastNonMaxByte(filter.bytes(0))))
            || operation.is("check") && (misreadsCells(operation) || mayFailOnOneSide(operation));
    }

    /**
     * Whether an operation may end in one of Java's unchecked exceptions. In a batch, stock then
     * fails all actions, though it has applied some. A scanner it leaves open, which keeps later
     * flushes from dropping anything.
     */
    boolean mayThrowUnchecked(Term operation) {
        return mayFailOnOneSide(operation)
            || operation.all().anyMatch(term -> switch (term.name()) {
                case "Long", "BigDecimal" -> operation.has("raw");
                case "if", "ColumnValueFilter", "SingleColumnValueFilter",
                    "SingleColumnValueExcludeFilter" -> term.words().contains("NO_OP");
                default -> false;
            });
    }

    /**
     * Whether a scan may leave something open on stock. It refuses to load families on demand in
     * reverse, but holds on to their files, which a split then revives though they were compacted.
     */
    boolean mayStayOpen(Term scan) {
        return mayThrowUnchecked(scan)
            || scan.has("reversed") && scan.has("ifMissing", "ColumnValueFilter");
    }

    /**
     * Whether stock's answer may be wrong in a way that explains how Dorsal's differs. Nothing
     * excuses a write, since the tables would differ from then on.
     */
    boolean excuses(Term operation, String expected, String actual) {
        if (!Player.isRead(operation)) {
            return false;
        }
        if (Player.withoutMetrics(expected).equals(Player.withoutMetrics(actual))) {
            return miscounts(operation);
        }
        if (expected.startsWith("throws") || actual.startsWith("throws")) {
            return mayFailOnOneSide(operation);
        }
        return misreadsCells(operation) || misreadsScan(operation);
    }

    private boolean mayFailOnOneSide(Term read) {
        return read.all().anyMatch(StockFaults::lacksVerdictOrHint)
            || read.has("raw") && read.has("BinaryComponent")
            || mayMeetFalseRow(read) && read.has("PrefixFilter", "BinaryComponent");
    }

    private boolean misreadsCells(Term read) {
        return read.all().anyMatch(filter -> switch (filter.name()) {
            case "PrefixFilter" -> rows.stream().anyMatch(row -> row.length < filter.bytes(0).length
                && Bytes.startsWith(filter.bytes(0), row));
            case "TimestampsFilter" -> filter.flag(0);
            case "ColumnPaginationFilter", "ColumnCountGetFilter" -> meetsEmptyQualifier(read);
            case "DependentColumnFilter" -> filter.bytes(1).length == 0;
            case "SingleColumnValueFilter", "SingleColumnValueExcludeFilter" ->
                filter.bytes(1).length == 0 && filter.has("anyVersion");
            case "SkipFilter", "WhileMatchFilter" ->
                filter.has("ValueFilter", "TimestampsFilter") && meetsEmptyQualifier(read);
            default -> filter.is(SEEK_CELLS) && meetsEmptyQualifier(read);
        });
    }

    private boolean misreadsScan(Term read) {
        return read.is("scan") && read.all().anyMatch(filter -> switch (filter.name()) {
            case "limit" -> read.has("batch") && read.has("bytes");
            case "PrefixFilter" -> read.has("reversed") && filter.words().get(0).endsWith("\\xFF");
            case "FuzzyRowFilter" -> filter.parts().stream().anyMatch(
                key -> rows.stream().anyMatch(row -> row.length < key.bytes(0).length));
            case "AnyFilter" -> read.has("reversed") && filter.has(SEEK_CELLS);
            case "AllFilter" -> filter.has("WhileMatchFilter") && filter.has(SEEK_ROWS);
            case "WhileMatchFilter" -> mayMeetFalseRow(read);
            default -> false;
        });
    }

    /**
     * Stock counts a row again when it goes on with it, none in files that it leaves shut, and one
     * more after the row that ended a scan.
     */
    private boolean miscounts(Term scan) {
        return hasFiles || scan.has(SEEK_ROWS) || scan.has("time", "familyTime", "batch", "bytes",
            "ifMissing", "ColumnValueFilter", "WhileMatchFilter");
    }

    /** In a raw scan, that is where families' markers are too. */
    private boolean meetsEmptyQualifier(Term read) {
        return read.is("scan") ? read.has("raw") || !rowsWithEmptyQualifier.isEmpty()
            : rowsWithEmptyQualifier.contains(read.bytes(0));
    }

    /** Reading named columns from files, stock shows filters its start key as if it were a row. */
    private boolean mayMeetFalseRow(Term read) {
        return hasFiles && read.parts().stream().anyMatch(part -> part.is("column"));
    }

    /** Wrappers pass no row on to the filter inside, and no hint back. Fuzzy keys can run out. */
    private static boolean lacksVerdictOrHint(Term filter) {
        return filter.is("SkipFilter") && filter.has("MultiRowRangeFilter")
            || filter.is("AllFilter") && filter.all().anyMatch(inner -> inner.is("FuzzyRowFilter")
                || inner.is("SkipFilter", "WhileMatchFilter")
                    && (inner.has(SEEK_ROWS) || inner.has(SEEK_CELLS)));
    }
}
