package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Cells.show;
import static support.Failures.assertCause;
import static support.Failures.assertRefused;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Table;
import org.junit.AfterClass;
import org.junit.Before;
import org.junit.BeforeClass;
import org.junit.Test;
import support.BothClients;
import support.Tables;

/** Cells at the limit of 10 MiB, in a table of their own so that no other one is flushed. */
public class LargeCellTest extends BothClients {
    private static final int CELL_BYTES_MAX = 10 << 20;
    private static final byte[] FAMILY = bytes("a");
    private static final byte[] QUALIFIER = bytes("q");

    private static TableName name;

    private Table large;

    @BeforeClass
    public static void createTable() throws IOException {
        name = Tables.create(Tables.describe("large", Tables.family("a")), "2");
    }

    @AfterClass
    public static void dropTable() throws IOException {
        Tables.drop(name);
    }

    @Before
    public void openTable() throws IOException {
        large = client.table(name);
    }

    @Test
    public void largestCellSurvivesGetAndScan() throws IOException {
        byte[] value = valueFilling(row, CELL_BYTES_MAX);

        large.put(new Put(row).addColumn(FAMILY, QUALIFIER, value));

        assertTrue(Arrays.equals(value, large.get(new Get(row)).value()));
        assertTrue(Arrays.equals(value, drain(large, rows.scan(1)).get(0).value()));
    }

    @Test
    public void oneByteMoreIsRefused() throws IOException {
        assertRefused("exceeds limit", () -> large.put(oversized(row)));

        assertFalse(large.exists(new Get(row)));
    }

    @Test
    public void oversizedCellFailsTheWritesOfItsRegionInABatch() throws IOException {
        byte[] otherRegion = rows.inRegion(3, "");

        Object[] outcomes = client.batch(name, List.of(put(row, "a:q@1=same"),
            oversized(rows.inRegion(1, "big")), put(otherRegion, "a:q@1=other")));

        assertCause(DoNotRetryIOException.class, outcomes[0]);
        assertCause(DoNotRetryIOException.class, outcomes[1]);
        assertEquals("", show((Result) outcomes[2]));
        assertEquals(List.of(), rowKeys(drain(large, rows.scan(1))));
        assertEquals("a:q@1=other", show(large.get(new Get(otherRegion))));
    }

    @Test
    public void cellsOfManySizesShareOneBatch() throws IOException {
        List<Put> puts = new ArrayList<>();
        List<byte[]> values = new ArrayList<>();
        for (int size = 65; size < 3 << 20; size = size * 2 - 1) {
            byte[] key = rows.spread(puts.size());
            values.add(valueFilling(key, size));
            puts.add(new Put(key).addColumn(FAMILY, QUALIFIER, values.get(puts.size())));
        }

        large.put(puts);

        Result[] results = large.get(puts.stream().map(put -> new Get(put.getRow())).toList());
        for (int i = 0; i < results.length; i++) {
            assertTrue("value " + i, Arrays.equals(values.get(i), results[i].value()));
        }
    }

    private static Put oversized(byte[] key) {
        return new Put(key).addColumn(FAMILY, QUALIFIER, valueFilling(key, CELL_BYTES_MAX + 1));
    }

    /** The limit counts a cell as a cell block holds it: length, key and value. */
    private static byte[] valueFilling(byte[] key, int cellBytes) {
        int overhead = Integer.BYTES + new KeyValue(key, FAMILY, QUALIFIER, bytes("")).getLength();
        byte[] value = new byte[cellBytes - overhead];
        new Random(cellBytes).nextBytes(value);
        return value;
    }
}
