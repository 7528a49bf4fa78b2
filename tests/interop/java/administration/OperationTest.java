package administration;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Failures.assertFails;
import static support.Patience.eventually;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.RegionMetrics;
import org.apache.hadoop.hbase.ServerMetrics;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.Size;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.UnknownRegionException;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.security.SecurityCapability;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.StoreFiles;
import support.Tables;

/** What monitoring reads, and what an operator switches. */
public class OperationTest extends Bounded {
    private final Admin admin = Api.BLOCKING.shared().admin();
    private final Admin async = Api.ASYNC.shared().admin();
    private final ServerName server = admin.getRegionServers().iterator().next();

    public OperationTest() throws IOException {
    }

    @Test
    public void loadsCountRowsAndSizes() throws IOException {
        TableName name = Tables.create(Tables.describe("measured", Tables.family("a")));
        Table table = Api.BLOCKING.shared().table(name);
        table.put(List.of(put(bytes("a"), "a:q@1=v"), put(bytes("b"), "a:q@1=v")));
        table.put(put(bytes("c"), "a:q@1=v"));
        table.get(new Get(bytes("a")));
        drain(table, new Scan());
        RegionMetrics load = async.getRegionMetrics(server, name).get(0);
        assertEquals(3, load.getWriteRequestCount());
        assertEquals(4, load.getReadRequestCount());
        assertEquals(1, load.getMemStoreSize().get(Size.Unit.MEGABYTE), 0);
        assertEquals(0, load.getStoreFileSize().get(Size.Unit.MEGABYTE), 0);
        assertEquals(0, admin.getLastMajorCompactionTimestamp(name));

        long before = System.currentTimeMillis();
        admin.flushRegion(load.getRegionName());
        admin.majorCompact(name);
        eventually(() -> assertTrue(admin.getLastMajorCompactionTimestamp(name) >= before));
        assertEquals(admin.getLastMajorCompactionTimestamp(name),
            admin.getLastMajorCompactionTimestampForRegion(load.getRegionName()));
        ServerMetrics reported = admin.getClusterMetrics().getLiveServerMetrics().get(server);
        assertTrue(reported.getRequestCount() >= 4);
        load = reported.getRegionMetrics().get(load.getRegionName());
        assertEquals(List.of(1, 1), List.of(load.getStoreCount(), load.getStoreFileCount()));
        assertEquals(1, load.getStoreFileSize().get(Size.Unit.MEGABYTE), 0);
        assertEquals(0, load.getMemStoreSize().get(Size.Unit.MEGABYTE), 0);
    }

    @Test
    public void balancerRunsOnlyWhileItIsOn() throws IOException {
        assertTrue(admin.balancerSwitch(false, true));
        assertFalse(async.isBalancerEnabled());
        assertFalse(admin.getClusterMetrics().getBalancerOn());
        assertFalse(admin.balance());
        assertFalse(async.balancerSwitch(true, false));
        eventually(() -> assertTrue(admin.balance()));
    }

    @Test
    public void switchesForbidSplitsAndMerges() throws IOException {
        TableName name = Tables.scratch();
        assertTrue(admin.splitSwitch(false, true));
        assertTrue(async.isMergeEnabled());
        assertTrue(admin.mergeSwitch(false, true));
        try {
            assertFails(DoNotRetryIOException.class, () -> StoreFiles.split(name, bytes("15")));
            assertFails(DoNotRetryIOException.class, () -> StoreFiles.merge(name, 0, 1));
        } finally {
            assertFalse(admin.splitSwitch(true, true));
            assertFalse(admin.mergeSwitch(true, true));
        }
        assertEquals(Tables.SCRATCH_REGIONS, StoreFiles.regions(name).size());
    }

    @Test
    public void choresCanBeRunAndSwitched() throws IOException {
        assertTrue(admin.catalogJanitorSwitch(false));
        assertFalse(admin.isCatalogJanitorEnabled());
        assertFalse(admin.catalogJanitorSwitch(true));
        eventually(() -> assertEquals(0, admin.runCatalogJanitor()));
        assertTrue(admin.isCleanerChoreEnabled());
        assertTrue(admin.isSnapshotCleanupEnabled());
    }

    @Test
    public void oneServerHasNowhereToMoveARegion() throws IOException {
        admin.move(StoreFiles.regions(Tables.scratch()).get(0).getEncodedNameAsBytes(), server);
        assertFails(UnknownRegionException.class, () -> admin.move(bytes("0".repeat(32))));
        assertEquals(List.of(), admin.listDecommissionedRegionServers());
        assertFalse(admin.isMasterInMaintenanceMode());
        assertTrue(admin.getProcedures().startsWith("["));
        assertTrue(admin.getLocks().startsWith("["));
        assertEquals(List.of(SecurityCapability.SIMPLE_AUTHENTICATION),
            admin.getSecurityCapabilities());
    }
}
