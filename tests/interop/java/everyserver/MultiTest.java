package everyserver;

import static org.junit.Assert.assertEquals;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.show;
import static support.Cells.showWithRows;
import static support.Failures.assertCause;
import static support.Failures.assertFails;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.Test;
import support.BothClients;
import support.Cells;
import support.Tables;

public class MultiTest extends BothClients {
    @Test
    public void listsOfPutsGetsAndDeletesSpanRegions() throws IOException {
        List<Put> puts = new ArrayList<>();
        List<Delete> deletes = new ArrayList<>();
        List<Get> gets = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            puts.add(put(rows.spread(i), "a:q@1=" + i + " b:q@1=" + i));
            gets.add(new Get(rows.spread(i)));
            if (i % 3 == 0) {
                deletes.add(new Delete(rows.spread(i)));
            }
        }
        table.put(puts);
        table.delete(deletes);

        Result[] results = table.get(gets);
        boolean[] exists = table.exists(gets);
        for (int i = 0; i < gets.size(); i++) {
            assertEquals(i % 3 == 0 ? "" : "a:q@1=" + i + " b:q@1=" + i, show(results[i]));
            assertEquals("row " + i, i % 3 != 0, exists[i]);
        }
    }

    @Test
    public void mixedActionsEachGetTheirOwnResult() throws IOException {
        table.put(List.of(put(rows.spread(0), "a:q@1=read"), put(rows.spread(1), "a:q@1=doomed"),
            put(rows.spread(4), "a:x@1=1 b:y@2=2")));

        Object[] outcomes = batch(new Get(rows.spread(0)), new Delete(rows.spread(1)),
            put(rows.spread(8), "a:q@1=new"), new Get(rows.spread(3)), new Get(rows.spread(4)),
            new Get(rows.spread(0)).setCheckExistenceOnly(true));

        assertEquals(List.of("a:q@1=read", "", "", "", "a:x@1=1 b:y@2=2", ""),
            Arrays.stream(outcomes).map(outcome -> show((Result) outcome)).toList());
        assertEquals(Boolean.TRUE, ((Result) outcomes[5]).getExists());
        assertEquals("", read(new Get(rows.spread(1))));
        assertEquals("a:q@1=new", read(new Get(rows.spread(8))));
    }

    @Test
    public void everyKindOfDeleteWorksInABatch() throws IOException {
        byte[] many = bytes("many");
        byte[] x = bytes("x");
        for (int i = 0; i < 6; i++) {
            table.put(put(rows.spread(i), "a:x@1=a many:x@3=3 many:x@2=2 many:y@2=y"));
        }

        batch(new Delete(rows.spread(0), 2), new Delete(rows.spread(1)).addFamily(many),
            new Delete(rows.spread(2)).addFamilyVersion(many, 2),
            new Delete(rows.spread(3)).addColumns(many, x),
            new Delete(rows.spread(4)).addColumn(many, x, 2),
            new Delete(rows.spread(5)).addColumn(many, x));

        List<String> left = List.of("many:x@3=3", "a:x@1=a", "a:x@1=a many:x@3=3",
            "a:x@1=a many:y@2=y", "a:x@1=a many:x@3=3 many:y@2=y", "a:x@1=a many:x@2=2 many:y@2=y");
        for (int i = 0; i < left.size(); i++) {
            assertEquals(left.get(i), read(new Get(rows.spread(i)).readAllVersions()));
        }
    }

    @Test
    public void lastPutOfABatchWinsATie() throws IOException {
        batch(put(row, "a:q@1=first"), put(row, "a:q@1=second"), put(row, "a:q@1=third"));

        assertEquals("a:q@1=third", readRow());
    }

    @Test
    public void getDoesNotSeeTheWritesOfItsOwnBatch() throws IOException {
        table.put(put(row, "a:q@1=before"));

        Object[] outcomes = batch(put(row, "a:q@2=after"), new Get(row));

        assertEquals("a:q@1=before", show((Result) outcomes[1]));
        assertEquals("a:q@2=after", readRow());
    }

    @Test
    public void deleteHidesAPutOfItsOwnBatchInEitherOrder() throws IOException {
        byte[] other = rows.inRegion(1, "other");

        batch(put(row, "a:q=v"), new Delete(row), new Delete(other), put(other, "a:q=v"));

        assertEquals("", showWithRows(drain(table, rows.scan(1))));
    }

    @Test
    public void unknownFamilyFailsOnlyItsAction() throws IOException {
        byte[] nope = bytes("nope");

        Object[] outcomes = batch(put(rows.inRegion(1, "0"), "a:q@1=0"),
            put(rows.inRegion(1, "1"), "a:q@1=1 nope:x@1=1 nope:y@1=1"),
            put(rows.inRegion(1, "2"), "a:q@1=2 b:q@1=2"),
            new Delete(rows.inRegion(1, "3")).addFamily(nope),
            new Get(rows.inRegion(1, "4")).addFamily(nope),
            put(rows.inRegion(1, "5"), "b:q@1=5"));

        for (int failed : List.of(1, 3, 4)) {
            assertCause(NoSuchColumnFamilyException.class, outcomes[failed]);
        }
        for (int applied : List.of(0, 2, 5)) {
            assertEquals("", show((Result) outcomes[applied]));
        }
        // Had the failed actions' cells not been consumed, they would show up in these rows.
        assertEquals(List.of("a:q@1=0", "a:q@1=2 b:q@1=2", "b:q@1=5"),
            drain(table, rows.scan(1)).stream().map(Cells::show).toList());
    }

    @Test
    public void durabilitiesMixInOneBatch() throws IOException {
        batch(Arrays.stream(Durability.values())
            .map(level -> put(rows.inRegion(1, level.name()), "a:q@1=v").setDurability(level))
            .toArray(Row[]::new));

        assertEquals(Durability.values().length, drain(table, rows.scan(1)).size());
    }

    @Test
    public void bufferedMutatorDeliversEverything() throws IOException {
        int count = 4000;
        client.writeBuffered(table.getName(), IntStream.range(0, count)
            .mapToObj(i -> put(rows.spread(i), "a:q@1=" + i)).toList(), 64 << 10);
        client.writeBuffered(table.getName(), IntStream.range(count / 2, count)
            .mapToObj(i -> new Delete(rows.spread(i))).toList(), 64 << 10);

        for (int region = 0; region < Tables.SCRATCH_REGIONS; region++) {
            assertEquals(IntStream.iterate(region, i -> i < count / 2,
                    i -> i + Tables.SCRATCH_REGIONS).mapToObj(i -> "a:q@1=" + i).toList(),
                drain(table, rows.scan(region)).stream().map(Cells::show).toList());
        }
    }

    @Test
    public void bufferedMutatorReportsAFailureAndAppliesTheRest() throws IOException {
        List<Put> puts = List.of(put(rows.inRegion(1, "bad"), "nope:q=v"), put(row, "a:q@1=v"));

        assertFails(NoSuchColumnFamilyException.class,
            () -> client.writeBuffered(table.getName(), puts, 1 << 20));

        assertEquals("a:q@1=v", readRow());
    }

    private Object[] batch(Row... actions) throws IOException {
        return client.batch(table.getName(), List.of(actions));
    }
}
