package chaos;

import static org.junit.Assert.assertEquals;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Writes numbered rows, each once so that no later write can hide a lost one. It deletes some, and
 * reads some back. The client retries for as long as it takes, so every call is acknowledged.
 */
final class Writer implements Callable<Void> {
    static final List<byte[]> FAMILIES = List.of(Bytes.toBytes("a"), Bytes.toBytes("b"));
    private static final byte[] QUALIFIER = {'q'};
    private static final int BATCH_ROWS = 20;
    private static final int RECENT_ROWS = 50;
    private static final int PAUSE_MS = 4;

    private final Table table;
    private final int id;
    private final Random random;
    private final BitSet present = new BitSet();
    private volatile int rowCount;
    private volatile boolean isStopping;

    Writer(Table table, int id, long seed) {
        this.table = table;
        this.id = id;
        random = new Random(seed);
    }

    @Override
    public Void call() throws IOException, InterruptedException {
        write(1);
        while (!isStopping) {
            switch (random.nextInt(10)) {
                case 0 -> write(BATCH_ROWS);
                case 1 -> delete(random.nextInt(rowCount) & ~1);
                case 2 -> readBack(random.nextInt(rowCount));
                case 3 -> readBack(rowCount - 1 - random.nextInt(Math.min(rowCount, RECENT_ROWS)));
                default -> write(1);
            }
            Thread.sleep(PAUSE_MS);
        }
        return null;
    }

    void stop() {
        isStopping = true;
    }

    int rowCount() {
        return rowCount;
    }

    /** Once it has stopped, the numbers of the rows that must exist. */
    BitSet present() {
        return (BitSet) present.clone();
    }

    static int writerOf(byte[] row) {
        return Integer.parseInt(Bytes.toString(row).split("-")[1]);
    }

    static int numberOf(byte[] row) {
        return Integer.parseInt(Bytes.toString(row).split("-")[2]);
    }

    static void assertWhole(Result result) {
        String row = Bytes.toString(result.getRow());
        assertEquals("cells of " + row, FAMILIES.size(), result.size());
        for (Cell cell : result.rawCells()) {
            assertEquals(value(row), Bytes.toString(CellUtil.cloneValue(cell)));
        }
    }

    private static String value(String row) {
        return row.repeat(5);
    }

    private String row(int number) {
        return String.format("%08x-%d-%d", (number * 31 + id) * 0x9e3779b1, id, number);
    }

    /** Only even rows are deleted. They bring a timestamp, so a Put sent twice revives none. */
    private void write(int count) throws IOException {
        List<Put> puts = new ArrayList<>();
        for (int number = rowCount; number < rowCount + count; number++) {
            String row = row(number);
            Put put = new Put(Bytes.toBytes(row),
                number % 2 == 0 ? number + 1 : HConstants.LATEST_TIMESTAMP);
            FAMILIES.forEach(family -> put.addColumn(family, QUALIFIER, Bytes.toBytes(value(row))));
            puts.add(put);
        }
        if (count == 1) {
            table.put(puts.get(0));
        } else {
            table.put(puts);
        }
        present.set(rowCount, rowCount + count);
        rowCount += count;
    }

    private void delete(int number) throws IOException {
        table.delete(new Delete(Bytes.toBytes(row(number))));
        present.clear(number);
    }

    private void readBack(int number) throws IOException {
        Result result = table.get(new Get(Bytes.toBytes(row(number))));
        assertEquals("whether " + row(number) + " exists", present.get(number), !result.isEmpty());
        if (!result.isEmpty()) {
            assertWhole(result);
        }
    }
}
