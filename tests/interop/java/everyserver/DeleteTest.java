package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Cells.text;
import static support.Failures.assertFails;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.Before;
import org.junit.Test;
import support.BothClients;

public class DeleteTest extends BothClients {
    private static final byte[] MANY = bytes("many");
    private static final byte[] X = bytes("x");
    private static final String EVERYTHING =
        "a:x@2=a many:x@3=x3 many:x@2=x2 many:x@1=x1 many:y@3=y3 many:y@2=y2";

    @Before
    public void fillRow() throws IOException {
        table.put(put(row, EVERYTHING));
    }

    @Test
    public void rowDeleteHidesEveryFamilyAndNoOtherRow() throws IOException {
        byte[] next = Bytes.add(row, new byte[1]);
        table.put(put(next, "a:x@2=next"));

        table.delete(new Delete(row));

        assertEquals("", readRow());
        assertEquals(List.of(text(next)), rowKeys(drain(table, rows.scan(1))));
    }

    @Test
    public void rowDeleteAtATimeSparesLaterCells() throws IOException {
        table.delete(new Delete(row, 2));

        assertEquals("many:x@3=x3 many:y@3=y3", readRow());
    }

    @Test
    public void familyDeleteSparesOtherFamilies() throws IOException {
        table.delete(new Delete(row).addFamily(MANY));

        assertEquals("a:x@2=a", readRow());
    }

    @Test
    public void familyDeleteAtATimeSparesLaterCells() throws IOException {
        table.delete(new Delete(row).addFamily(MANY, 2));

        assertEquals("a:x@2=a many:x@3=x3 many:y@3=y3", readRow());
    }

    @Test
    public void familyVersionDeleteHidesOneTimestamp() throws IOException {
        table.delete(new Delete(row).addFamilyVersion(MANY, 2));

        assertEquals("a:x@2=a many:x@3=x3 many:x@1=x1 many:y@3=y3", readRow());
    }

    @Test
    public void familyMarkersApplyToAReadOfOneColumn() throws IOException {
        table.delete(new Delete(row).addFamily(MANY, 1).addFamilyVersion(MANY, 3));

        assertEquals("many:x@2=x2", read(new Get(row).addColumn(MANY, X).readAllVersions()));
    }

    @Test
    public void columnDeleteHidesEveryVersion() throws IOException {
        table.delete(new Delete(row).addColumns(MANY, X));

        assertEquals("a:x@2=a many:y@3=y3 many:y@2=y2", readRow());
    }

    @Test
    public void columnDeleteAtATimeSparesLaterVersions() throws IOException {
        table.delete(new Delete(row).addColumns(MANY, X, 2));

        assertEquals("a:x@2=a many:x@3=x3 many:y@3=y3 many:y@2=y2", readRow());
    }

    @Test
    public void deleteOfTheEmptyQualifierIsNotAFamilyDelete() throws IOException {
        table.put(put(row, "many:@2=empty"));

        table.delete(new Delete(row).addColumns(MANY, bytes("")));

        assertEquals(EVERYTHING, readRow());
    }

    @Test
    public void versionDeleteHidesOnlyItsTimestamp() throws IOException {
        table.delete(new Delete(row).addColumn(MANY, X, 2));

        assertEquals("a:x@2=a many:x@3=x3 many:x@1=x1 many:y@3=y3 many:y@2=y2", readRow());
    }

    @Test
    public void versionDeleteWithoutATimeTakesTheNewestVisible() throws IOException {
        Get column = new Get(row).addColumn(MANY, X).readAllVersions();

        table.delete(new Delete(row).addColumn(MANY, X));
        assertEquals("many:x@2=x2 many:x@1=x1", read(column));

        table.delete(new Delete(row).addColumn(MANY, X));
        assertEquals("many:x@1=x1", read(column));
    }

    @Test
    public void repeatedVersionDeleteInOneCallTakesSuccessiveVersions() throws IOException {
        table.delete(new Delete(row).addColumn(MANY, X).addColumn(MANY, X));

        assertEquals("many:x@1=x1", read(new Get(row).addColumn(MANY, X).readAllVersions()));
    }

    @Test
    public void deletingWhatIsAbsentChangesNothing() throws IOException {
        table.delete(new Delete(row).addColumn(MANY, bytes("absent")).addColumn(MANY, X, 9)
            .addFamily(bytes("b")));
        table.delete(new Delete(rows.inRegion(1, "absent")));

        assertEquals(EVERYTHING, readRow());
        assertEquals(1, drain(table, rows.scan(1)).size());
    }

    @Test
    public void markerHidesALaterWriteThatItCovers() throws IOException {
        table.delete(new Delete(row, 10));
        table.put(put(row, "a:x@10=covered b:x@11=clear"));

        assertEquals("b:x@11=clear", readRow());
    }

    @Test
    public void deleteNowSparesACellFromTheFuture() throws IOException {
        String future = "a:x@" + (System.currentTimeMillis() + 3_600_000) + "=future";
        table.put(put(row, future));

        table.delete(new Delete(row));

        assertEquals(future, readRow());
    }

    @Test
    public void deleteCoversThePutJustBeforeIt() throws IOException {
        for (int i = 0; i < 50; i++) {
            byte[] key = rows.spread(i);
            table.put(put(key, "a:x=v"));
            table.delete(new Delete(key));
            assertFalse(table.exists(new Get(key)));
        }
    }

    @Test
    public void unknownFamilyFailsTheWholeDelete() throws IOException {
        assertFails(NoSuchColumnFamilyException.class,
            () -> table.delete(new Delete(row).addFamily(MANY).addFamily(bytes("nope"))));

        assertEquals(EVERYTHING, readRow());
    }
}
