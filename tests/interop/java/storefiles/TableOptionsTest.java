package storefiles;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.show;
import static support.Failures.assertRefused;
import static support.Patience.eventually;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Client;
import support.Registry;
import support.StoreFiles;
import support.Tables;

/** That a server leaves a table alone shows beside a twin which it does not. */
public class TableOptionsTest extends Bounded {
    /** The least that HBase allows for each. */
    private static final long FLUSH_BYTES = 1 << 20;
    private static final long REGION_BYTES = 2 << 20;
    private static final int VALUE_BYTES = 10_000;

    private static TableDescriptorBuilder describe(String name) {
        return Tables.describe(name, Tables.family("a"));
    }

    /** Returns how many rows that took. */
    private static int fill(long bytes, TableName... names) throws IOException {
        Configuration settings = Registry.ZOOKEEPER.configuration();
        settings.setInt("hbase.client.retries.number", 20);
        int rows = (int) (bytes / VALUE_BYTES);
        try (Client client = Api.BLOCKING.connect(settings)) {
            for (int i = 0; i < rows; i++) {
                for (TableName name : names) {
                    client.table(name).put(new Put(Bytes.toBytes(Integer.reverse(i)))
                        .addColumn(bytes("a"), null, new byte[VALUE_BYTES]));
                }
            }
        }
        return rows;
    }

    @Test
    public void regionFlushesAtItsMemstoreFlushSize() throws IOException {
        TableName usual = Tables.create(describe("flush_usual"));
        TableName small = Tables.create(describe("flush_small").setMemStoreFlushSize(FLUSH_BYTES));

        fill(FLUSH_BYTES * 3 / 2, usual, small);

        eventually(() -> assertEquals(1, StoreFiles.names(small, "a").size()));
        assertEquals(List.of(), StoreFiles.names(usual, "a"));
    }

    @Test
    public void regionSplitsAtItsMaxFileSizeUnlessSplitsAreDisabled() throws IOException {
        TableName fixed = Tables.create(describe("split_off").setMemStoreFlushSize(FLUSH_BYTES)
            .setMaxFileSize(REGION_BYTES).setSplitEnabled(false));
        // Without this policy, a table's first region would split at twice the flush size.
        TableName growing = Tables.create(describe("split_on").setMemStoreFlushSize(FLUSH_BYTES)
            .setMaxFileSize(REGION_BYTES).setRegionSplitPolicyClassName(
                "org.apache.hadoop.hbase.regionserver.ConstantSizeRegionSplitPolicy"));

        int rows = fill(2 * REGION_BYTES, fixed, growing);

        eventually(() -> assertTrue(StoreFiles.regions(growing).size() > 1));
        eventually(() -> assertEquals(rows,
            drain(Api.BLOCKING.shared().table(growing), new Scan()).size()));
        assertThrows(Exception.class, () -> StoreFiles.split(fixed, bytes("m")));
        assertEquals(List.of(""), StoreFiles.startKeys(fixed));
    }

    @Test
    public void disabledSplitPolicyRefusesRequestsToo() throws IOException {
        TableName name = Tables.create(describe("policy_off").setRegionSplitPolicyClassName(
            "org.apache.hadoop.hbase.regionserver.DisabledRegionSplitPolicy"));

        assertRefused("NOT splittable", () -> StoreFiles.split(name, bytes("m")));
    }

    @Test
    public void mergeIsRefusedIfMergesAreDisabled() throws IOException {
        TableName name = Tables.create(describe("merge_off").setMergeEnabled(false), "m");

        assertThrows(Exception.class, () -> StoreFiles.merge(name, 0, 1));

        assertEquals(List.of("", "m"), StoreFiles.startKeys(name));
    }

    @Test
    public void filesPileUpIfCompactionsAreDisabled() throws IOException {
        TableName piled = Tables.create(describe("compaction_off").setCompactionEnabled(false));
        TableName usual = Tables.create(describe("compaction_on"));
        Client client = Api.BLOCKING.shared();
        int flushes = 6;
        for (TableName name : List.of(piled, usual)) {
            for (int i = 0; i < flushes; i++) {
                client.table(name).put(put(bytes("r"), "a:q@1=" + i));
                client.admin().flushRegion(StoreFiles.regions(name).get(0).getRegionName());
            }
        }
        eventually(() -> assertTrue(StoreFiles.names(usual, "a").size() < flushes));

        client.admin().majorCompact(piled);
        eventually(() -> {
            client.admin().majorCompact(usual);
            assertEquals(1, StoreFiles.names(usual, "a").size());
        });

        assertEquals(flushes, StoreFiles.names(piled, "a").size());
        assertEquals("a:q@1=5", show(client.table(piled).get(new Get(bytes("r")))));
    }
}
