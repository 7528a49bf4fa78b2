package writes;

import static org.junit.Assert.assertEquals;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Failures.assertFails;
import static support.Failures.assertRefused;
import static writes.Writes.append;
import static writes.Writes.counter;
import static writes.Writes.increment;
import static writes.Writes.values;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.Test;
import support.BothClients;

public class RowMutationsTest extends BothClients {
    @Test
    public void theirReadsSeeNoneOfTheirOwnWrites() throws IOException {
        table.put(List.of(counter(row, "a:count", 1, 10), put(row, "many:x@1=1 many:x@2=2")));

        Result result = table.mutateRow(RowMutations.of(List.of(counter(row, "a:count", 2, 500),
            put(row, "many:x@3=3"), new Delete(row).addColumn(bytes("many"), bytes("x")),
            append(row, "b:text=t"), increment(row, 1, "a:count"))));

        assertEquals("b:text=t a:count=11", values(result));
        assertEquals("a:count=11 b:text=t many:x=3 many:x=1",
            values(table.get(new Get(row).readAllVersions())));
    }

    @Test
    public void deleteHidesAPutOfTheSameCall() throws IOException {
        table.mutateRow(RowMutations.of(
            List.of(new Delete(row).addFamily(bytes("a")), put(row, "a:x=hidden b:x=seen"))));

        assertEquals("b:x=seen", values(table.get(new Get(row))));
    }

    @Test
    public void oneFailureStopsThemAll() throws IOException {
        table.put(put(row, "b:x@1=short"));
        Put fine = put(row, "a:x=1");

        assertFails(NoSuchColumnFamilyException.class,
            () -> table.mutateRow(RowMutations.of(List.of(fine, put(row, "none:x=1")))));
        assertRefused("not a long",
            () -> table.mutateRow(RowMutations.of(List.of(fine, increment(row, 1, "b:x")))));
        assertFails(NoSuchColumnFamilyException.class, () -> table.mutateRow(
            RowMutations.of(List.of(increment(row, 1, "b:x"), put(row, "none:x=1")))));
        assertEquals("b:x@1=short", readRow());
    }

    @Test
    public void inABatchTheyFollowItsOtherActionsAndEachOther() throws IOException {
        RowMutations both = RowMutations.of(List.of(put(row, "b:x=1"), increment(row, 1, "a:x")));

        Object[] outcomes =
            client.batch(table.getName(), List.of(both, both, counter(row, "a:x", 1, 10)));

        assertEquals(List.of("a:x=11", "a:x=12", ""),
            Arrays.stream(outcomes).map(Writes::values).toList());
    }
}
