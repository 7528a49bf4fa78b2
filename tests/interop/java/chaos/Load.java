package chaos;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import support.Server;

/** Several writers on one table, and the check of what they have left in it. */
final class Load {
    private static final int WRITER_COUNT = 4;
    private static final int PROGRESS_ROWS = 100;
    private static final int ROWS_SHOWN_MAX = 20;

    private final TableName name;
    private final List<Writer> writers = new ArrayList<>();
    private final List<FutureTask<Void>> runs = new ArrayList<>();

    Load(Connection connection, TableName name) throws IOException {
        this.name = name;
        for (int id = 0; id < WRITER_COUNT; id++) {
            writers.add(new Writer(connection.getTable(name), id, Server.SEED * WRITER_COUNT + id));
            runs.add(new FutureTask<>(writers.get(id)));
            new Thread(runs.get(id)).start();
        }
    }

    int rowCount() {
        return writers.stream().mapToInt(Writer::rowCount).sum();
    }

    /** Returns when each writer has written more rows than there are regions, or one has failed. */
    void awaitProgress() throws ExecutionException, InterruptedException {
        int[] goals = writers.stream().mapToInt(one -> one.rowCount() + PROGRESS_ROWS).toArray();
        for (int id = 0; id < WRITER_COUNT; id++) {
            while (writers.get(id).rowCount() < goals[id]) {
                if (runs.get(id).isDone()) {
                    runs.get(id).get();
                }
                Thread.sleep(10);
            }
        }
    }

    void stop() throws ExecutionException, InterruptedException {
        writers.forEach(Writer::stop);
        for (FutureTask<Void> run : runs) {
            run.get();
        }
    }

    /** After stop. The table has each row that was written and not deleted, whole, and no other. */
    void verify(Connection connection) throws IOException {
        List<BitSet> missing = writers.stream().map(Writer::present).toList();
        try (Table table = connection.getTable(name);
             ResultScanner scanner = table.getScanner(new Scan())) {
            for (Result result = scanner.next(); result != null; result = scanner.next()) {
                Writer.assertWhole(result);
                BitSet expected = missing.get(Writer.writerOf(result.getRow()));
                int number = Writer.numberOf(result.getRow());
                assertTrue("deleted, or returned twice: " + result, expected.get(number));
                expected.clear(number);
            }
        }
        assertEquals("lost rows, by writer: " + missing.stream()
                .map(rows -> rows.stream().limit(ROWS_SHOWN_MAX).boxed().toList()).toList(),
            0, missing.stream().mapToInt(BitSet::cardinality).sum());
    }
}
