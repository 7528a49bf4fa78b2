package reads;

import static org.apache.hadoop.hbase.CompareOperator.EQUAL;
import static org.junit.Assert.assertEquals;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.show;
import static support.Failures.assertRefused;

import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.ColumnPrefixFilter;
import org.apache.hadoop.hbase.filter.ColumnRangeFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.junit.Test;
import support.BothClients;

/** Raw scans, and what a read may ask of one family. */
public class ReadOptionsTest extends BothClients {
    private static final byte[] THREE = bytes("three");
    private static final byte[] Q = bytes("q");

    @Test
    public void rawScanShowsMarkersAndWhatTheyHide() throws IOException {
        table.put(put(row, "a:q@1=old a:q@2=new three:q@1=x three:q@3=y ttl:q@1=expired"));
        table.delete(new Delete(row).addFamily(THREE, 2).addColumn(THREE, Q, 3));

        assertEquals("a:q@2=new Put, three:@2= DeleteFamily, three:q@3= Delete, three:q@3=y Put, "
            + "ttl:q@1=expired Put", readRaw(rows.scan(1)));
        assertEquals("a:q@1=old Put, three:q@1=x Put, ttl:q@1=expired Put",
            readRaw(rows.scan(1).readAllVersions().setTimeRange(0, 2)));
        assertEquals("three:q@3= Delete",
            readRaw(rows.scan(1).addFamily(THREE).setFilter(new ColumnPrefixFilter(Q))));
        assertRefused("column for a raw scan", () -> readRaw(rows.scan(1).addColumn(THREE, Q)));
    }

    @Test
    public void familysOwnTimeRangeReplacesTheReads() throws IOException {
        table.put(put(row, "a:q@1=a b:q@5=b three:q@1=old three:q@5=new"));

        assertEquals("b:q@5=b three:q@1=old", read(new Get(row).setTimeRange(2, 9)
            .setColumnFamilyTimeRange(THREE, 0, 2).setColumnFamilyTimeRange(bytes("no"), 0, 1)));
    }

    @Test
    public void limitAndOffsetCountCellsInEachFamily() throws IOException {
        table.put(put(row, "a:p@1=1 a:q@1=2 a:r@1=3 b:p@1=4 three:q@2=5 three:q@1=6"));

        assertEquals("a:q@1=2 three:q@1=6", read(new Get(row).readAllVersions()
            .setRowOffsetPerColumnFamily(1).setMaxResultsPerColumnFamily(1)));
        assertEquals("a:r@1=3", read(new Get(row).setRowOffsetPerColumnFamily(2)));
        assertEquals("a:q@1=2 three:q@2=5", read(new Get(row).setMaxResultsPerColumnFamily(1)
            .setFilter(new ColumnRangeFilter(Q, true, null, false))));
    }

    @Test
    public void existenceHeedsTheFilter() throws IOException {
        table.put(put(row, "a:p=1 a:q=2"));

        for (String value : List.of("1", "2")) {
            assertEquals(value.equals("2"), table.exists(new Get(row).setFilter(
                new SingleColumnValueFilter(bytes("a"), Q, EQUAL, bytes(value)))));
        }
    }

    private String readRaw(Scan scan) throws IOException {
        return drain(table, scan.setRaw(true)).get(0).listCells().stream()
            .map(cell -> show(cell) + " " + cell.getType()).collect(Collectors.joining(", "));
    }
}
