package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Cells.show;
import static support.Cells.showWithRows;
import static support.Cells.text;
import static support.Failures.assertFails;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.Before;
import org.junit.Test;
import support.BothClients;
import support.Cells;
import support.Tables;

/** Scans of {@link Tables#grid}, and of rows of their own where they write. */
public class ScanTest extends BothClients {
    private static final int LAST = Tables.GRID_ROWS - 1;

    private Table grid;

    @Before
    public void openGrid() throws IOException {
        grid = client.table(Tables.grid());
    }

    @Test
    public void fullScanCrossesEveryRegionAtAnyCaching() throws IOException {
        // Ten rows end exactly with the first region.
        for (int caching : List.of(1, 7, 10, Integer.MAX_VALUE)) {
            assertRows(0, LAST, new Scan().setCaching(caching));
        }
    }

    @Test
    public void reversedScanCrossesEveryRegionAndCellsStillAscend() throws IOException {
        for (int caching : List.of(1, 7, 10, Integer.MAX_VALUE)) {
            assertRows(LAST, 0, new Scan().setReversed(true).setCaching(caching));
        }
    }

    @Test
    public void startIsInclusiveAndStopExclusiveUnlessFlagged() throws IOException {
        assertRows(5, 29, range("r05", true, "r30", false));
        assertRows(6, 30, range("r05", false, "r30", true));
        assertRows(30, 6, range("r30", true, "r05", false).setReversed(true));
        assertRows(29, 5, range("r30", false, "r05", true).setReversed(true));
    }

    @Test
    public void boundsMayFallOnRegionBoundaries() throws IOException {
        assertRows(10, 24, range("r10", true, "r25", false));
        assertRows(11, 25, range("r10", false, "r25", true));
        assertRows(25, 11, range("r25", true, "r10", false).setReversed(true));
        assertRows(24, 10, range("r25", false, "r10", true).setReversed(true));
    }

    @Test
    public void boundsNeedNotBeRows() throws IOException {
        assertRows(6, 12, range("r05x", true, "r12x", false));
        assertRows(12, 6, range("r12x", true, "r05x", false).setReversed(true));
        assertRows(41, LAST, range("r40aa", true, "", false));
        assertRows(40, 0, range("r40aa", true, "", false).setReversed(true));
        assertRows(LAST, 50, range("\\xFF", true, "r5", false).setReversed(true));
        assertRows(20, 29, new Scan().setStartStopRowForPrefixScan(bytes("r2")));
    }

    @Test
    public void equalBoundsGiveThatRowOnlyIfBothAreInclusive() throws IOException {
        assertRows(12, 12, range("r12", true, "r12", true));
        assertRows(12, 12, range("r12", true, "r12", true).setReversed(true));
        assertEquals(List.of(), drain(grid, range("r12", false, "r12", false)));
    }

    @Test
    public void rangeWithoutRowsIsEmpty() throws IOException {
        assertEquals(List.of(), drain(grid, range("s", true, "", false)));
        assertEquals(List.of(), drain(grid, range("r40a", true, "r40b", false)));
        assertEquals(List.of(), drain(grid, range("r20", true, "r15", false)));
        assertEquals(List.of(), drain(grid, range("a", true, "", false).setReversed(true)));
    }

    @Test
    public void limitCountsRowsAcrossRegions() throws IOException {
        assertRows(0, 0, new Scan().setOneRowLimit());
        assertRows(0, 9, new Scan().setLimit(10));
        assertRows(0, 26, new Scan().setLimit(27).setCaching(4));
        assertRows(LAST, 35, new Scan().setReversed(true).setLimit(25));
        assertRows(0, LAST, new Scan().setLimit(1000));
    }

    @Test
    public void readTypeAndPrefetchDoNotChangeTheAnswer() throws IOException {
        for (Scan.ReadType type : Scan.ReadType.values()) {
            assertRows(0, LAST, new Scan().setReadType(type).setCacheBlocks(false));
        }
        assertRows(0, LAST, new Scan().setAsyncPrefetch(true).setCaching(8));
    }

    @Test
    public void columnsAndTimeAreSelectedInEveryRow() throws IOException {
        Scan scan = range("r09", true, "r11", false).addColumn(bytes("a"), bytes("z"))
            .addColumn(bytes("a"), bytes("x")).addFamily(bytes("b")).setTimeRange(2, 5);

        assertEquals("r09[a:z@3=r09 b:x@4=r09] r10[a:z@3=r10 b:x@4=r10]",
            showWithRows(drain(grid, scan)));
        assertEquals(List.of(), drain(grid, new Scan().addColumn(bytes("a"), bytes("absent"))));
    }

    @Test
    public void batchCutsRowsIntoPieces() throws IOException {
        String r09 = "r09[a:x@1=r09 a:y@2=r09] r09[a:z@3=r09 b:x@4=r09] r09[b:y@5=r09]";
        String r10 = r09.replace("r09", "r10");

        assertEquals(r09 + " " + r10,
            showWithRows(drain(grid, range("r09", true, "r11", false).setBatch(2))));
        assertEquals(r10 + " " + r09, showWithRows(drain(grid,
            range("r10", true, "r09", true).setReversed(true).setBatch(2).setCaching(1))));
    }

    @Test
    public void batchAsWideAsTheRowLeavesItWhole() throws IOException {
        assertRows(0, LAST, new Scan().setBatch(5));
    }

    @Test
    public void limitCountsRowsAndNotPieces() throws IOException {
        assertEquals(List.of("r00", "r00", "r00", "r01", "r01", "r01"),
            rowKeys(drain(grid, new Scan().setBatch(2).setLimit(2))));
        assertRows(8, 11, range("r08", true, "", false).setMaxResultSize(1).setLimit(4));
    }

    @Test
    public void clientJoinsRowsThatTheSizeLimitCut() throws IOException {
        assertRows(8, 12, range("r08", true, "r12", true).setMaxResultSize(1));
        assertRows(12, 8, range("r12", true, "r08", true).setReversed(true).setMaxResultSize(1));
        assertRows(0, LAST, new Scan().setMaxResultSize(700));
    }

    @Test
    public void partialRowsArriveCellByCellWhenAllowed() throws IOException {
        List<Result> pieces = drain(grid,
            range("r09", true, "r11", false).setMaxResultSize(1).setAllowPartialResults(true));

        assertEquals(List.of((Tables.gridCells("r09") + " " + Tables.gridCells("r10")).split(" ")),
            pieces.stream().map(Cells::show).toList());
        assertTrue(pieces.subList(0, 4).stream().allMatch(Result::mayHaveMoreCellsInRow));
    }

    @Test
    public void unknownFamilyIsAnError() {
        assertFails(NoSuchColumnFamilyException.class,
            () -> drain(grid, new Scan().addFamily(bytes("nope"))));
    }

    @Test
    public void rowsSortAsUnsignedBytes() throws IOException {
        List<String> keys = Stream.of("", "\\x00", "\\x00\\x00", "\\x01", "\\x7F", "\\x80", "\\xFF",
            "\\xFF\\x00", "\\xFF\\xFF").map(suffix -> text(rows.inRegion(1, suffix))).toList();
        List<String> descending = new ArrayList<>(keys);
        Collections.reverse(descending);
        table.put(descending.stream().map(key -> put(bytes(key), "a:q=v")).toList());

        assertEquals(keys, rowKeys(drain(table, rows.scan(1))));
        assertEquals(descending, rowKeys(drain(table,
            range(descending.get(0), true, keys.get(0), true).setReversed(true))));
    }

    @Test
    public void longRunOfDeletedRowsDoesNotEndAScan() throws IOException {
        List<byte[]> keys = IntStream.range(0, 3000)
            .mapToObj(i -> rows.inRegion(1, String.format("%04d", i))).toList();
        table.put(keys.stream().map(key -> put(key, "a:q@1=v")).toList());
        table.delete(new ArrayList<>(keys.subList(1, keys.size() - 1).stream()
            .map(key -> new Delete(key).addFamily(bytes("a"))).toList()));
        String first = text(keys.get(0));
        String last = text(keys.get(keys.size() - 1));

        assertEquals(List.of(first, last), rowKeys(drain(table, rows.scan(1).setCaching(1))));
        assertEquals(List.of(last, first),
            rowKeys(drain(table, range(last, true, first, true).setReversed(true))));
    }

    @Test
    public void openScannerDoesNotSeeLaterWrites() throws IOException {
        for (String suffix : List.of("a", "b", "c", "d", "e", "f", "g", "h")) {
            table.put(put(rows.inRegion(1, suffix), "a:q@1=old b:q@1=old"));
        }
        List<Result> before = drain(table, rows.scan(1));

        // The tiny size keeps the async client from fetching far ahead.
        try (ResultScanner scanner = table.getScanner(rows.scan(1).setMaxResultSize(1))) {
            List<Result> seen = new ArrayList<>(List.of(scanner.next()));
            table.put(put(rows.inRegion(1, "e"), "a:q@1=overwritten b:q@2=newer b:r@1=added"));
            table.put(put(rows.inRegion(1, "ff"), "a:q@1=inserted"));
            table.delete(new Delete(rows.inRegion(1, "g")));
            seen.addAll(drain(scanner));

            assertEquals(showWithRows(before), showWithRows(seen));
        }
    }

    private static Scan range(String start, boolean withStart, String stop, boolean withStop) {
        return new Scan().withStartRow(bytes(start), withStart).withStopRow(bytes(stop), withStop);
    }

    private void assertRows(int first, int last, Scan scan) throws IOException {
        List<Result> results = drain(grid, scan);
        assertEquals(Tables.gridRows(first, last), rowKeys(results));
        for (Result result : results) {
            assertEquals(Tables.gridCells(text(result.getRow())), show(result));
        }
    }
}
