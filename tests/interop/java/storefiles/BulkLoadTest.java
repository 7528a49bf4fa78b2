package storefiles;

import static org.junit.Assert.assertEquals;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Cells.show;
import static support.Cells.showWithRows;
import static support.Cells.text;
import static support.Patience.eventually;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.BulkFiles;
import support.StoreFiles;
import support.Tables;

public class BulkLoadTest extends Bounded {
    private static Table create(String name, String... splits) throws IOException {
        return Api.BLOCKING.shared().table(Tables.create(Tables.describe(name, Tables.family("a"),
            Tables.family("b").setDataBlockEncoding(DataBlockEncoding.FAST_DIFF)), splits));
    }

    private static List<Put> grid(int first, int last, String cells) {
        return Tables.gridRows(first, last).stream().map(key -> put(bytes(key), cells)).toList();
    }

    @Test
    public void filesThatCrossBoundariesLandInEveryRegion() throws IOException {
        Table table = create("bulk_crossing", "r10", "r25\\x00", "r40");
        List<String> keys = Tables.gridRows(0, 59);

        new BulkFiles().add(keys.stream().map(key -> put(bytes(key), Tables.gridCells(key)))
            .toList()).loadInto(table.getName());

        assertEquals(keys, rowKeys(drain(table, new Scan())));
        for (String key : keys) {
            assertEquals(Tables.gridCells(key), show(table.get(new Get(bytes(key)))));
        }
        assertEquals(4, StoreFiles.names(table.getName(), "b").size());
    }

    @Test
    public void loadTakesItsPlaceAmongWritesOfTheSameTimestamp() throws IOException {
        Table table = create("bulk_ordered");
        Admin admin = Api.BLOCKING.shared().admin();
        table.put(grid(0, 1, "a:q@5=before"));
        table.delete(new Delete(bytes("r03")).addFamily(bytes("a"), 5));

        new BulkFiles().add(grid(1, 3, "a:q@5=loaded")).loadInto(table.getName());
        table.put(grid(2, 2, "a:q@5=after"));

        String expected = "r00[a:q@5=before] r01[a:q@5=loaded] r02[a:q@5=after]";
        assertEquals(expected, showWithRows(drain(table, new Scan())));
        admin.flush(table.getName());
        admin.majorCompact(table.getName());
        eventually(() -> assertEquals(1, StoreFiles.names(table.getName(), "a").size()));
        assertEquals(expected, showWithRows(drain(table, new Scan())));
    }

    @Test
    public void readersSeeAllFamiliesOfALoadOrNone() throws Exception {
        Table table = create("bulk_atomic");
        table.put(grid(0, 9, "a:q@0=0 b:q@0=0"));
        ExecutorService thread = Executors.newSingleThreadExecutor();
        int loads = 3;
        Future<Void> loading = thread.submit(() -> {
            for (int load = 1; load <= loads; load++) {
                new BulkFiles().add(grid(0, 9, String.format("a:q@%1$d=%1$d b:q@%1$d=%1$d", load)))
                    .loadInto(table.getName());
            }
            return null;
        });
        thread.shutdown();

        while (!loading.isDone()) {
            Set<String> values = new HashSet<>();
            for (Result result : drain(table, new Scan())) {
                result.listCells().forEach(cell -> values.add(text(CellUtil.cloneValue(cell))));
            }
            assertEquals("one scan saw " + values, 1, values.size());
        }

        loading.get();
        assertEquals("a:q@3=3 b:q@3=3", show(table.get(new Get(bytes("r09")))));
    }
}
