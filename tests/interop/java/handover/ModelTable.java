package handover;

import static org.junit.Assert.assertArrayEquals;
import static support.Cells.drain;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import support.Api;
import support.BulkFiles;
import support.Server;
import support.Tables;
import support.WalFiles;

/** A table with binary keys, and the cells that it must hold whichever server has it. */
final class ModelTable {
    private static final int ROWS_PER_WRITE = 150;
    private static final int DELETES = 30;
    private static final int KEY_BYTES_MAX = 3;

    final TableName name;
    private final List<byte[]> families;
    private final NavigableSet<Cell> cells = new TreeSet<>(CellComparator.getInstance());
    private final Set<byte[]> rows = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    private final Random random;
    private long timestamp;

    /** Every family must keep all versions. */
    ModelTable(TableDescriptorBuilder schema, String... splits) throws IOException {
        name = Tables.create(schema, splits);
        families = List.copyOf(schema.build().getColumnFamilyNames());
        random = new Random(Server.SEED + name.toString().hashCode());
    }

    /** What a clone must hold, of a snapshot that is taken now. */
    ModelTable(ModelTable source, TableName clone) {
        name = clone;
        families = source.families;
        random = new Random(source.random.nextLong());
        cells.addAll(source.cells);
        rows.addAll(source.rows);
        timestamp = source.timestamp;
    }

    /** Writes rows whose first byte is under the limit. Short keys come again and again. */
    void write(int firstByteLimit) throws IOException {
        table().put(newPuts(firstByteLimit));
    }

    void bulkLoad() throws IOException {
        new BulkFiles().add(newPuts(256)).loadInto(name);
    }

    /** Deletes versions, columns, families and rows, old and new. */
    void deleteSome() throws IOException {
        List<Delete> deletes = new ArrayList<>();
        for (int i = 0; i < DELETES; i++) {
            Cell victim = List.copyOf(cells).get(random.nextInt(cells.size()));
            byte[] row = CellUtil.cloneRow(victim);
            byte[] family = CellUtil.cloneFamily(victim);
            byte[] qualifier = CellUtil.cloneQualifier(victim);
            if (i % 4 == 0) {
                deletes.add(new Delete(row).addColumn(family, qualifier, victim.getTimestamp()));
                cells.remove(victim);
            } else if (i % 4 == 1) {
                deletes.add(new Delete(row).addColumns(family, qualifier, timestamp));
                cells.removeIf(cell -> CellUtil.matchingRowColumn(cell, victim));
            } else if (i % 4 == 2) {
                deletes.add(new Delete(row).addFamily(family, timestamp));
                cells.removeIf(cell -> CellUtil.matchingRows(cell, victim)
                    && CellUtil.matchingFamily(cell, victim));
            } else {
                deletes.add(new Delete(row, timestamp));
                cells.removeIf(cell -> CellUtil.matchingRows(cell, victim));
            }
        }
        table().delete(deletes);
    }

    /** By a scan, and by a Get of every row ever written, which goes through the blooms. */
    void assertEveryCell(String when) throws IOException {
        List<Get> gets = rows.stream().map(row -> new Get(row).readAllVersions()).toList();
        assertCells(when + ", scan of " + name, drain(table(), new Scan().readAllVersions()));
        assertCells(when + ", Gets of " + name, List.of(table().get(gets)));
    }

    private void assertCells(String what, List<Result> results) {
        assertArrayEquals(what, cells.stream().map(WalFiles::describe).toArray(),
            results.stream().filter(result -> !result.isEmpty())
                .flatMap(result -> result.listCells().stream()).map(WalFiles::describe).toArray());
    }

    private List<Put> newPuts(int firstByteLimit) {
        List<Put> puts = new ArrayList<>();
        for (int i = 0; i < ROWS_PER_WRITE; i++) {
            byte[] row = randomBytes(1 + random.nextInt(KEY_BYTES_MAX));
            row[0] = (byte) random.nextInt(firstByteLimit);
            Put put = new Put(row, ++timestamp);
            for (byte[] family : families) {
                put.addColumn(family, randomBytes(random.nextInt(2)),
                    randomBytes(random.nextInt(60)));
            }
            put.getFamilyCellMap().values().forEach(cells::addAll);
            rows.add(row);
            puts.add(put);
        }
        return puts;
    }

    private byte[] randomBytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    private Table table() throws IOException {
        return Api.BLOCKING.shared().table(name);
    }
}
