package replication;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Cells.show;
import static support.Failures.assertFails;
import static support.Failures.assertRefused;
import static support.Patience.eventually;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.ReplicationPeerNotFoundException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.replication.ReplicationException;
import org.apache.hadoop.hbase.replication.ReplicationPeerConfig;
import org.apache.hadoop.hbase.replication.ReplicationPeerConfigBuilder;
import org.apache.hadoop.hbase.replication.ReplicationPeerDescription;
import org.junit.After;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Client;
import support.Registry;
import support.Server;
import support.Tables;

/** The Admin's calls about peers. The property peerKey names another running cluster. */
public class PeerTest extends Bounded {
    private static final String KEY = System.getProperty("interop.peerKey");
    private static final String OWN_KEY = Server.HOST + ":" + Server.LOOKUP_PORT + ":/hbase";
    private static final TableName ORDERS = TableName.valueOf("sales:orders");

    private final Admin admin = Api.BLOCKING.shared().admin();

    public PeerTest() throws IOException {
    }

    @After
    public void removePeers() throws IOException {
        for (String id : ids(admin.listReplicationPeers())) {
            admin.removeReplicationPeer(id);
        }
    }

    @Test
    public void lifeOfAPeer() throws IOException, ReplicationException {
        admin.addReplicationPeer("east", config().setBandwidth(5000).putConfiguration("a", "1")
            .putConfiguration("b", "2").putPeerData(bytes("k"), bytes("v")).build(), false);
        admin.addReplicationPeer("west", config().build());
        assertRefused("east already exists",
            () -> admin.addReplicationPeer("east", config().build()));
        assertEquals(List.of("east", "west"), ids(admin.listReplicationPeers()));
        assertEquals(List.of("west"), ids(admin.listReplicationPeers(Pattern.compile("w.*|eas"))));
        ReplicationPeerConfig found = admin.getReplicationPeerConfig("east");
        assertEquals(KEY, found.getClusterKey());
        assertEquals(5000, found.getBandwidth());
        assertEquals(1, found.getPeerData().size());

        assertFalse(admin.isReplicationPeerEnabled("east"));
        assertRefused("already been disabled", () -> admin.disableReplicationPeer("east"));
        admin.enableReplicationPeer("east");
        assertTrue(admin.listReplicationPeers(Pattern.compile("east")).get(0).isEnabled());
        assertRefused("already been enabled", () -> admin.enableReplicationPeer("east"));
        admin.disableReplicationPeer("west");
        assertFalse(admin.isReplicationPeerEnabled("west"));

        admin.updateReplicationPeerConfig("east",
            config().setReplicateAllUserTables(false).putConfiguration("b", "3").build());
        admin.appendReplicationPeerTableCFs("east", Map.of(ORDERS, List.of("f")));
        found = admin.getReplicationPeerConfig("east");
        assertEquals(Map.of("a", "1", "b", "3"), found.getConfiguration());
        assertEquals(Map.of(ORDERS, List.of("f")), found.getTableCFsMap());
        assertEquals(0, found.getBandwidth());
        assertRefused("Changing the cluster key", () -> admin.updateReplicationPeerConfig("east",
            config().setClusterKey(KEY + "2").build()));

        admin.removeReplicationPeer("east");
        assertEquals(List.of("west"), ids(admin.listReplicationPeers()));
    }

    @Test
    public void missingPeerIsNamed() {
        Class<ReplicationPeerNotFoundException> missing = ReplicationPeerNotFoundException.class;
        assertFails(missing, () -> admin.getReplicationPeerConfig("none"));
        assertFails(missing, () -> admin.removeReplicationPeer("none"));
        assertFails(missing, () -> admin.enableReplicationPeer("none"));
        assertFails(missing, () -> admin.disableReplicationPeer("none"));
        assertFails(missing, () -> admin.updateReplicationPeerConfig("none", config().build()));
        assertThrows(IOException.class, () -> admin.isReplicationPeerEnabled("none"));
    }

    @Test
    public void faultyPeersAreRefused() throws IOException {
        Set<String> sales = Set.of("sales");
        Map<TableName, List<String>> orders = Map.of(ORDERS, List.of());
        assertRefused("invalid peer name", () -> admin.addReplicationPeer("a-b", config().build()));
        assertNotAdded("Invalid cluster key", config().setClusterKey("nowhere"));
        assertNotAdded("Invalid cluster key", config().setClusterKey(Server.HOST + ":1"));
        assertNotAdded("should not replicate to itself", config().setClusterKey(OWN_KEY));
        assertNotAdded("com.example.Pipe", config().setReplicationEndpointImpl("com.example.Pipe"));
        assertNotAdded("Need clean namespaces", config().setNamespaces(sales));
        assertNotAdded("Need clean exclude-namespaces",
            config().setReplicateAllUserTables(false).setExcludeTableCFsMap(orders));
        assertNotAdded("sales:orders is conflict with namespaces sales",
            config().setExcludeNamespaces(sales).setExcludeTableCFsMap(orders));
        assertNotAdded("sales:orders is conflict with namespaces sales",
            config().setReplicateAllUserTables(false).setNamespaces(sales).setTableCFsMap(orders));
        assertEquals(List.of(), admin.listReplicationPeers());
    }

    @Test
    public void switchForbidsChanges() throws IOException {
        assertTrue(admin.replicationPeerModificationSwitch(false, true));
        try {
            assertFalse(admin.isReplicationPeerModificationEnabled());
            String refusal = assertThrows(IOException.class,
                () -> admin.addReplicationPeer("east", config().build())).toString();
            assertTrue(refusal, refusal.contains("Replication peer modification disabled"));
        } finally {
            assertFalse(admin.replicationPeerModificationSwitch(true));
        }
        assertTrue(admin.isReplicationPeerModificationEnabled());
    }

    @Test
    public void enablingATablesReplicationCreatesItOnThePeer() throws IOException {
        TableName name =
            Tables.create(Tables.describe("from" + Server.PORT, Tables.family("f")), "m");
        admin.addReplicationPeer("east", config().build());
        admin.enableTableReplication(name);
        assertEquals(name, admin.listReplicatedTableCFs().get(0).getTable());
        Api.BLOCKING.shared().table(name).put(put(bytes("row"), "f:q@7=shipped"));

        try (Client peer = Api.BLOCKING.connect(
            HBaseConfiguration.createClusterConf(Registry.ZOOKEEPER.configuration(), KEY))) {
            assertEquals(2, peer.locateAll(name).size());
            eventually(() -> assertEquals("f:q@7=shipped",
                show(peer.table(name).get(new Get(bytes("row"))))));
        }
        admin.disableTableReplication(name);
        assertEquals(List.of(), admin.listReplicatedTableCFs());
    }

    private static ReplicationPeerConfigBuilder config() {
        return ReplicationPeerConfig.newBuilder().setClusterKey(KEY);
    }

    private static List<String> ids(List<ReplicationPeerDescription> peers) {
        return peers.stream().map(ReplicationPeerDescription::getPeerId).sorted().toList();
    }

    private void assertNotAdded(String cause, ReplicationPeerConfigBuilder config) {
        assertRefused(cause, () -> admin.addReplicationPeer("faulty", config.build()));
    }
}
