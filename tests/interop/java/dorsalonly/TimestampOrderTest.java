package dorsalonly;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Cells.text;

import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.junit.Test;
import support.BothClients;

/** Dorsal's timestamps keep a client's order, where HBase's tie within a millisecond. */
public class TimestampOrderTest extends BothClients {
    private static final int ROUNDS = 300;

    @Test
    public void putStraightAfterARowDeleteIsVisible() throws IOException {
        checkAlternation(() -> new Delete(row));
    }

    @Test
    public void putStraightAfterAColumnDeleteIsVisible() throws IOException {
        checkAlternation(() -> new Delete(row).addColumns(bytes("a"), bytes("q")));
    }

    @Test
    public void putIsVisibleAfterADeleteInAnEarlierBatch() throws IOException {
        for (int round = 0; round < ROUNDS; round++) {
            client.batch(table.getName(), List.of(new Delete(row)));
            client.batch(table.getName(), List.of(put(row, "a:q=" + round)));
            assertEquals("" + round, text(table.get(new Get(row)).value()));
        }
    }

    /** Each Put may be stamped ahead of the clock, and the next Delete must still cover it. */
    private void checkAlternation(Supplier<Delete> delete) throws IOException {
        for (int round = 0; round < ROUNDS; round++) {
            table.delete(delete.get());
            table.put(put(row, "a:q=doomed"));
            table.delete(delete.get());
            assertFalse("round " + round, table.exists(new Get(row)));

            table.delete(delete.get());
            table.put(put(row, "a:q=" + round));
            assertEquals("" + round, text(table.get(new Get(row)).value()));
        }
    }
}
