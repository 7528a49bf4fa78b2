package everyserver;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.show;
import static support.Cells.showWithRows;
import static support.Failures.assertFails;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.NamespaceNotFoundException;
import org.apache.hadoop.hbase.TableExistsException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotDisabledException;
import org.apache.hadoop.hbase.TableNotEnabledException;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.junit.Before;
import org.junit.Test;
import support.BothClients;
import support.Tables;

/** The life of a table. Steps share a test where they can, as each costs stock HBase a second. */
public class TableAdminTest extends BothClients {
    private static final TableName ABSENT = TableName.valueOf("absent");

    private Admin admin;

    @Before
    public void openAdmin() throws IOException {
        admin = client.admin();
    }

    @Test
    public void tableIsCreatedDisabledEnabledDeletedAndCreatedAfresh() throws IOException {
        TableDescriptor schema = Tables.describe("life_" + api, Tables.family("a")).build();
        TableName name = schema.getTableName();
        Table life = client.table(name);
        assertFalse(admin.tableExists(name));

        admin.createTable(schema, Tables.keys("m"));
        assertTrue(admin.tableExists(name) && admin.isTableAvailable(name));
        assertTrue(admin.isTableEnabled(name) && !admin.isTableDisabled(name));
        life.put(put(bytes("b"), "a:q@1=logged"));
        life.put(put(bytes("x"), "a:q@1=unlogged").setDurability(Durability.SKIP_WAL));

        admin.disableTable(name);
        checkDisabled(schema);

        admin.enableTable(name);
        assertEquals("b[a:q@1=logged] x[a:q@1=unlogged]", showWithRows(drain(life, new Scan())));
        life.put(put(bytes("b"), "a:q@1=again"));
        assertEquals("a:q@1=again", show(life.get(new Get(bytes("b")))));

        admin.disableTable(name);
        admin.deleteTable(name);
        checkDeleted(name);

        admin.createTable(schema);
        assertEquals(1, client.locateAll(name).size());
        assertEquals("", showWithRows(drain(life, new Scan())));
    }

    private void checkDisabled(TableDescriptor schema) throws IOException {
        TableName name = schema.getTableName();
        assertTrue(admin.isTableDisabled(name) && !admin.isTableEnabled(name));
        assertTrue(admin.tableExists(name));
        assertTrue(admin.listTableNamesByState(false).contains(name));
        assertFalse(admin.listTableNamesByState(true).contains(name));
        assertEquals(schema.getColumnFamilyNames().size(),
            admin.getDescriptor(name).getColumnFamilyCount());
        assertFails(TableNotEnabledException.class, () -> admin.disableTable(name));
        assertFails(TableExistsException.class, () -> admin.createTable(schema));
        Table disabled = client.table(name);
        assertFails(TableNotEnabledException.class, () -> disabled.get(new Get(bytes("b"))));
        assertFails(TableNotEnabledException.class, () -> disabled.put(put(bytes("b"), "a:q@2=")));
    }

    private void checkDeleted(TableName name) throws IOException {
        assertFalse(admin.tableExists(name));
        assertFalse(List.of(admin.listTableNames()).contains(name));
        assertEquals(List.of(), drain(client.table(TableName.META_TABLE_NAME),
            new Scan().withStartRow(name.getName()).withStopRow(bytes(name + " ,,"))));
        assertFails(TableNotFoundException.class,
            () -> client.table(name).get(new Get(bytes("b"))));
    }

    @Test
    public void descriptorComesBackWithItsDefaultsAndHints() throws IOException {
        TableDescriptor sent = Tables.describe("hints_" + api, Tables.family("plain"),
                Tables.family("tuned").setMaxVersions(7).setMinVersions(2).setTimeToLive(86_400)
                    .setBlocksize(8192).setInMemory(true).setBlockCacheEnabled(false)
                    .setBloomFilterType(BloomType.ROWCOL).setScope(1)
                    .setDataBlockEncoding(DataBlockEncoding.FAST_DIFF)
                    .setCompressionType(Compression.Algorithm.GZ)
                    .setValue("note", "mine").setConfiguration("hbase.hstore.compaction.min", "5"))
            .setSplitEnabled(false).setMergeEnabled(false).setCompactionEnabled(false)
            .setNormalizationEnabled(false).setMaxFileSize(1L << 30).setRegionReplication(1)
            .setMemStoreFlushSize(64L << 20).setDurability(Durability.ASYNC_WAL)
            .setValue(bytes("owner\\x00\\xFF"), bytes("\\x00\\xFE\\x0A")).build();

        admin.createTable(sent);

        TableDescriptor stored = admin.getDescriptor(sent.getTableName());
        assertArrayEquals(sent.getColumnFamilies(), stored.getColumnFamilies());
        // HBase adds the name of its store file tracker.
        assertEquals(sent, TableDescriptorBuilder.newBuilder(stored)
            .removeValue("hbase.store.file-tracker.impl").build());
        assertTrue(admin.listTableDescriptors().contains(stored));
        assertEquals(List.of(stored), admin.listTableDescriptors(List.of(sent.getTableName())));
    }

    @Test
    public void readOnlyTableRefusesWrites() throws IOException {
        TableName name =
            Tables.create(Tables.describe("frozen_" + api, Tables.family("a")).setReadOnly(true));

        assertFails(IOException.class, () -> client.table(name).put(put(row, "a:q=v")));

        assertFalse(client.table(name).exists(new Get(row)));
    }

    @Test
    public void enabledTableCannotBeCreatedEnabledOrDeleted() throws IOException {
        TableName name = table.getName();

        assertFails(TableExistsException.class,
            () -> admin.createTable(Tables.describe(name.toString(), Tables.family("z")).build()));
        assertFails(TableNotDisabledException.class, () -> admin.enableTable(name));
        assertFails(TableNotDisabledException.class, () -> admin.deleteTable(name));

        assertFalse(admin.getDescriptor(name).hasColumnFamily(bytes("z")));
    }

    @Test
    public void absentTableIsNotFound() {
        assertFails(TableNotFoundException.class, () -> admin.getDescriptor(ABSENT));
        assertFails(TableNotFoundException.class, () -> admin.disableTable(ABSENT));
        assertFails(TableNotFoundException.class, () -> admin.enableTable(ABSENT));
        assertFails(TableNotFoundException.class, () -> admin.deleteTable(ABSENT));
        assertFails(TableNotFoundException.class, () -> admin.isTableEnabled(ABSENT));
    }

    @Test
    public void metaCannotBeDisabledOrDeleted() throws IOException {
        assertFails(IOException.class, () -> admin.disableTable(TableName.META_TABLE_NAME));
        assertFails(IOException.class, () -> admin.deleteTable(TableName.META_TABLE_NAME));

        assertTrue(admin.isTableEnabled(TableName.META_TABLE_NAME));
    }

    @Test
    public void senselessSchemaIsRefused() throws IOException {
        String name = ABSENT.toString();
        for (TableDescriptorBuilder schema : List.of(Tables.describe(name),
            Tables.describe(name, Tables.family("a").setTimeToLive(0)),
            Tables.describe(name, Tables.family("a").setMinVersions(2)))) {
            assertFails(DoNotRetryIOException.class, () -> admin.createTable(schema.build()));
        }
        assertFails(IOException.class, () -> admin.createTable(
            Tables.describe(name, Tables.family("a").setValue("VERSIONS", "lots")).build()));

        assertFalse(admin.tableExists(ABSENT));
    }

    @Test
    public void onlyTheBuiltInNamespacesExist() throws IOException {
        assertEquals(Set.of("default", "hbase"), Set.of(admin.listNamespaces()));
        assertEquals(Set.of("default", "hbase"), Arrays.stream(admin.listNamespaceDescriptors())
            .map(NamespaceDescriptor::getName).collect(Collectors.toSet()));
        assertEquals("default", admin.getNamespaceDescriptor("default").getName());
        assertTrue(List.of(admin.listTableNamesByNamespace("default")).contains(table.getName()));
        assertFalse(List.of(admin.listTableNamesByNamespace("hbase")).contains(table.getName()));
    }

    @Test
    public void unknownNamespaceIsNotFound() {
        assertFails(NamespaceNotFoundException.class,
            () -> admin.createTable(Tables.describe("nowhere:t", Tables.family("a")).build()));
        assertFails(NamespaceNotFoundException.class,
            () -> admin.getNamespaceDescriptor("nowhere"));
        assertFails(NamespaceNotFoundException.class,
            () -> admin.listTableNamesByNamespace("nowhere"));
    }
}
