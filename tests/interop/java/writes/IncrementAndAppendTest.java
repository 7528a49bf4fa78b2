package writes;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Failures.assertFails;
import static support.Failures.assertRefused;
import static writes.Writes.FUTURE;
import static writes.Writes.append;
import static writes.Writes.counter;
import static writes.Writes.increment;
import static writes.Writes.values;

import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.Test;
import support.BothClients;

public class IncrementAndAppendTest extends BothClients {
    private String stored() throws IOException {
        return values(table.get(new Get(row)));
    }

    @Test
    public void countersStartAtZeroComeBackSortedAndWrapAround() throws IOException {
        assertEquals("a:=5 a:y=5 b:x=5",
            values(table.increment(increment(row, 5, "b:x", "a:y", "a:"))));
        assertEquals("a:x=-7 a:y=-2", values(table.increment(increment(row, -7, "a:y", "a:x"))));
        assertEquals("b:x=" + (Long.MIN_VALUE + 4),
            values(table.increment(increment(row, Long.MAX_VALUE, "b:x"))));
        assertEquals("a:=5 a:x=-7 a:y=-2 b:x=" + (Long.MIN_VALUE + 4), stored());
    }

    @Test
    public void columnNamedTwiceIsMergedTwiceWithTheOldValueAndTheLastWins() throws IOException {
        table.put(counter(row, "a:x", 1, 10));
        Increment twice = increment(row, 1, "a:x").addColumn(bytes("a"), bytes("x"), 2);

        assertEquals("a:x=11 a:x=12", values(table.increment(twice)));
        assertEquals("a:x=12", stored());
    }

    @Test
    public void appendsJoinValues() throws IOException {
        table.put(put(row, "a:x@1=old a:z@1="));

        assertEquals("a:x=old+ a:y=new a:z=",
            values(table.append(append(row, "a:z= a:y=new a:x=+"))));
        assertEquals("a:x=old+ a:y=new a:z=", stored());
    }

    @Test
    public void ownTimestampCountsOnlyForANewCellAndAFutureOneIsPassed() throws IOException {
        table.put(put(row, "a:future@" + FUTURE + "=f a:past@1=p"));
        long before = System.currentTimeMillis();

        Cell[] cells = table.append(append(row, "a:future@5=1 a:new@5=1 a:past@5=1")).rawCells();

        assertEquals(FUTURE + 1, cells[0].getTimestamp());
        assertEquals(5, cells[1].getTimestamp());
        assertTrue(cells[2].getTimestamp() >= before && cells[2].getTimestamp() < FUTURE);
        table.put(put(row, "b:x=1"));
        assertTrue(table.get(new Get(row).addFamily(bytes("b"))).rawCells()[0].getTimestamp()
            < FUTURE);
    }

    @Test
    public void eachChangeIsAVersionOfItsOwnHoweverFastTheyCome() throws IOException {
        client.batch(table.getName(), Collections.nCopies(5, increment(row, 1, "many:x")));

        assertEquals("many:x=5 many:x=4 many:x=3 many:x=2 many:x=1",
            values(table.get(new Get(row).readAllVersions())));
    }

    @Test
    public void timeRangeChoosesTheOldValue() throws IOException {
        table.put(List.of(counter(row, "many:x", 10, 100), counter(row, "many:x", 20, 200),
            put(row, "many:y@10=ten many:y@20=twenty")));

        assertEquals("many:x=101",
            values(table.increment(increment(row, 1, "many:x").setTimeRange(0, 20))));
        assertEquals("many:x=1",
            values(table.increment(increment(row, 1, "many:x").setTimeRange(0, 10))));
        assertEquals("many:y=ten!",
            values(table.append(append(row, "many:y=!").setTimeRange(10, 11))));
    }

    @Test
    public void deletedValueDoesNotCount() throws IOException {
        table.put(counter(row, "a:x", 1, 10));
        table.delete(new Delete(row, 2));

        assertEquals("a:x=1", values(table.increment(increment(row, 1, "a:x"))));
    }

    @Test
    public void resultsCanBeDeclined() throws IOException {
        assertEquals("", values(table.increment(increment(row, 3, "a:x").setReturnResults(false))));
        for (int i = 0; i < 2; i++) {
            Result result = table.append(append(row, "a:y=y").setReturnResults(false));
            assertTrue(result == null || result.isEmpty());
        }
        assertEquals("a:x=3 a:y=yy", stored());
    }

    @Test
    public void failureChangesNoColumn() throws IOException {
        table.put(put(row, "b:x@1=short"));

        assertRefused("not a long", () -> table.increment(increment(row, 1, "a:x", "b:x")));
        assertFails(NoSuchColumnFamilyException.class,
            () -> table.increment(increment(row, 1, "a:x", "none:x")));
        assertEquals("b:x=short", stored());
    }

    @Test
    public void appendMayNotOutgrowTheLimitOnCells() throws IOException {
        Append large = new Append(row).addColumn(bytes("a"), bytes("x"), new byte[6 << 20]);
        table.append(large.setReturnResults(false));

        assertRefused("exceeds limit", () -> table.append(large));
        assertEquals(6 << 20, table.get(new Get(row)).value().length);
    }

    @Test
    public void getsInABatchSeeTheWritesUpToTheLastIncrement() throws IOException {
        Get get = new Get(row);
        byte[] elsewhere = rows.inRegion(2, "");

        Object[] outcomes = client.batch(table.getName(), List.of(counter(row, "a:x", 1, 10), get,
            increment(row, 1, "a:x"), increment(elsewhere, 7, "a:x"), put(row, "b:y=late"), get,
            append(row, "b:y=r"), increment(row, 1, "b:y"), new Get(elsewhere), get));

        assertRefused("not a long", () -> {
            throw (Throwable) outcomes[7];
        });
        outcomes[7] = Result.EMPTY_RESULT;
        assertEquals(List.of("", "", "a:x=11", "a:x=7", "", "a:x=11", "b:y=later", "", "a:x=7",
            "a:x=11 b:y=later"), Arrays.stream(outcomes).map(Writes::values).toList());
    }
}
