package dorsalreads;

import static org.apache.hadoop.hbase.CompareOperator.EQUAL;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Cells.show;
import static support.Cells.text;
import static support.Failures.assertRefused;

import java.io.IOException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.ColumnPrefixFilter;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterList.Operator;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.KeyOnlyFilter;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.filter.RegexStringComparator;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.GetRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.protobuf.ServiceException;
import org.junit.Before;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Patience;
import support.RawScan;
import support.Rows;
import support.Tables;
import support.Wire;

/** Reads that stock HBase refuses, gets wrong or does not limit. */
public class BeyondStockTest extends Bounded {
    private static final byte[] A = bytes("a");

    private final Rows rows = new Rows();
    private final byte[] row = rows.inRegion(1, "");
    private Table table;

    @Before
    public void connect() throws IOException {
        table = Api.BLOCKING.shared().table(Tables.scratch());
    }

    @Test
    public void closestRowBeforeFindsTheLastRowWithTheFamily() throws Exception {
        table.put(List.of(put(rows.inRegion(1, "1"), "a:q@1=first b:q@1=other"),
            put(rows.inRegion(1, "2"), "b:q@1=other"), put(rows.inRegion(1, "4"), "a:q@1=last")));

        assertEquals("a:q@1=first", show(lookBack(table.getName(), rows.inRegion(1, "3"), "a")));
        assertEquals("a:q@1=last", show(lookBack(table.getName(), rows.inRegion(1, "4"), "a")));
    }

    @Test
    public void closestRowBeforeInMetaKeepsToItsTable() throws Exception {
        TableName meta = TableName.META_TABLE_NAME;

        assertTrue(text(lookBack(meta, bytes("scratch,25,:"), "info").getRow())
            .startsWith("scratch,2,"));
        assertTrue(lookBack(meta, bytes("scratchy,25,:"), "info").isEmpty());
    }

    @Test
    public void filterThatPassesNothingSendsHeartbeatsWithCursors() throws Exception {
        // Each row takes the pattern half a million steps.
        table.put(IntStream.range(0, 300).mapToObj(i -> put(rows.inRegion(1, "" + i),
            "a:q=" + "a".repeat(1000) + "cb")).toList());
        Scan scan = rows.scan(1).setNeedCursorResult(true).setFilter(regex("(a)+[bd]"));
        Patience.eventually(() -> {
            try (Wire wire = Wire.toRegions()) {
                wire.setTimeouts(40, 500);
                RawScan raw = new RawScan(wire, RawScan.opening(table.getName(), scan, 9)
                    .setClientHandlesPartials(true).setClientHandlesHeartbeats(true));
                assertTrue(raw.first.getHeartbeatMessage() && raw.first.getMoreResultsInRegion());
                assertTrue(Bytes.startsWith(raw.first.getCursor().getRow().toByteArray(), row));
            }
        });
    }

    @Test
    public void noRowIsLostToAShortKeyOrAReversedHint() throws IOException {
        byte[] longer = rows.inRegion(1, "\\x00");
        table.put(List.of(put(row, "a:p@1=1 a:q@1=2"), put(longer, "a:q@1=3")));
        Filter either = new FilterList(Operator.MUST_PASS_ONE, new ColumnPrefixFilter(bytes("q")));

        assertEquals(List.of(text(longer)),
            rowKeys(drain(table, rows.scan(1).setFilter(new PrefixFilter(longer)))));
        assertEquals("a:q@1=2",
            show(drain(table, new Scan(new Get(row)).setReversed(true).setFilter(either)).get(0)));
    }

    @Test
    public void runawayPatternStopsAtTheMatchLimit() throws IOException {
        table.put(put(row, "a:q=" + "a".repeat(60) + "!"));

        assertRefused("match limit", () -> table.get(new Get(row).setFilter(regex("^(a+)+$"))));
    }

    @Test
    public void usersOwnClassesAndWhatPcre2LacksAreRefusedByName() {
        RegexStringComparator japanese = new RegexStringComparator("a");
        japanese.setCharset(Charset.forName("Shift_JIS"));

        assertFilterRefused("BeyondStockTest\\$1", new FilterList(new KeyOnlyFilter() { }));
        assertFilterRefused("BeyondStockTest\\$2",
            new ValueFilter(EQUAL, new BinaryComparator(A) { }));
        assertFilterRefused("Shift_JIS", new ValueFilter(EQUAL, japanese));
        assertFilterRefused("InGreek", regex("\\p{InGreek}"));
    }

    @Test
    public void nestingHasALimit() throws IOException {
        table.put(put(row, "a:q@1=v"));
        Filter filter = new KeyOnlyFilter();
        for (int depth = 1; depth < 100; depth++) {
            filter = new FilterList(filter);
        }

        assertEquals("a:q@1=", show(table.get(new Get(row).setFilter(filter))));
        assertFilterRefused("nested over 100", new FilterList(filter));
    }

    private void assertFilterRefused(String name, Filter filter) {
        assertRefused(name, () -> table.get(new Get(row).setFilter(filter)));
        assertRefused(name, () -> drain(table, rows.scan(1).setFilter(filter)));
    }

    private static Filter regex(String pattern) {
        return new ValueFilter(EQUAL, new RegexStringComparator(pattern));
    }

    private static Result lookBack(TableName name, byte[] from, String family)
        throws IOException, ServiceException {
        ClientProtos.Get.Builder get = ProtobufUtil.toGet(new Get(from).addFamily(bytes(family)))
            .toBuilder().setClosestRowBefore(true);
        try (Wire wire = Wire.toRegions()) {
            return ProtobufUtil.toResult(wire.stub().get(null, GetRequest.newBuilder()
                .setRegion(Wire.region(name, from)).setGet(get).build()).getResult());
        }
    }
}
