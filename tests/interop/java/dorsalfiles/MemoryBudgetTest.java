package dorsalfiles;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static support.Cells.bytes;

import java.io.IOException;
import java.util.Random;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.StoreFiles;
import support.Tables;

/** Dorsal alone, and with a small dorsal.memory.budget. */
public class MemoryBudgetTest extends Bounded {
    private static final long BUDGET_BYTES = Long.getLong("interop.budgetBytes");
    private static final int VALUE_BYTES = 100_000;
    private static final int ROWS = (int) (3 * BUDGET_BYTES / VALUE_BYTES);

    @Test
    public void tableSeveralTimesTheBudgetIsWrittenAndReadBack() throws IOException {
        TableName name = Tables.create(Tables.describe("outgrown", Tables.family("a")));
        Table table = Api.BLOCKING.shared().table(name);

        for (int row = 0; row < ROWS; row++) {
            table.put(new Put(Bytes.toBytes(row)).addColumn(bytes("a"), null, value(row)));
        }

        assertFalse(StoreFiles.names(name, "a").isEmpty());
        int scanned = 0;
        try (ResultScanner scanner = table.getScanner(new Scan())) {
            for (Result result : scanner) {
                assertArrayEquals(value(scanned++), result.value());
            }
        }
        assertEquals(ROWS, scanned);
        for (int row = 0; row < ROWS; row += 7) {
            assertArrayEquals(value(row), table.get(new Get(Bytes.toBytes(row))).value());
        }
        Tables.drop(name);
    }

    private static byte[] value(int row) {
        byte[] value = new byte[VALUE_BYTES];
        new Random(row).nextBytes(value);
        return value;
    }
}
