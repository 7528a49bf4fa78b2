package everyserver;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Cells.text;
import static support.Failures.assertFails;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.Test;
import support.BothClients;

public class PutTest extends BothClients {
    @Test
    public void serverStampsEveryCellWithOneCurrentTime() throws IOException {
        long before = System.currentTimeMillis();
        table.put(put(row, "a:x=1 a:y=2 b:x=3"));
        long after = System.currentTimeMillis();

        long stamp = table.get(new Get(row)).rawCells()[0].getTimestamp();
        assertTrue(before + " <= " + stamp + " <= " + after, before <= stamp && stamp <= after);
        assertEquals(String.format("a:x@%1$d=1 a:y@%1$d=2 b:x@%1$d=3", stamp), readRow());
    }

    @Test
    public void timestampOfThePutAppliesToCellsWithoutTheirOwn() throws IOException {
        table.put(new Put(row, 7).addColumn(bytes("a"), bytes("x"), bytes("1"))
            .addColumn(bytes("a"), bytes("y"), 9, bytes("2")));

        assertEquals("a:x@7=1 a:y@9=2", readRow());
    }

    @Test
    public void extremeTimestampsAreKept() throws IOException {
        String cells = "many:q@" + (Long.MAX_VALUE - 1) + "=last many:q@0=first";
        table.put(put(row, cells));

        assertEquals(cells, readRow());
    }

    @Test
    public void laterWriteWinsATie() throws IOException {
        table.put(put(row, "many:q@5=first"));
        table.put(put(row, "many:q@5=second"));

        assertEquals("many:q@5=second", readRow());
    }

    @Test
    public void laterCellOfOnePutWinsATie() throws IOException {
        table.put(put(row, "many:q@5=first many:q@5=second"));

        assertEquals("many:q@5=second", readRow());
    }

    @Test
    public void olderTimestampDoesNotReplaceNewer() throws IOException {
        table.put(put(row, "a:q@9=newer"));
        table.put(put(row, "a:q@3=older"));

        assertEquals("a:q@9=newer", readRow());
    }

    @Test
    public void eachOverwriteIsReadBackAtOnce() throws IOException {
        for (int i = 0; i < 100; i++) {
            table.put(put(row, "a:q=" + i));
            assertEquals("" + i, text(table.get(new Get(row)).value()));
        }
    }

    @Test
    public void emptyValueIsACell() throws IOException {
        table.put(put(row, "a:@1= a:q@1="));

        assertEquals("a:@1= a:q@1=", readRow());
    }

    @Test
    public void everyByteSurvivesInRowQualifierAndValue() throws IOException {
        byte[] all = new byte[256];
        for (int i = 0; i < all.length; i++) {
            all[i] = (byte) i;
        }
        byte[] key = Bytes.add(row, all);
        table.put(new Put(key).addColumn(bytes("a"), all, all));

        Result result = table.get(new Get(key).addColumn(bytes("a"), all));
        assertArrayEquals(key, result.getRow());
        assertArrayEquals(all, result.getValue(bytes("a"), all));
    }

    @Test
    public void longestRowKeyAndALongQualifierFit() throws IOException {
        // A lookup in hbase:meta could not hold this key, so have its region cached.
        client.locate(table.getName(), row);
        byte[] key = Arrays.copyOf(row, HConstants.MAX_ROW_LENGTH);
        byte[] qualifier = new byte[70_000];
        table.put(new Put(key).addColumn(bytes("a"), qualifier, bytes("v")));

        Result result = table.get(new Get(key));
        assertArrayEquals(key, result.getRow());
        assertArrayEquals(bytes("v"), result.getValue(bytes("a"), qualifier));
    }

    @Test
    public void wideRowComesBackSorted() throws IOException {
        List<String> cells = IntStream.range(0, 5000)
            .mapToObj(i -> String.format("a:%04d@1=%d", i, i)).toList();
        List<String> shuffled = new ArrayList<>(cells);
        Collections.shuffle(shuffled, new Random(1));
        table.put(put(row, String.join(" ", shuffled)));

        assertEquals(String.join(" ", cells), readRow());
    }

    @Test
    public void writeIsVisibleAtEveryDurability() throws IOException {
        for (Durability durability : Durability.values()) {
            byte[] key = rows.spread(durability.ordinal());
            table.put(put(key, "a:q@1=" + durability).setDurability(durability));
            assertEquals("a:q@1=" + durability, read(new Get(key)));

            table.delete(new Delete(key).setDurability(durability));
            assertEquals(durability.name(), "", read(new Get(key)));
        }
    }

    @Test
    public void unknownFamilyFailsTheWholePut() throws IOException {
        assertFails(NoSuchColumnFamilyException.class,
            () -> table.put(put(row, "a:q=1 nope:q=2")));

        assertEquals("", readRow());
    }
}
