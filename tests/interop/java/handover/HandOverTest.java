package handover;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Patience.eventually;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.SnapshotDescription;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.client.TableState;
import org.apache.hadoop.hbase.constraint.ConstraintProcessor;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.quotas.QuotaSettingsFactory;
import org.apache.hadoop.hbase.quotas.RpcThrottlingException;
import org.apache.hadoop.hbase.quotas.ThrottleType;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.GetRequest;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.Timeout;
import support.Api;
import support.Failures;
import support.Server;
import support.StoreFiles;
import support.Tables;
import support.Wire;

/**
 * The servers take turns on one root directory. Each checks every cell that it inherits, and then
 * leaves store files, references, links, a disabled table and unflushed edits of its own, and a
 * namespace with a snapshot for the other to clone into it.
 */
public class HandOverTest {
    private static final int ALL_BYTES = 256;
    private static final String SNAPSHOT = "inherited";

    @Rule
    public final Timeout timeout = Timeout.seconds(480);

    private final List<ModelTable> enabled = new ArrayList<>();
    private final Map<TableName, List<RegionInfo>> regions = new TreeMap<>();
    private ModelTable coded;
    private ModelTable disabled;
    private ModelTable nextClone;
    private int turn;

    @Test
    public void thereAndBackAgain() throws Exception {
        Server.request("start", "stock");
        coded = new ModelTable(Tables.describe("coded",
            family("p", DataBlockEncoding.PREFIX, Compression.Algorithm.GZ, BloomType.ROW),
            family("d", DataBlockEncoding.DIFF, Compression.Algorithm.SNAPPY, BloomType.ROWCOL),
            family("f", DataBlockEncoding.FAST_DIFF, Compression.Algorithm.NONE, BloomType.NONE),
            family("r", DataBlockEncoding.ROW_INDEX_V1, Compression.Algorithm.GZ, BloomType.ROW)),
            "\\x40\\x00", "\\x80");
        enabled.add(coded);
        leaveWork();
        admin().shutdown();
        Server.request("await-shutdown");

        takeOver("dorsal", "from a stopped HBase");
        leaveWork();
        TableName renewed = leaveRenewedFamily();
        Server.request("kill", "dorsal");

        takeOver("stock", "from a killed Dorsal");
        eventually(
            () -> assertEquals(List.of(), drain(Api.BLOCKING.shared().table(renewed), new Scan())));
        leaveWork();
        Server.request("kill", "stock");

        takeOver("dorsal", "from a killed HBase");
        leaveWork();
        Server.request("stop");

        takeOver("stock", "from a stopped Dorsal");
        copyDirectoriesToRefuse();
    }

    private void takeOver(String server, String from) throws IOException {
        Api.closeShared();
        Server.request("start", server);
        assertEquals(from, regions.keySet(), Set.of(admin().listTableNames()));
        for (ModelTable table : enabled) {
            // Stock HBase opens a crashed server's regions after it says that it is ready.
            eventually(() -> drain(Api.BLOCKING.shared().table(table.name), new Scan()));
            table.assertEveryCell(from);
            assertEquals(from, regions.get(table.name), StoreFiles.regions(table.name));
        }
        assertTrue(from, admin().isTableDisabled(disabled.name));
        admin().enableTable(disabled.name);
        disabled.assertEveryCell(from);
        Tables.drop(disabled.name);
        regions.remove(disabled.name);
        cloneInheritedSnapshot(from);
        eventually(this::assertInheritedQuotaHolds);
    }

    private void leaveQuota() {
        eventually(() -> admin().setQuota(QuotaSettingsFactory.throttleUser("user" + turn,
            ThrottleType.READ_NUMBER, 1, TimeUnit.DAYS)));
    }

    /** The first attempt uses the quota up. */
    private void assertInheritedQuotaHolds() throws IOException {
        byte[] row = {0};
        GetRequest get = GetRequest.newBuilder().setRegion(Wire.region(coded.name, row))
            .setGet(ProtobufUtil.toGet(new Get(row))).build();
        try (Wire wire = Wire.to("ClientService", regionPort(row), "user" + turn)) {
            Failures.assertFails(RpcThrottlingException.class, () -> wire.stub().get(null, get));
        }
    }

    private int regionPort(byte[] row) throws IOException {
        return Api.BLOCKING.shared().locate(coded.name, row).getPort();
    }

    /** The clone is handed over in its turn, with only its links to keep its files. */
    private void cloneInheritedSnapshot(String from) throws IOException {
        String namespace = nextClone.name.getNamespaceAsString();
        assertEquals(from, Map.of("turn", String.valueOf(turn)),
            admin().getNamespaceDescriptor(namespace).getConfiguration());
        assertEquals(from, List.of(SNAPSHOT),
            admin().listSnapshots().stream().map(SnapshotDescription::getName).toList());
        admin().cloneSnapshot(SNAPSHOT, nextClone.name);
        admin().deleteSnapshot(SNAPSHOT);
        nextClone.assertEveryCell(from);
        enabled.add(nextClone);
    }

    private void leaveSnapshot(ModelTable table) throws IOException {
        String namespace = "space" + turn;
        admin().createNamespace(NamespaceDescriptor.create(namespace)
            .addConfiguration("turn", String.valueOf(turn)).build());
        admin().snapshot(SNAPSHOT, table.name);
        nextClone = new ModelTable(table, TableName.valueOf(namespace, "clone"));
    }

    /** The logs still hold a cell of the family that had the name before. */
    private TableName leaveRenewedFamily() throws IOException {
        TableName name =
            Tables.create(Tables.describe("renewed", plainFamily(), Tables.family("b")));
        Api.BLOCKING.shared().table(name).put(put(bytes("r"), "b:q@1=gone"));
        admin().deleteColumnFamily(name, bytes("b"));
        admin().addColumnFamily(name, Tables.family("b").build());
        regions.put(name, StoreFiles.regions(name));
        return name;
    }

    private void leaveWork() throws Exception {
        turn++;
        ModelTable reshaped = splitAndMergedTable();
        enabled.add(reshaped);
        leaveSnapshot(reshaped);
        leaveQuota();
        disabled = new ModelTable(Tables.describe("disabled" + turn, plainFamily()));
        disabled.write(ALL_BYTES);
        regions.put(disabled.name, StoreFiles.regions(disabled.name));
        admin().disableTable(disabled.name);

        coded.write(ALL_BYTES);
        admin().flush(coded.name);
        coded.bulkLoad();
        for (ModelTable table : enabled) {
            table.write(ALL_BYTES);
            table.deleteSome();
            table.assertEveryCell("before hand-over " + turn);
            regions.put(table.name, StoreFiles.regions(table.name));
        }
    }

    /** Without compactions, its regions go on reading their parents' files. */
    private ModelTable splitAndMergedTable() throws Exception {
        ModelTable table = new ModelTable(
            Tables.describe("reshaped" + turn, plainFamily()).setCompactionEnabled(false),
            "\\x80", "\\xC0");
        table.write(ALL_BYTES);
        admin().flush(table.name);
        // This file lies wholly on one side of the split, so it is linked rather than halved.
        table.write(0x40);
        StoreFiles.merge(table.name, 1, 2);
        StoreFiles.split(table.name, bytes("\\x40"));
        List<String> files = StoreFiles.names(table.name, "a");
        assertEquals(files.toString(), 4, files.stream().filter(StoreFiles::isReference).count());
        assertEquals(files.toString(), 1, files.stream().filter(StoreFiles::isLink).count());
        return table;
    }

    /** The driver then gives each copy to a dorsald. */
    private void copyDirectoriesToRefuse() throws IOException {
        copyWithTable("mob", Tables.describe("with_mob", plainFamily().setMobEnabled(true)));
        copyWithTable("coprocessor", Tables.describe("with_coprocessor", plainFamily())
            .setCoprocessor(ConstraintProcessor.class.getName()));
        copyWithTable("tracker", Tables.describe("with_tracker", plainFamily())
            .setValue("hbase.store.file-tracker.impl", "FILE"));
        copyWithMetaCell("table_in_transition", coded.name.getName(), HConstants.TABLE_FAMILY,
            new TableState(coded.name, TableState.State.DISABLING).convert().toByteArray());
        copyWithMetaCell("region_in_transition", regions.get(coded.name).get(1).getRegionName(),
            HConstants.CATALOG_FAMILY, bytes("CLOSING"));
    }

    private static void copyWithTable(String copy, TableDescriptorBuilder schema)
        throws IOException {
        TableName name = Tables.create(schema);
        Server.request("copy", copy);
        Tables.drop(name);
    }

    /** Writes the state that the master would, since a real transition is too brief to catch. */
    private static void copyWithMetaCell(String copy, byte[] row, byte[] family, byte[] state)
        throws IOException {
        Table meta = Api.BLOCKING.shared().table(TableName.META_TABLE_NAME);
        byte[] column = HConstants.STATE_QUALIFIER;
        byte[] former = meta.get(new Get(row)).getValue(family, column);
        meta.put(new Put(row).addColumn(family, column, state));
        Server.request("copy", copy);
        meta.put(new Put(row).addColumn(family, column, former));
    }

    private static ColumnFamilyDescriptorBuilder plainFamily() {
        return family("a", DataBlockEncoding.NONE, Compression.Algorithm.NONE, BloomType.ROW);
    }

    private static ColumnFamilyDescriptorBuilder family(String name, DataBlockEncoding encoding,
        Compression.Algorithm codec, BloomType bloom) {
        return Tables.family(name).setMaxVersions(Integer.MAX_VALUE).setBlocksize(1024)
            .setDataBlockEncoding(encoding).setCompressionType(codec).setBloomFilterType(bloom);
    }

    private static Admin admin() throws IOException {
        return Api.BLOCKING.shared().admin();
    }
}
