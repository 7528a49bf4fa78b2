package support;

import static support.Cells.bytes;
import static support.Cells.put;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.KeepDeletedCells;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;

/** Tables that tests share, since stock HBase takes a second to make one. */
public final class Tables {
    public static final int SCRATCH_REGIONS = 4;
    public static final int TTL_SECONDS = 3600;
    public static final int GRID_ROWS = 60;
    /** Nothing lies between the two keys that start with r40. */
    public static final List<String> GRID_SPLITS = List.of("r10", "r25", "r40a", "r40b");

    private static TableName scratch;
    private static TableName grid;

    private Tables() {
    }

    /** A table with {@link #everyKindOfFamily}, in which tests write their own {@link Rows}. */
    public static synchronized TableName scratch() throws IOException {
        if (scratch == null) {
            scratch = create(everyKindOfFamily("scratch"), "1", "2", "3");
        }
        return scratch;
    }

    /** A table that is only read. Its rows are r00 to r59, each with {@link #gridCells}. */
    public static synchronized TableName grid() throws IOException {
        if (grid == null) {
            TableName name = create(describe("grid", family("a"), family("b")),
                GRID_SPLITS.toArray(String[]::new));
            Api.BLOCKING.shared().table(name).put(gridRows(0, GRID_ROWS - 1).stream()
                .map(row -> put(bytes(row), gridCells(row))).toList());
            grid = name;
        }
        return grid;
    }

    public static String gridCells(String row) {
        return String.format("a:x@1=%1$s a:y@2=%1$s a:z@3=%1$s b:x@4=%1$s b:y@5=%1$s", row);
    }

    /** The grid's row keys from first to last, both included, counting up or down. */
    public static List<String> gridRows(int first, int last) {
        int step = first <= last ? 1 : -1;
        return IntStream.iterate(first, i -> i != last + step, i -> i + step)
            .mapToObj(i -> String.format("r%02d", i)).toList();
    }

    public static TableDescriptorBuilder everyKindOfFamily(String name) {
        return describe(name, family("a"), family("b"),
            family("three").setMaxVersions(3),
            family("many").setMaxVersions(100),
            family("keep").setMaxVersions(100).setKeepDeletedCells(KeepDeletedCells.TRUE),
            family("ttl").setMaxVersions(5).setTimeToLive(TTL_SECONDS),
            family("min").setMaxVersions(5).setTimeToLive(TTL_SECONDS).setMinVersions(2),
            family("keepttl").setMaxVersions(4).setTimeToLive(TTL_SECONDS).setMinVersions(1)
                .setKeepDeletedCells(KeepDeletedCells.TTL));
    }

    public static ColumnFamilyDescriptorBuilder family(String name) {
        return ColumnFamilyDescriptorBuilder.newBuilder(bytes(name));
    }

    public static TableDescriptorBuilder describe(String name,
        ColumnFamilyDescriptorBuilder... families) {
        TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(TableName.valueOf(name));
        for (ColumnFamilyDescriptorBuilder family : families) {
            table.setColumnFamily(family.build());
        }
        return table;
    }

    public static TableName create(TableDescriptorBuilder table, String... splits)
        throws IOException {
        TableDescriptor descriptor = table.build();
        Api.BLOCKING.shared().admin().createTable(descriptor, keys(splits));
        return descriptor.getTableName();
    }

    public static void drop(TableName name) throws IOException {
        Admin admin = Api.BLOCKING.shared().admin();
        admin.disableTable(name);
        admin.deleteTable(name);
    }

    public static byte[][] keys(String... keys) {
        return Arrays.stream(keys).map(Cells::bytes).toArray(byte[][]::new);
    }
}
