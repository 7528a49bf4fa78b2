package administration;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Failures.assertFails;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.NamespaceNotFoundException;
import org.apache.hadoop.hbase.TableExistsException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotDisabledException;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.SnapshotDescription;
import org.apache.hadoop.hbase.client.SnapshotType;
import org.apache.hadoop.hbase.snapshot.SnapshotCreationException;
import org.apache.hadoop.hbase.snapshot.SnapshotDoesNotExistException;
import org.apache.hadoop.hbase.snapshot.SnapshotExistsException;
import org.apache.hadoop.hbase.snapshot.UnknownSnapshotException;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.StoreFiles;
import support.Tables;

public class SnapshotTest extends Bounded {
    private static final TableName SOURCE = TableName.valueOf("pictured");
    private static final TableName CLONE = TableName.valueOf("clone");
    private static final TableName SECOND_CLONE = TableName.valueOf("clone.2");

    private final Admin admin = Api.BLOCKING.shared().admin();
    private final Admin async = Api.ASYNC.shared().admin();

    public SnapshotTest() throws IOException {
    }

    @Test
    public void takeCloneRestoreAndDelete() throws Exception {
        Tables.create(
            Tables.describe(SOURCE.toString(), Tables.family("a")).setCompactionEnabled(false));
        write(SOURCE, "a", "x");
        StoreFiles.split(SOURCE, bytes("m"));
        write(SOURCE, "b");
        admin.snapshot("unflushed", SOURCE, SnapshotType.SKIPFLUSH);
        async.snapshot("flushed", SOURCE);
        assertFails(SnapshotExistsException.class, () -> admin.snapshot("flushed", SOURCE));

        admin.cloneSnapshot("flushed", CLONE);
        assertEquals(List.of("", "m"), StoreFiles.startKeys(CLONE));
        assertTrue(StoreFiles.names(CLONE, "a").stream().allMatch(StoreFiles::isLink));
        write(CLONE, "y");
        admin.disableTable(CLONE);
        admin.snapshot("offline", CLONE, Map.of("MAX_FILESIZE", 5_000_000L));
        async.cloneSnapshot("offline", SECOND_CLONE);
        assertEquals(-1, admin.getDescriptor(CLONE).getMaxFileSize());
        assertEquals(5_000_000, admin.getDescriptor(SECOND_CLONE).getMaxFileSize());
        assertEquals(List.of("a", "b", "x", "y"), rows(SECOND_CLONE));
        assertEquals(List.of("a", "b", "x"), rows(SOURCE));
        assertEquals(List.of("flushed pictured FLUSH 2", "offline clone DISABLED 2",
            "unflushed pictured SKIPFLUSH 2"), listed());

        assertFails(TableExistsException.class, () -> admin.cloneSnapshot("flushed", CLONE));
        assertFails(TableNotDisabledException.class, () -> admin.restoreSnapshot("flushed"));
        admin.disableTable(SOURCE);
        admin.addColumnFamily(SOURCE, Tables.family("later").build());
        admin.restoreSnapshot("unflushed");
        assertFalse(admin.getDescriptor(SOURCE).hasColumnFamily(bytes("later")));
        admin.enableTable(SOURCE);
        assertEquals(List.of("a", "x"), rows(SOURCE));

        async.deleteSnapshot("offline");
        admin.deleteSnapshots(Pattern.compile(".*flushed"));
        assertEquals(List.of(), listed());
    }

    @Test
    public void refusals() {
        TableName absent = TableName.valueOf("absent");
        assertFails(SnapshotCreationException.class, () -> admin.snapshot("any", absent));
        assertFails(SnapshotDoesNotExistException.class, () -> admin.deleteSnapshot("absent"));
        assertFails(SnapshotDoesNotExistException.class, () -> admin.cloneSnapshot("none", absent));
        assertFails(NamespaceNotFoundException.class,
            () -> admin.cloneSnapshot("none", TableName.valueOf("nowhere:t")));
        assertFails(UnknownSnapshotException.class,
            () -> admin.isSnapshotFinished(new SnapshotDescription("absent", absent)));
    }

    private List<String> listed() throws IOException {
        return admin.listSnapshots().stream().map(each -> String.format("%s %s %s %d",
            each.getName(), each.getTableName(), each.getType(), each.getVersion()))
            .sorted().toList();
    }

    private static void write(TableName name, String... rows) throws IOException {
        Api.BLOCKING.shared().table(name)
            .put(Arrays.stream(rows).map(row -> put(bytes(row), "a:q@1=v")).toList());
    }

    private static List<String> rows(TableName name) throws IOException {
        return rowKeys(drain(Api.BLOCKING.shared().table(name), new Scan()));
    }
}
