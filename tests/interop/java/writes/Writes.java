package writes;

import static support.Cells.bytes;
import static support.Cells.put;
import static support.Cells.show;
import static support.Cells.text;

import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.util.Bytes;
import support.Cells;

/** Short ways to make and to show writes. Columns are written as {@code family:qualifier}. */
final class Writes {
    /** Later than any clock that the tests will meet. */
    static final long FUTURE = 9_000_000_000_000L;

    private Writes() {
    }

    static byte[] family(String column) {
        return bytes(column.substring(0, column.indexOf(':')));
    }

    static byte[] qualifier(String column) {
        return bytes(column.substring(column.indexOf(':') + 1));
    }

    /** Adds the amount to each column. */
    static Increment increment(byte[] row, long amount, String... columns) {
        Increment increment = new Increment(row);
        for (String column : columns) {
            increment.addColumn(family(column), qualifier(column), amount);
        }
        return increment;
    }

    /** The cells are in the notation of {@link Cells}. */
    static Append append(byte[] row, String cells) {
        Append append = new Append(row);
        put(row, cells).getFamilyCellMap().values().forEach(each -> each.forEach(append::add));
        return append;
    }

    static Put counter(byte[] row, String column, long timestamp, long count) {
        return new Put(row).addColumn(family(column), qualifier(column), timestamp,
            Bytes.toBytes(count));
    }

    /** As {@link Cells#show}, but without timestamps, and with 8-byte values as numbers. */
    static String values(Object result) {
        List<Cell> cells = ((Result) result).listCells();
        return cells == null ? "" : cells.stream().map(cell -> {
            byte[] value = CellUtil.cloneValue(cell);
            return show(cell).replaceFirst("@.*", "=")
                + (value.length == Long.BYTES ? Bytes.toLong(value) : text(value));
        }).collect(Collectors.joining(" "));
    }
}
