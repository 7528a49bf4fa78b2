package smallbudget;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Failures.assertCause;
import static support.Failures.assertFails;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.RegionTooBusyException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Client;
import support.Tables;

/** Dorsal alone, and with a small dorsal.memory.budget. */
public class MemoryBudgetTest extends Bounded {
    private static final long BUDGET_BYTES = Long.getLong("interop.budgetBytes");
    private static final int VALUE_BYTES = 100_000;

    @Test
    public void writesAreRefusedAtTheBudgetWhileReadsGoOn() throws IOException {
        TableName name = Tables.create(Tables.describe("full", Tables.family("a")));
        Client client = Api.BLOCKING.shared();
        Table table = client.table(name);

        int accepted = fill(table);

        assertTrue("only " + accepted + " rows fitted",
            (long) accepted * VALUE_BYTES > BUDGET_BYTES / 2);
        for (Api api : Api.values()) {
            Client either = api.shared();
            assertFails(RegionTooBusyException.class,
                () -> either.table(name).put(numbered(accepted)));
            assertCause(RegionTooBusyException.class,
                either.batch(name, List.of(numbered(accepted)))[0]);
            assertEquals(VALUE_BYTES,
                either.table(name).get(new Get(Bytes.toBytes(accepted - 1))).value().length);
            assertEquals(accepted, drain(either.table(name), new Scan()).size());
        }

        // The catalog takes writes all the while, and a dropped table gives its memory back.
        Tables.drop(name);
        Table next = client.table(Tables.create(Tables.describe("next", Tables.family("a"))));
        assertTrue(fill(next) > accepted / 2);
    }

    /** Writes rows until one is refused, and returns how many were not. */
    private static int fill(Table table) {
        for (int rows = 0; (long) rows * VALUE_BYTES < BUDGET_BYTES * 5 / 4; rows++) {
            try {
                table.put(numbered(rows));
            } catch (IOException failure) {
                assertCause(RegionTooBusyException.class, failure);
                return rows;
            }
        }
        throw new AssertionError("writes went on past the budget");
    }

    private static Put numbered(int number) {
        return new Put(Bytes.toBytes(number)).addColumn(bytes("a"), null, new byte[VALUE_BYTES]);
    }
}
