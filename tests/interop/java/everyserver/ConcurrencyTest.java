package everyserver;

import static org.junit.Assert.assertEquals;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.show;
import static support.Cells.text;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Table;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Client;
import support.Registry;
import support.Rows;
import support.Tables;

/** Threads with a connection each, so that on Dorsal their calls arrive on different cores. */
public class ConcurrencyTest extends Bounded {
    private static final int THREADS = 6;
    private static final int STEPS = 150;

    private final Rows rows = new Rows();

    @Test
    public void rowChangesWholeUnderManyWriters() throws Exception {
        byte[] row = rows.inRegion(1, "");
        Api.BLOCKING.shared().table(Tables.scratch()).put(everyColumn(row, "start"));

        inEveryThread((thread, step, table) -> {
            table.put(everyColumn(row, thread + "-" + step));
            Result result =
                step % 2 == 0 ? table.get(new Get(row)) : drain(table, rows.scan(1)).get(0);
            assertEquals(show(result), 4, result.size());
            assertEquals(show(result), 1, result.listCells().stream()
                .map(cell -> text(CellUtil.cloneValue(cell))).distinct().count());
        });
    }

    @Test
    public void acknowledgedWriteIsVisibleOnAnotherConnection() throws Exception {
        Table reader = Api.ASYNC.shared().table(Tables.scratch());

        inEveryThread((thread, step, table) -> {
            byte[] row = rows.spread(thread);
            table.put(put(row, "a:q@" + step + "=v"));
            assertEquals("a:q@" + step + "=v", show(reader.get(new Get(row))));
        });
    }

    /** With one timestamp for all, the order of the writes alone decides. */
    private static Put everyColumn(byte[] row, String value) {
        return put(row, String.format("a:x@1=%1$s a:y@1=%1$s b:x@1=%1$s three:x@1=%1$s", value));
    }

    private static void inEveryThread(Step body) throws Exception {
        List<Callable<Void>> threads = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int thread = i;
            threads.add(() -> {
                try (Client client = Api.BLOCKING.connect(Registry.RPC.configuration())) {
                    Table table = client.table(Tables.scratch());
                    for (int step = 0; step < STEPS; step++) {
                        body.run(thread, step, table);
                    }
                }
                return null;
            });
        }
        ExecutorService pool = Executors.newFixedThreadPool(THREADS);
        try {
            for (Future<Void> thread : pool.invokeAll(threads)) {
                thread.get();
            }
        } finally {
            pool.shutdownNow();
        }
    }

    private interface Step {
        void run(int thread, int step, Table table) throws IOException;
    }
}
