package storefiles;

import static org.junit.Assert.assertEquals;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Cells.show;
import static support.Cells.text;
import static support.Patience.eventually;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.junit.Before;
import org.junit.Test;
import support.BothClients;
import support.StoreFiles;
import support.Tables;

/** Admin's flushes and compactions, seen in the files and in what reads return. */
public class UpkeepTest extends BothClients {
    private static final int FILES_FOR_MINOR_COMPACTION = 5;
    private static final byte[] A = bytes("a");
    private static final byte[] Q = bytes("q");
    private static final AtomicInteger TABLES = new AtomicInteger();

    private Admin admin;
    private TableName name;

    @Before
    public void createTable() throws IOException {
        admin = client.admin();
        name = Tables.create(Tables.describe("upkeep" + TABLES.incrementAndGet(),
            Tables.family("a").setMaxVersions(2), Tables.family("b")), "1");
        table = client.table(name);
    }

    @Test
    public void flushWritesAFileForEachStoreThatHasCells() throws IOException {
        table.put(List.of(put(bytes("0"), "a:q@1=low"), put(row, "a:q@1=x b:q@1=y")));
        assertFiles(0, 0);

        admin.flush(name);
        assertFiles(2, 1);
        admin.flush(name);
        assertFiles(2, 1);

        table.put(List.of(put(bytes("0"), "a:q@2=low"), put(row, "a:q@2=z b:q@1=over")));
        flushRow();
        assertFiles(3, 2);

        table.put(put(row, "a:r@1=r b:r@1=r"));
        admin.flush(name, bytes("b"));
        // Dorsal flushes the other family too.
        assertEquals(3, StoreFiles.names(name, "b").size());
        assertEquals("a:q@2=z a:q@1=x a:r@1=r b:q@1=over b:r@1=r", readRow());
    }

    @Test
    public void markersHideLaterWritesUntilAllOfAStoresFilesAreCompacted() throws IOException {
        table.delete(new Delete(row).addColumns(A, Q, 9).addColumns(bytes("b"), Q, 9));
        flushRow();
        table.put(put(row, "a:q@1=hidden b:q@1=hidden"));
        flushRow();
        admin.compact(name);
        awaitFiles(2, 2);
        assertEquals("", readRow());

        admin.majorCompact(name, A);
        awaitFiles(1, 2);
        table.put(put(row, "a:q@2=seen b:q@2=hidden"));
        assertEquals("a:q@2=seen", readRow());

        for (int files = 3; files <= FILES_FOR_MINOR_COMPACTION; files++) {
            table.put(put(row, "b:r@1=" + files));
            flushRow();
        }
        admin.compact(name);
        awaitFiles(2, 1);
        table.put(put(row, "b:q@3=seen"));
        assertEquals("a:q@2=seen b:q@3=seen b:r@1=5", readRow());
    }

    @Test
    public void openScannerKeepsItsViewThroughAFlushAndACompaction() throws IOException {
        List<String> keys = Tables.gridRows(0, 9);
        table.put(keys.stream().map(key -> put(bytes(key), "a:q@1=filed")).toList());
        admin.flush(name);
        table.put(keys.stream().map(key -> put(bytes(key), "b:q@1=fresh")).toList());

        try (ResultScanner scanner =
            table.getScanner(new Scan().withStartRow(bytes("r")).setMaxResultSize(1))) {
            assertEquals(keys.get(0), text(scanner.next().getRow()));
            table.delete(new Delete(bytes(keys.get(9))));
            table.put(put(bytes(keys.get(8)), "b:q@2=later"));
            admin.flush(name);
            admin.majorCompact(name);
            eventually(() -> assertEquals(CompactionState.NONE, admin.getCompactionState(name)));

            List<Result> rest = drain(scanner);
            assertEquals(keys.subList(1, keys.size()), rowKeys(rest));
            rest.forEach(result -> assertEquals("a:q@1=filed b:q@1=fresh", show(result)));
        }
    }

    private void flushRow() throws IOException {
        admin.flushRegion(client.locate(name, row).getRegion().getRegionName());
    }

    private void assertFiles(int inA, int inB) throws IOException {
        assertEquals(List.of(inA, inB),
            List.of(StoreFiles.names(name, "a").size(), StoreFiles.names(name, "b").size()));
    }

    private void awaitFiles(int inA, int inB) {
        eventually(() -> {
            assertEquals(CompactionState.NONE, admin.getCompactionState(name));
            assertFiles(inA, inB);
        });
    }
}
