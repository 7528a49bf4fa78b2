package storefiles;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Cells.show;
import static support.Cells.text;
import static support.Patience.eventually;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Client;
import support.Server;
import support.StoreFiles;
import support.Tables;

/** Stock HBase refuses to split or merge a region until its references are gone, so tests retry. */
public class SplitAndMergeTest extends Bounded {
    private static final int BLOCK_BYTES = 1024;

    private static TableName create(String name, String... splits) throws IOException {
        return Tables.create(Tables.describe(name, Tables.family("a").setBlocksize(BLOCK_BYTES),
            Tables.family("b")), splits);
    }

    @Test
    public void blockingClientLosesAndRepeatsNothing() throws Exception {
        reshapeUnderTraffic(Api.BLOCKING);
    }

    @Test
    public void asyncClientLosesAndRepeatsNothing() throws Exception {
        reshapeUnderTraffic(Api.ASYNC);
    }

    private static void reshapeUnderTraffic(Api api) throws Exception {
        TableName name = create("reshaped_" + api);
        Admin admin = api.shared().admin();
        try (Traffic traffic = new Traffic(api, name)) {
            traffic.awaitProgress();
            admin.flush(name);
            traffic.awaitProgress();

            admin.split(name);
            eventually(() -> assertEquals(2, StoreFiles.regions(name).size()));
            String middle = StoreFiles.startKeys(name).get(1);
            int firstByte = Byte.toUnsignedInt(bytes(middle)[0]);
            assertTrue(middle + " is far from the middle", firstByte > 0x40 && firstByte < 0xC0);
            traffic.awaitProgress();

            eventually(() -> StoreFiles.split(name, bytes("\\x20")));
            assertEquals(List.of("", " ", middle), StoreFiles.startKeys(name));
            traffic.awaitProgress();

            Runnable merge = () -> eventually(() -> StoreFiles.merge(name, 1, 2));
            if (Server.IS_STOCK && api == Api.BLOCKING) {
                traffic.betweenScans(merge); // It would lose rows, as the next test shows.
            } else {
                merge.run();
            }
            assertEquals(List.of("", " "), StoreFiles.startKeys(name));
            traffic.awaitProgress();

            admin.majorCompact(name);
            eventually(() -> assertEquals(CompactionState.NONE, admin.getCompactionState(name)));
            traffic.awaitProgress();
        }
    }

    /** The blocking client reopens the scan as of the quiet region's last sequence id. */
    @Test
    public void scanAcrossAMergeWithABusierRegionLosesRowsOnlyOnStock() throws Exception {
        TableName name = create("uneven", "r03");
        Table table = Api.BLOCKING.shared().table(name);
        List<String> keys = Tables.gridRows(0, Tables.GRID_ROWS - 1);
        for (String key : keys) {
            table.put(put(bytes(key), "a:q@1=v"));
        }

        List<String> found;
        try (ResultScanner scanner = table.getScanner(new Scan().setCaching(1))) {
            assertEquals(keys.get(0), text(scanner.next().getRow()));
            StoreFiles.merge(name, 0, 1);
            found = rowKeys(drain(scanner));
        }

        if (Server.IS_STOCK) {
            assertFalse(found.toString(), found.contains(keys.get(keys.size() - 1)));
        } else {
            assertEquals(keys.subList(1, keys.size()), found);
        }
        assertEquals(keys, rowKeys(drain(table, new Scan())));
    }

    @Test
    public void splitAtARowKeepsVersionsAndMarkersOnBothSides() throws IOException {
        TableName name = Tables.create(Tables.everyKindOfFamily("halved"));
        Client client = Api.BLOCKING.shared();
        Table table = client.table(name);
        List<String> keys = List.of("l\\xFF", "m", "m\\x00");
        table.put(keys.stream().map(key -> put(bytes(key), "many:q@1=1 many:q@2=2")).toList());
        client.admin().flush(name);
        for (String key : keys) {
            table.delete(new Delete(bytes(key)).addColumn(bytes("many"), bytes("q"), 2));
            table.put(put(bytes(key), "many:q@3=3"));
        }

        client.admin().split(name, bytes("m"));

        eventually(() -> assertEquals(List.of("", "m"), StoreFiles.startKeys(name)));
        List<Result> results = drain(table, new Scan().readAllVersions());
        assertEquals(keys, rowKeys(results));
        results.forEach(result -> assertEquals("many:q@3=3 many:q@1=1", show(result)));
        assertEquals(List.of("m\\x00", "m", "l\\xFF"),
            rowKeys(drain(table, new Scan().setReversed(true))));
    }

    @Test
    public void severalRegionsMergeAtOnceButOnlyNeighbours() throws Exception {
        TableName name = create("joined", "r02", "r04", "r06");
        Table table = Api.BLOCKING.shared().table(name);
        List<String> keys = Tables.gridRows(0, 7);
        table.put(keys.stream().map(key -> put(bytes(key), "a:q@1=v")).toList());

        assertThrows(Exception.class, () -> StoreFiles.merge(name, 0, 2));
        assertThrows(Exception.class, () -> StoreFiles.split(name, bytes("r02")));
        assertEquals(List.of("", "r02", "r04", "r06"), StoreFiles.startKeys(name));

        StoreFiles.merge(name, 0, 1, 2);
        assertEquals(List.of("", "r06"), StoreFiles.startKeys(name));
        assertEquals(keys, rowKeys(drain(table, new Scan())));
    }
}
