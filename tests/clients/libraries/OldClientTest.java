import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HColumnDescriptor;
import org.apache.hadoop.hbase.HTableDescriptor;
import org.apache.hadoop.hbase.TableExistsException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotDisabledException;
import org.apache.hadoop.hbase.TableNotEnabledException;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.CompareFilter.CompareOp;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.filter.RegexStringComparator;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.VersionInfo;
import org.junit.BeforeClass;
import org.junit.Test;

/** hbase-client 1.1.2. Rows 0 to 99 are only read, and each test that writes has later ones. */
public class OldClientTest extends Cluster {
    private static Table table;

    @BeforeClass
    public static void loadTable() throws IOException {
        assertEquals("1.1.2", VersionInfo.getVersion());
        TableName name = createTable("old");
        try (BufferedMutator writer = CONNECTION.getBufferedMutator(name)) {
            writer.mutate(IntStream.range(0, 100).mapToObj(Cluster::numbered).toList());
        }
        table = CONNECTION.getTable(name);
    }

    @Test
    public void putsGetsAndDeletesVersions() throws IOException {
        for (int stamp = 1; stamp <= 4; stamp++) {
            table.put(new Put(row(100)).addColumn(F, Q, stamp, bytes("v" + stamp)));
        }
        assertEquals("q=v4 q=v3 q=v2", show(table.get(new Get(row(100)).setMaxVersions())));
        assertEquals("q=v3", show(table.get(new Get(row(100)).setTimeRange(2, 4))));
        table.delete(new Delete(row(100)).addColumn(F, Q));
        assertEquals("q=v3", read(100));
        table.delete(new Delete(row(100)));
        assertFalse(table.exists(new Get(row(100))));
    }

    @Test
    public void getsManyRowsAtOnce() throws IOException {
        List<Get> gets = List.of(new Get(row(70)), new Get(row(999)), new Get(row(5)));
        assertEquals(List.of("q=70", "", "q=5"),
            Arrays.stream(table.get(gets)).map(Cluster::show).toList());
        assertArrayEquals(new boolean[] {true, false, true}, table.existsAll(gets));
    }

    @Test
    public void scansAcrossRegionsInEveryWay() throws IOException {
        List<Integer> forward = IntStream.range(10, 90).boxed().toList();
        List<Integer> backward = forward.stream().map(number -> 99 - number).toList();
        for (boolean isSmall : new boolean[] {false, true}) {
            assertEquals(forward, scan(new Scan(row(10), row(90)).setCaching(7).setSmall(isSmall)));
            assertEquals(backward,
                scan(new Scan(row(89), row(9)).setReversed(true).setCaching(7).setSmall(isSmall)));
        }
        assertEquals(forward, scan(new Scan(row(10), row(90)).setMaxResultSize(1)));
        assertEquals(List.of(42), scan(new Scan(row(42), row(42))));
    }

    @Test
    public void filters() throws IOException {
        assertEquals(List.of(17, 27, 37, 67), scan(new Scan(row(0), row(100)).setFilter(
            new FilterList(new PrefixFilter(bytes("row0")), new SingleColumnValueFilter(F, Q,
                CompareOp.EQUAL, new RegexStringComparator("^[1236]7$"))))));
    }

    @Test
    public void readsModifiesAndWrites() throws IOException {
        assertEquals(5, table.incrementColumnValue(row(101), F, Q, 5));
        assertEquals(3,
            Bytes.toLong(table.increment(new Increment(row(101)).addColumn(F, Q, -2)).value()));
        table.append(new Append(row(102)).add(F, Q, bytes("a")));
        assertEquals("q=ab", show(table.append(new Append(row(102)).add(F, Q, bytes("b")))));

        assertTrue(table.checkAndPut(row(103), F, Q, null, numbered(103)));
        assertFalse(table.checkAndPut(row(103), F, Q, null, numbered(103)));
        assertFalse(table.checkAndDelete(row(103), F, Q, bytes("other"), new Delete(row(103))));
        RowMutations both = new RowMutations(row(103));
        both.add(new Put(row(103)).addColumn(F, bytes("new"), bytes("1")));
        both.add(new Delete(row(103)).addColumns(F, Q));
        assertFalse(table.checkAndMutate(row(103), F, Q, CompareOp.EQUAL, bytes("other"), both));
        assertEquals("q=103", read(103));
        assertTrue(table.checkAndMutate(row(103), F, Q, CompareOp.EQUAL, bytes("103"), both));
        assertEquals("new=1", read(103));
    }

    @Test
    public void oneActionOfABatchFailsAlone() throws IOException {
        Put stray = new Put(row(104)).addColumn(bytes("none"), Q, Q);
        Object[] results = new Object[3];
        var failure = assertThrows(RetriesExhaustedWithDetailsException.class,
            () -> table.batch(List.of(stray, numbered(105), new Get(row(1))), results));
        assertEquals(List.of(NoSuchColumnFamilyException.class),
            failure.getCauses().stream().map(Object::getClass).toList());
        assertEquals("q=1", show((Result) results[2]));
        assertEquals("q=105", read(105));
    }

    @Test
    public void compressesCellBlocks() throws IOException {
        Configuration settings = new Configuration(SETTINGS);
        settings.set("hbase.client.rpc.compressor", "org.apache.hadoop.io.compress.GzipCodec");
        try (Connection connection = ConnectionFactory.createConnection(settings);
            Table compressed = connection.getTable(table.getName())) {
            compressed.put(numbered(106));
            assertEquals("q=106", show(compressed.getScanner(new Scan(row(106))).next()));
        }
    }

    @Test
    public void administersATable() throws Exception {
        TableName name = createTable("old_admin");
        try (Admin admin = CONNECTION.getAdmin(); Table rows = CONNECTION.getTable(name)) {
            assertThrows(TableExistsException.class, () -> createTable("old_admin"));
            assertEquals(List.of(name), List.of(admin.listTableNames("old_a.*")));
            assertEquals(3, admin.getTableRegions(name).size());
            assertEquals(1, admin.getClusterStatus().getServersSize());
            rows.put(numbered(1));
            admin.flush(name);
            assertThrows(TableNotDisabledException.class, () -> admin.deleteTable(name));

            admin.disableTable(name);
            assertTrue(admin.isTableDisabled(name));
            assertThrows(TableNotEnabledException.class, () -> rows.get(new Get(row(1))));
            admin.addColumn(name, new HColumnDescriptor("g").setTimeToLive(600));
            admin.enableTable(name);
            assertTrue(admin.isTableEnabled(name));
            HTableDescriptor descriptor = admin.getTableDescriptor(name);
            assertEquals(600, descriptor.getFamily(bytes("g")).getTimeToLive());
            assertEquals("q=1", show(rows.get(new Get(row(1)))));

            admin.disableTable(name);
            admin.deleteTable(name);
            assertFalse(admin.tableExists(name));
            assertThrows(TableNotFoundException.class, () -> admin.getTableDescriptor(name));
        }
    }

    private static String read(int number) throws IOException {
        return show(table.get(new Get(row(number))));
    }

    private static List<Integer> scan(Scan scan) throws IOException {
        List<Integer> numbers = new ArrayList<>();
        try (ResultScanner scanner = table.getScanner(scan)) {
            scanner.forEach(result -> numbers.add(Integer.valueOf(text(result.value()))));
        }
        return numbers;
    }
}
