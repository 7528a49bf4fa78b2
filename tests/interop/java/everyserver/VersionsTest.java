package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.put;

import java.io.IOException;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.junit.Test;
import support.BothClients;
import support.Tables;

/** Version counts, time ranges, and the family options that decide what a read may see. */
public class VersionsTest extends BothClients {
    private final long now = System.currentTimeMillis();
    private final long expired = now - 2000L * Tables.TTL_SECONDS;

    @Test
    public void readReturnsOneVersionUnlessAskedForMore() throws IOException {
        table.put(put(row, "many:x@1=1 many:x@3=3 many:x@2=2 many:y@1=1"));

        assertEquals("many:x@3=3 many:y@1=1", read(new Get(row)));
        assertEquals("many:x@3=3 many:x@2=2 many:y@1=1", read(new Get(row).readVersions(2)));
        assertEquals("many:x@3=3 many:x@2=2 many:x@1=1 many:y@1=1", readRow());
    }

    @Test
    public void familyCapsTheVersions() throws IOException {
        for (int i = 1; i <= 5; i++) {
            table.put(put(row, String.format("a:q@%1$d=%1$d three:q@%1$d=%1$d", i)));
        }

        assertEquals("a:q@5=5 three:q@5=5 three:q@4=4 three:q@3=3", readRow());
    }

    @Test
    public void overwrittenTimestampCountsAsOneVersion() throws IOException {
        table.put(put(row, "three:q@1=1 three:q@2=2 three:q@3=old"));
        table.put(put(row, "three:q@3=new"));

        assertEquals("three:q@3=new three:q@2=2 three:q@1=1", readRow());
    }

    @Test
    public void timeRangeIsHalfOpen() throws IOException {
        table.put(put(row, "many:q@1=1 many:q@2=2 many:q@3=3 many:q@4=4"));

        assertEquals("many:q@3=3 many:q@2=2",
            read(new Get(row).readAllVersions().setTimeRange(2, 4)));
        assertEquals("many:q@3=3", read(new Get(row).setTimeRange(0, 4)));
        assertEquals("many:q@2=2", read(new Get(row).setTimestamp(2)));
        assertEquals("", read(new Get(row).setTimeRange(2, 2)));
        assertEquals("", read(new Get(row).setTimeRange(5, Long.MAX_VALUE)));
    }

    @Test
    public void timeRangeDoesNotSeePastADelete() throws IOException {
        table.put(put(row, "many:q@1=1"));
        table.delete(new Delete(row, 5));

        assertEquals("", read(new Get(row).setTimeRange(0, 3)));
    }

    @Test
    public void keepDeletedShowsThePastToARangeThatEndsByTheMarker() throws IOException {
        byte[] keep = bytes("keep");
        table.put(put(row, "keep:x@1=1 keep:y@2=2"));
        table.delete(new Delete(row).addFamily(keep, 8).addColumns(keep, bytes("x"), 5));

        assertEquals("", readRow());
        assertEquals("", read(new Get(row).setTimeRange(0, 9)));
        assertEquals("keep:y@2=2", read(new Get(row).setTimeRange(0, 8)));
        assertEquals("keep:y@2=2", read(new Get(row).setTimeRange(0, 6)));
        assertEquals("keep:x@1=1 keep:y@2=2", read(new Get(row).setTimeRange(0, 5)));
    }

    @Test
    public void ttlHidesOldCells() throws IOException {
        table.put(put(row, "ttl:x@" + now + "=live ttl:x@" + expired + "=old ttl:y@1=old"));

        assertEquals("ttl:x@" + now + "=live", readRow());
        assertFalse(table.exists(new Get(row).addColumn(bytes("ttl"), bytes("y"))));
    }

    @Test
    public void cellExpiresAsTimePasses() throws IOException, InterruptedException {
        long expiresAt = System.currentTimeMillis() + 300;
        table.put(put(row, "ttl:q@" + (expiresAt - 1000L * Tables.TTL_SECONDS) + "=v"));
        boolean seen = table.exists(new Get(row));
        assertTrue("expired early", seen || System.currentTimeMillis() >= expiresAt);

        Thread.sleep(Math.max(0, expiresAt + 20 - System.currentTimeMillis()));

        assertEquals("", readRow());
    }

    @Test
    public void minVersionsOutliveTheTtl() throws IOException {
        table.put(put(row, "min:q@1=1 min:q@2=2 min:q@3=3"));
        assertEquals("min:q@3=3 min:q@2=2", readRow());

        table.put(put(row, "min:q@" + now + "=live"));
        assertEquals("min:q@" + now + "=live min:q@3=3", readRow());
    }

    @Test
    public void minVersionsDoNotCapLiveCells() throws IOException {
        String live = String.format("min:q@%d=c min:q@%d=b min:q@%d=a", now, now - 1, now - 2);
        table.put(put(row, live + " min:q@1=old"));

        assertEquals(live, readRow());
    }

    @Test
    public void minVersionsDoNotOutliveADelete() throws IOException {
        table.put(put(row, "min:q@1=1 min:q@2=2"));
        table.delete(new Delete(row));

        assertEquals("", readRow());
    }
}
