package everyserver;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Failures.assertFails;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.IsolationLevel;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.Test;
import support.BothClients;

public class GetTest extends BothClients {
    @Test
    public void missingRowIsEmpty() throws IOException {
        assertTrue(table.get(new Get(row)).isEmpty());
    }

    @Test
    public void rowIsNotConfusedWithItsNeighbours() throws IOException {
        table.put(put(rows.inRegion(1, "k"), "a:q@1=shorter"));
        table.put(put(rows.inRegion(1, "kk\\x00"), "a:q@1=longer"));

        assertEquals("", read(new Get(rows.inRegion(1, "kk"))));
    }

    @Test
    public void cellsComeByFamilyThenUnsignedQualifier() throws IOException {
        table.put(put(row, "b:q@1=6 a:\\xFF@1=5 a:\\x80@1=4 a:qq@1=3 a:q@1=2 a:@1=1"));

        assertEquals("a:@1=1 a:q@1=2 a:qq@1=3 a:\\x80@1=4 a:\\xFF@1=5 b:q@1=6", readRow());
        assertArrayEquals(row, table.get(new Get(row)).getRow());
    }

    @Test
    public void familiesAndColumnsAreSelected() throws IOException {
        table.put(put(row, "a:x@1=1 a:y@1=2 b:x@1=3 b:y@1=4 many:x@1=5"));

        assertEquals("b:x@1=3 b:y@1=4", read(new Get(row).addFamily(bytes("b"))));
        assertEquals("a:y@1=2", read(new Get(row).addColumn(bytes("a"), bytes("y"))));
        assertEquals("a:x@1=1 a:y@1=2 b:y@1=4",
            read(new Get(row).addFamily(bytes("a")).addColumn(bytes("b"), bytes("y"))));
        assertEquals("", read(new Get(row).addFamily(bytes("three"))));
    }

    @Test
    public void absentColumnsAreLeftOut() throws IOException {
        table.put(put(row, "a:m@1=1 a:mm@1=2"));

        assertEquals("a:m@1=1", read(new Get(row).addColumn(bytes("a"), bytes("a"))
            .addColumn(bytes("a"), bytes("m")).addColumn(bytes("a"), bytes("z"))));
    }

    @Test
    public void emptyQualifierSelectsOneColumn() throws IOException {
        table.put(put(row, "a:@1=empty a:q@1=named"));

        assertEquals("a:@1=empty", read(new Get(row).addColumn(bytes("a"), bytes(""))));
    }

    @Test
    public void existenceOnlyReturnsNoCells() throws IOException {
        table.put(put(row, "a:q@1=v"));

        Result result = table.get(new Get(row).setCheckExistenceOnly(true));

        assertEquals(Boolean.TRUE, result.getExists());
        assertEquals(0, result.size());
    }

    @Test
    public void existenceRespectsColumnsTimeAndDeletes() throws IOException {
        assertFalse(table.exists(new Get(row)));
        table.put(put(row, "a:q@5=v"));

        assertTrue(table.exists(new Get(row)));
        assertFalse(table.exists(new Get(row).addFamily(bytes("b"))));
        assertFalse(table.exists(new Get(row).addColumn(bytes("a"), bytes("other"))));
        assertFalse(table.exists(new Get(row).setTimeRange(0, 5)));

        table.delete(new Delete(row));
        assertFalse(table.exists(new Get(row)));
    }

    @Test
    public void hintsDoNotChangeTheAnswer() throws IOException {
        table.put(put(row, "a:q@1=v"));

        assertEquals("a:q@1=v", read(new Get(row).setCacheBlocks(false).setId("trace")
            .setPriority(HConstants.HIGH_QOS).setLoadColumnFamiliesOnDemand(true)
            .setIsolationLevel(IsolationLevel.READ_COMMITTED).setAttribute("mine", bytes("x"))));
    }

    @Test
    public void unknownFamilyIsAnError() {
        Get get = new Get(row).addFamily(bytes("a")).addFamily(bytes("nope"));

        assertFails(NoSuchColumnFamilyException.class, () -> table.get(get));
        assertFails(NoSuchColumnFamilyException.class, () -> table.exists(get));
    }

    @Test
    public void unknownTableIsAnError() {
        // The names sort before, between and after those of the tables that exist.
        for (String name : List.of("0", "scratc", "scratch0", "zzz", "nowhere:scratch")) {
            assertFails(TableNotFoundException.class,
                () -> client.table(TableName.valueOf(name)).get(new Get(row)));
        }
    }
}
