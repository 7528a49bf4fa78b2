package differential;

import static org.junit.Assert.assertEquals;
import static support.Patience.eventually;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.UUID;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.RegionLocator;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.regionserver.ConstantSizeRegionSplitPolicy;
import org.apache.hadoop.hbase.util.Bytes;
import support.Cells;

/**
 * A new table for one play of a case. Answers depend on when old versions and markers are dropped,
 * so it is flushed, compacted and split only when a step says so, and the step waits for the end.
 */
final class CaseTable {
    final Table table;

    private final Admin admin;
    private final RegionLocator locator;

    CaseTable(Connection connection, Term schema) throws IOException {
        TableName name = TableName.valueOf("case-" + UUID.randomUUID());
        table = connection.getTable(name);
        admin = connection.getAdmin();
        locator = connection.getRegionLocator(name);
        TableDescriptorBuilder descriptor = TableDescriptorBuilder.newBuilder(name);
        // It waits for 10 GiB. With DisabledRegionSplitPolicy, no step could split either.
        descriptor.setRegionSplitPolicyClassName(ConstantSizeRegionSplitPolicy.class.getName());
        // Else stock's own compaction after a split would take only some of the files.
        descriptor.setValue("hbase.hstore.compaction.max", "100");
        // For blocks of under 1 KiB.
        descriptor.setValue("hbase.table.sanity.checks", "false");
        // Else stock HBase opens each file anew for any scan of more than four such blocks.
        descriptor.setValue("hbase.storescanner.use.pread", "true");
        schema.parts().stream().filter(part -> part.is("DURABILITY"))
            .forEach(part -> descriptor.setValue(part.name(), part.text(0)));
        schema.parts().stream().filter(part -> part.is("family")).forEach(part -> {
            var family = ColumnFamilyDescriptorBuilder.newBuilder(part.bytes(0));
            for (Term option : part.parts()) {
                if (option.name().contains(".")) {
                    family.setConfiguration(option.name(), option.text(0));
                } else {
                    family.setValue(option.name(), option.text(0));
                }
            }
            descriptor.setColumnFamily(family.build());
        });
        admin.createTable(descriptor.build(), schema.parts().stream()
            .filter(part -> part.is("split")).map(split -> split.bytes(0)).toArray(byte[][]::new));
    }

    /** Whether a schema that has lost parts has kept those that others need. */
    static boolean isValid(Term schema) {
        return schema.has("family") && schema.parts().stream().allMatch(family ->
            (family.has("VERSIONS") || !family.has("MIN_VERSIONS"))
            && (family.has("RowPrefixBloomFilter.prefix_length")
                || !family.toString().contains("ROWPREFIX")));
    }

    /**
     * Stock's flush drops a marker that lies behind a column's last version, and so brings back
     * what that hid in older files. Markers that have gone are therefore written again.
     */
    void flush(byte[] row) throws IOException {
        RegionInfo region = region(row);
        NavigableSet<Cell> lost = markers(region);
        flushOnly(row);
        markers(region).forEach(lost::remove);
        if (!lost.isEmpty()) {
            List<Delete> again = new ArrayList<>();
            for (Cell marker : lost) {
                again.add(new Delete(CellUtil.cloneRow(marker)).add(marker));
            }
            table.delete(again);
            flushOnly(row);
        }
    }

    void flushOnly(byte[] row) throws IOException {
        admin.flushRegion(region(row).getRegionName());
    }

    void compact(byte[] row) throws IOException {
        byte[] region = region(row).getRegionName();
        admin.majorCompactRegion(region);
        eventually(
            () -> assertEquals(CompactionState.NONE, admin.getCompactionStateForRegion(region)));
    }

    void split(byte[] row) throws IOException {
        RegionInfo parent = region(row);
        if (Bytes.equals(parent.getStartKey(), row)) {
            return;
        }
        flush(row);
        // Stock HBase refuses until it has archived the references of an earlier split.
        eventually(() -> admin.splitRegionAsync(parent.getRegionName(), row).get());
        locator.clearRegionLocationCache();
        // The server's own compaction of the references may or may not take the place of our
        // first. A second can drop more markers than the first, but a third drops nothing.
        for (int pass = 0; pass < 2; pass++) {
            compact(parent.getStartKey());
            compact(row);
        }
    }

    private NavigableSet<Cell> markers(RegionInfo region) throws IOException {
        NavigableSet<Cell> markers = new TreeSet<>(CellComparator.getInstance());
        for (Result result : Cells.drain(table, new Scan().withStartRow(region.getStartKey())
            .withStopRow(region.getEndKey()).setRaw(true).readAllVersions())) {
            result.listCells().stream().filter(CellUtil::isDelete).forEach(markers::add);
        }
        return markers;
    }

    private RegionInfo region(byte[] row) throws IOException {
        return locator.getRegionLocation(row).getRegion();
    }
}
