package reads;

import static org.apache.hadoop.hbase.CompareOperator.EQUAL;
import static org.apache.hadoop.hbase.CompareOperator.GREATER;
import static org.apache.hadoop.hbase.CompareOperator.LESS;
import static org.apache.hadoop.hbase.CompareOperator.NOT_EQUAL;
import static org.apache.hadoop.hbase.CompareOperator.NO_OP;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Cells.showWithRows;
import static support.Failures.assertFails;
import static support.Failures.assertRefused;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.metrics.ScanMetrics;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.ColumnCountGetFilter;
import org.apache.hadoop.hbase.filter.ColumnPaginationFilter;
import org.apache.hadoop.hbase.filter.ColumnPrefixFilter;
import org.apache.hadoop.hbase.filter.ColumnRangeFilter;
import org.apache.hadoop.hbase.filter.ColumnValueFilter;
import org.apache.hadoop.hbase.filter.DependentColumnFilter;
import org.apache.hadoop.hbase.filter.FamilyFilter;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterList.Operator;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.FilterWrapper;
import org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter;
import org.apache.hadoop.hbase.filter.FirstKeyValueMatchingQualifiersFilter;
import org.apache.hadoop.hbase.filter.FuzzyRowFilter;
import org.apache.hadoop.hbase.filter.InclusiveStopFilter;
import org.apache.hadoop.hbase.filter.KeyOnlyFilter;
import org.apache.hadoop.hbase.filter.MultiRowRangeFilter.RowRange;
import org.apache.hadoop.hbase.filter.MultiRowRangeFilter;
import org.apache.hadoop.hbase.filter.MultipleColumnPrefixFilter;
import org.apache.hadoop.hbase.filter.PageFilter;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.filter.QualifierFilter;
import org.apache.hadoop.hbase.filter.RandomRowFilter;
import org.apache.hadoop.hbase.filter.RowFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueExcludeFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.filter.SkipFilter;
import org.apache.hadoop.hbase.filter.TimestampsFilter;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.filter.WhileMatchFilter;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ScanRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ScanResponse;
import org.apache.hadoop.hbase.util.Pair;
import org.junit.Before;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized.Parameter;
import org.junit.runners.Parameterized.Parameters;
import org.junit.runners.Parameterized;
import support.Api;
import support.Bounded;
import support.Client;
import support.RawScan;
import support.Tables;
import support.Wire;

/** Each of HBase's filters, on the same cells in memory and in store files. */
@RunWith(Parameterized.class)
public class FilterTest extends Bounded {
    private static final byte[] A = bytes("a");
    private static final byte[] B = bytes("b");
    private static final byte[] X = bytes("x");
    private static final byte[] Y = bytes("y");
    private static final String R1 = "r1[a:x@3=new a:y@2=1 b:x@2=p]";
    private static final String R2 = "r2[a:x@1=old a:z@5=2]";
    private static final String R3 = "r3[a:y@1=1 b:y@1=q]";
    private static final String S1 = "s1[b:z@4=new]";

    @Parameter
    public boolean isFlushed;

    private Table table;

    @Parameters(name = "flushed={0}")
    public static List<Boolean> places() {
        return List.of(false, true);
    }

    /** The second region starts at r3. */
    @Before
    public void fill() throws IOException {
        Client client = Api.BLOCKING.shared();
        TableName name = TableName.valueOf("filtered_" + isFlushed);
        table = client.table(name);
        if (client.admin().tableExists(name)) {
            return;
        }
        Tables.create(Tables.describe(name.toString(), Tables.family("a").setMaxVersions(3),
            Tables.family("b")), "r3");
        table.put(List.of(put(bytes("r1"), "a:x@3=new a:x@2=mid a:x@1=old a:y@2=1 b:x@2=p"),
            put(bytes("r2"), "a:x@1=old a:z@5=2"), put(bytes("r3"), "a:y@1=1 b:y@1=q"),
            put(bytes("s1"), "b:z@4=new")));
        if (isFlushed) {
            client.admin().flush(name);
        }
    }

    @Test
    public void byRowKey() throws IOException {
        check(new RowFilter(GREATER, binary("r2")), R3, S1);
        check(new RowFilter(NO_OP, binary("r2")));
        check(new PrefixFilter(bytes("r")), R1, R2, R3);
        check(new PrefixFilter(bytes("s")), S1);
        check(new RandomRowFilter(1), R1, R2, R3, S1);
        check(new RandomRowFilter(0));
        assertScan(new Scan().setFilter(new InclusiveStopFilter(bytes("r2"))), R1, R2);
        assertScan(new Scan().setReversed(true).setFilter(new InclusiveStopFilter(bytes("r2"))),
            S1, R3, R2);
    }

    @Test
    public void byRangesAndFuzzyKeys() throws IOException {
        assertScan(new Scan().setFilter(new MultiRowRangeFilter(new ArrayList<>(List.of(
            new RowRange("r1", false, "r2", true), new RowRange("s", true, "", false))))), R2, S1);
        assertScan(new Scan().setFilter(
            new FuzzyRowFilter(List.of(Pair.newPair(bytes("?1"), new byte[] {1, 0})))), R1, S1);
    }

    @Test
    public void pagesAreCountedInEachRegion() throws IOException {
        assertScan(new Scan().setFilter(new PageFilter(1)), R1, R3);
        assertScan(new Scan().setFilter(new PageFilter(0)));
    }

    @Test
    public void byColumn() throws IOException {
        check(new FamilyFilter(EQUAL, binary("b")), "r1[b:x@2=p]", "r3[b:y@1=q]", S1);
        check(new QualifierFilter(GREATER, binary("y")), "r2[a:z@5=2]", S1);
        check(new ColumnPrefixFilter(Y), "r1[a:y@2=1]", R3);
        check(new ColumnRangeFilter(X, false, bytes("z"), false), "r1[a:y@2=1]", R3);
        check(new MultipleColumnPrefixFilter(Tables.keys("z", "x")), "r1[a:x@3=new b:x@2=p]", R2,
            S1);
    }

    @Test
    @SuppressWarnings("deprecation")
    public void byRankInTheRow() throws IOException {
        check(new FirstKeyOnlyFilter(), "r1[a:x@3=new]", "r2[a:x@1=old]", "r3[a:y@1=1]", S1);
        check(new ColumnPaginationFilter(1, 1), "r1[a:y@2=1]", "r2[a:z@5=2]", "r3[b:y@1=q]");
        check(new ColumnPaginationFilter(2, Y), "r1[a:y@2=1 b:x@2=p]", "r2[a:z@5=2]", R3, S1);
        check(new FirstKeyValueMatchingQualifiersFilter(Set.of(Y)), "r1[a:x@3=new a:y@2=1]", R2,
            "r3[a:y@1=1]", S1);
    }

    @Test
    public void rowOverTheColumnCountEndsItsFamiliesInTheRegion() throws IOException {
        assertScan(new Scan().setFilter(new ColumnCountGetFilter(1)), "r1[a:x@3=new]",
            "r3[a:y@1=1]");
    }

    @Test
    public void olderVersionStandsInForOneThatIsFilteredOut() throws IOException {
        check(new ValueFilter(EQUAL, binary("old")), "r1[a:x@1=old]", "r2[a:x@1=old]");
        check(new ColumnValueFilter(A, X, LESS, bytes("n")), false, "r1[a:x@2=mid]");
        for (boolean canHint : places()) {
            check(new TimestampsFilter(List.of(1L, 4L), canHint), "r1[a:x@1=old]", "r2[a:x@1=old]",
                R3, S1);
        }
    }

    @Test
    public void valuesAreStrippedOnlyByTheMembersThatPassTheCell() throws IOException {
        check(any(all(new ColumnPrefixFilter(bytes("z")), new KeyOnlyFilter(true)),
            new ValueFilter(EQUAL, binary("q"))), false,
            "r2[a:z@5=\\x00\\x00\\x00\\x01]", "r3[b:y@1=q]", "s1[b:z@4=\\x00\\x00\\x00\\x03]");
        check(all(new KeyOnlyFilter(), new ValueFilter(EQUAL, binary("2"))), "r2[a:z@5=]");
    }

    @Test
    public void byTheValueOfOneColumn() throws IOException {
        SingleColumnValueFilter older = new SingleColumnValueFilter(A, X, EQUAL, bytes("mid"));
        check(older, R3, S1);
        older.setLatestVersionOnly(false);
        check(older, R1, R3, S1);
        older.setFilterIfMissing(true);
        check(older, false, R1);
        check(new SingleColumnValueExcludeFilter(A, Y, EQUAL, bytes("1")), "r1[a:x@3=new b:x@2=p]",
            R2, "r3[b:y@1=q]", S1);
        check(new DependentColumnFilter(A, Y, true), "r1[b:x@2=p]", "r3[b:y@1=q]");
    }

    @Test
    public void familiesOnDemandAreReadLastAndNeverInReverse() throws IOException {
        SingleColumnValueFilter filter = new SingleColumnValueFilter(B, X, EQUAL, bytes("p"));
        filter.setFilterIfMissing(true);
        Scan reversed = new Scan().setReversed(true).setFilter(filter);

        check(filter, false, R1);
        assertRefused("CFs on demand", () -> drain(table, new Scan(reversed)));
        assertScan(reversed.setLoadColumnFamiliesOnDemand(false), R1);
    }

    @Test
    public void wrappersRejectTheRowOrEndTheScan() throws IOException {
        check(new SkipFilter(new ValueFilter(NOT_EQUAL, binary("2"))), R1, R3, S1);
        Filter untilR2 = new WhileMatchFilter(new RowFilter(NOT_EQUAL, binary("r2")));
        assertScan(new Scan().setFilter(untilR2), R1, R3, S1);
        assertScan(new Scan().setFilter(untilR2).setCaching(1), R1);
        check(new FilterWrapper(new PrefixFilter(bytes("s"))), false, S1);
    }

    @Test
    public void orderOfAListMatters() throws IOException {
        Filter one = new ValueFilter(EQUAL, binary("1"));

        check(all(one, new FirstKeyOnlyFilter()), "r1[a:y@2=1]", "r3[a:y@1=1]");
        check(all(new FirstKeyOnlyFilter(), one), "r3[a:y@1=1]");
        check(any(new PrefixFilter(bytes("r2")), new PrefixFilter(bytes("s"))), R2, S1);
        check(any(), R1, R2, R3, S1);
    }

    @Test
    public void onlyAFilterOfCellsLetsRowsBeSplit() throws IOException {
        Filter whole = new SingleColumnValueFilter(A, X, EQUAL, bytes("new"));
        Scan inParts = new Scan().withStopRow(bytes("r2")).setMaxResultSize(1)
            .setAllowPartialResults(true);

        assertScan(new Scan(inParts).setFilter(new ColumnPrefixFilter(X)), "r1[a:x@3=new]",
            "r1[b:x@2=p]");
        assertScan(new Scan(inParts).setFilter(whole), R1);
        assertScan(new Scan().setBatch(1).setFilter(new ColumnPrefixFilter(Y)), "r1[a:y@2=1]",
            "r3[a:y@1=1]", "r3[b:y@1=q]");
        try (Wire wire = Wire.toRegions()) {
            ScanRequest.Builder open =
                RawScan.opening(table.getName(), new Scan().setBatch(1).setFilter(whole), 1);
            IOException failure = assertFails(IOException.class, () -> new RawScan(wire, open));
            assertFalse(failure instanceof DoNotRetryIOException);
            assertTrue(failure.getMessage().contains("Cannot set batch"));
        }
    }

    @Test
    public void finishedFilterEndsTheWholeScanOnlyWithAnEmptyReply() throws Exception {
        for (String prefix : List.of("q", "r1")) {
            try (Wire wire = Wire.toRegions()) {
                Scan scan = new Scan().setFilter(new PrefixFilter(bytes(prefix)));
                ScanResponse reply =
                    new RawScan(wire, RawScan.opening(table.getName(), scan, 9)).first;

                assertEquals(prefix.equals("r1"), reply.getMoreResults());
                assertFalse(reply.getMoreResultsInRegion());
            }
        }
    }

    @Test
    public void batchBeforeHiddenCellsMayHaveMoreUnlessItEndsTheRegion() throws IOException {
        List<Result> batches = drain(table,
            new Scan().addFamily(A).setTimeRange(1, 2).setBatch(1).setAllowPartialResults(true));

        assertEquals(List.of("r1", "r2", "r3"), rowKeys(batches));
        assertEquals(List.of(true, false, false),
            batches.stream().map(Result::mayHaveMoreCellsInRow).toList());
    }

    @Test
    public void suchBatchesCountTowardsALimitOnlyWithinTheirRegion() throws IOException {
        Scan scan =
            new Scan().addFamily(A).setTimeRange(1, 2).setBatch(1).setAllowPartialResults(true);

        assertEquals(List.of("r1"), rowKeys(drain(table, new Scan(scan).setLimit(1))));
        assertEquals(List.of("r1", "r2", "r3"), rowKeys(drain(table, new Scan(scan).setLimit(2))));
    }

    @Test
    public void metricsCountTheRowsScannedAndFiltered() throws IOException {
        Scan scan = new Scan().setFilter(new ValueFilter(EQUAL, binary("1")))
            .setScanMetricsEnabled(true);
        try (ResultScanner scanner = table.getScanner(scan)) {
            assertEquals(List.of("r1", "r3"), rowKeys(drain(scanner)));
            ScanMetrics metrics = scanner.getScanMetrics();
            assertEquals(4, metrics.countOfRowsScanned.get());
            assertEquals(2, metrics.countOfRowsFiltered.get());
            assertEquals(isFlushed, metrics.countOfBlockBytesScanned.get() > 0);
        }
    }

    @Test
    public void metricsCountTheRowWhoseKeyFinishesAListThatSeeks() throws IOException {
        Scan scan = new Scan().addFamily(A).setScanMetricsEnabled(true).setFilter(
            new FilterList(new InclusiveStopFilter(bytes("r")), new ColumnPrefixFilter(Y)));
        try (ResultScanner scanner = table.getScanner(scan)) {
            assertEquals(List.of(), rowKeys(drain(scanner)));
            assertEquals(1, scanner.getScanMetrics().countOfRowsScanned.get());
            assertEquals(1, scanner.getScanMetrics().countOfRowsFiltered.get());
        }
    }

    @Test
    public void queryMetricsCountTheBlocksRead() throws IOException {
        Get get = new Get(bytes("r1"));
        get.setQueryMetricsEnabled(true);

        for (Result result : List.of(table.get(get), drain(table, new Scan(get)).get(0))) {
            assertEquals(isFlushed, result.getMetrics().getBlockBytesScanned() > 0);
        }
    }

    private void check(Filter filter, String... rows) throws IOException {
        check(filter, true, rows);
    }

    /** With a Scan, a Multi of Gets and, if asked, a reversed Scan. */
    private void check(Filter filter, boolean alsoReversed, String... rows) throws IOException {
        assertScan(new Scan().setFilter(filter), rows);
        List<Get> gets = Stream.of("r1", "r2", "r3", "s1")
            .map(row -> new Get(bytes(row)).setFilter(filter)).toList();
        assertEquals("Gets with " + filter, String.join(" ", rows),
            showWithRows(Stream.of(table.get(gets)).filter(found -> !found.isEmpty()).toList()));
        if (alsoReversed) {
            assertScan(new Scan().setReversed(true).setFilter(filter),
                Stream.of(rows).sorted((a, b) -> b.compareTo(a)).toArray(String[]::new));
        }
    }

    private void assertScan(Scan scan, String... rows) throws IOException {
        assertEquals(scan.getFilter() + (scan.isReversed() ? ", reversed" : ""),
            String.join(" ", rows), showWithRows(drain(table, scan)));
    }

    private static BinaryComparator binary(String operand) {
        return new BinaryComparator(bytes(operand));
    }

    private static Filter all(Filter... members) {
        return new FilterList(Operator.MUST_PASS_ALL, members);
    }

    private static Filter any(Filter... members) {
        return new FilterList(Operator.MUST_PASS_ONE, members);
    }
}
