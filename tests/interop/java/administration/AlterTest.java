package administration;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Cells.show;
import static support.Failures.assertFails;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.InvalidFamilyOperationException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotDisabledException;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.StoreFiles;
import support.Tables;

/** One table lives through every alteration, since each takes stock HBase a second. */
public class AlterTest extends Bounded {
    private static final TableName NAME = TableName.valueOf("altered");

    private final Admin admin = Api.BLOCKING.shared().admin();
    private final Admin async = Api.ASYNC.shared().admin();
    private final Table table = Api.BLOCKING.shared().table(NAME);

    public AlterTest() throws IOException {
    }

    @Test
    public void alterThenTruncate() throws IOException {
        Tables.create(Tables.describe(NAME.toString(), Tables.family("a")), "m");
        assertRefusals();
        alterFamiliesWhileEnabled();
        admin.disableTable(NAME);
        async.modifyTable(TableDescriptorBuilder.newBuilder(admin.getDescriptor(NAME))
            .removeColumnFamily(bytes("b")).setValue("owner", "us").build());
        assertTrue(admin.isTableDisabled(NAME));
        TableDescriptor altered = admin.getDescriptor(NAME);
        assertEquals("us", altered.getValue("owner"));
        assertEquals(1, altered.getColumnFamilyCount());

        assertEmptied(async, true, List.of("", "m"));
        admin.disableTable(NAME);
        assertEmptied(admin, false, List.of(""));
        assertEquals(altered, admin.getDescriptor(NAME));
    }

    private void assertRefusals() {
        TableName absent = TableName.valueOf("absent");
        for (Admin each : List.of(admin, async)) {
            assertFails(InvalidFamilyOperationException.class,
                () -> each.addColumnFamily(NAME, Tables.family("a").build()));
            assertFails(InvalidFamilyOperationException.class,
                () -> each.modifyColumnFamily(NAME, Tables.family("z").build()));
            assertFails(InvalidFamilyOperationException.class,
                () -> each.deleteColumnFamily(NAME, bytes("z")));
            assertFails(InvalidFamilyOperationException.class,
                () -> each.deleteColumnFamily(NAME, bytes("a")));
            assertFails(TableNotFoundException.class,
                () -> each.addColumnFamily(absent, Tables.family("a").build()));
            assertFails(DoNotRetryIOException.class,
                () -> each.modifyColumnFamily(NAME, Tables.family("a").setBlocksize(1).build()));
        }
        assertFails(TableNotFoundException.class,
            () -> admin.modifyTable(Tables.describe("absent", Tables.family("a")).build()));
        assertFails(TableNotDisabledException.class, () -> admin.truncateTable(NAME, true));
    }

    private void alterFamiliesWhileEnabled() throws IOException {
        table.put(put(bytes("r"), "a:q@1=one"));
        admin.addColumnFamily(NAME, Tables.family("b").build());
        async.modifyColumnFamily(NAME, Tables.family("a").setMaxVersions(2).build());
        table.put(put(bytes("r"), "a:q@2=two b:q@2=gone"));
        assertEquals("a:q@2=two a:q@1=one b:q@2=gone", row());

        admin.deleteColumnFamily(NAME, bytes("b"));
        assertFails(NoSuchColumnFamilyException.class,
            () -> table.get(new Get(bytes("r")).addFamily(bytes("b"))));
        async.addColumnFamily(NAME, Tables.family("b").build());
        assertEquals("a:q@2=two a:q@1=one", row());
    }

    private void assertEmptied(Admin by, boolean keepsSplits, List<String> startKeys)
        throws IOException {
        by.truncateTable(NAME, keepsSplits);
        assertTrue(admin.isTableEnabled(NAME));
        assertEquals(startKeys, StoreFiles.startKeys(NAME));
        assertEquals("", row());
        table.put(put(bytes("r"), "a:q@1=new"));
        assertEquals("a:q@1=new", row());
    }

    private String row() throws IOException {
        return show(table.get(new Get(bytes("r")).readAllVersions()));
    }
}
