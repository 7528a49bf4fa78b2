package support;

import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * A notation for cells: {@code family:qualifier@timestamp=value}, with spaces between cells and
 * {@code \xNN} for any byte. A cell to be written may leave out its timestamp.
 */
public final class Cells {
    private static final Pattern CELL = Pattern.compile("(\\w+):([^@=]*)(?:@(\\d+))?=(.*)");

    private Cells() {
    }

    public static byte[] bytes(String text) {
        return Bytes.toBytesBinary(text);
    }

    public static String text(byte[] bytes) {
        return Bytes.toStringBinary(bytes);
    }

    public static Put put(byte[] row, String cells) {
        Put put = new Put(row);
        for (String cell : cells.split(" ")) {
            Matcher parts = CELL.matcher(cell);
            assertTrue(cell, parts.matches());
            long timestamp = parts.group(3) == null ? HConstants.LATEST_TIMESTAMP
                : Long.parseLong(parts.group(3));
            put.addColumn(bytes(parts.group(1)), bytes(parts.group(2)), timestamp,
                bytes(parts.group(4)));
        }
        return put;
    }

    public static String show(Cell cell) {
        return text(CellUtil.cloneFamily(cell)) + ":" + text(CellUtil.cloneQualifier(cell)) + "@"
            + cell.getTimestamp() + "=" + text(CellUtil.cloneValue(cell));
    }

    public static String show(Result result) {
        return result.isEmpty() ? ""
            : result.listCells().stream().map(Cells::show).collect(Collectors.joining(" "));
    }

    /** Results as {@code row[cells] row[cells]}. */
    public static String showWithRows(List<Result> results) {
        return results.stream().map(result -> text(result.getRow()) + "[" + show(result) + "]")
            .collect(Collectors.joining(" "));
    }

    public static List<String> rowKeys(List<Result> results) {
        return results.stream().map(result -> text(result.getRow())).toList();
    }

    public static List<Result> drain(Table table, Scan scan) throws IOException {
        try (ResultScanner scanner = table.getScanner(scan)) {
            return drain(scanner);
        }
    }

    public static List<Result> drain(ResultScanner scanner) throws IOException {
        List<Result> results = new ArrayList<>();
        for (Result result = scanner.next(); result != null; result = scanner.next()) {
            results.add(result);
        }
        return results;
    }
}
