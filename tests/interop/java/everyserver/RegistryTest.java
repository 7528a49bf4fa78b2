package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.hbase.ClusterId;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.RegistryProtos;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ZooKeeperProtos;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.zookeeper.ZKMetadata;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Server;
import support.Tables;
import support.Wire;

/** The znodes that clients read, and the RPC registry, must tell the same story. */
public class RegistryTest extends Bounded {
    private ZooKeeper zooKeeper;
    private Wire wire;
    private RegistryProtos.ClientMetaService.BlockingInterface registry;

    @Before
    public void connect() throws IOException {
        zooKeeper = new ZooKeeper(Server.HOST + ":" + Server.LOOKUP_PORT, 30_000, event -> { });
        wire = Wire.to("ClientMetaService", Server.MASTER_PORT);
        registry = RegistryProtos.ClientMetaService.newBlockingStub(wire);
    }

    @After
    public void disconnect() throws IOException, InterruptedException {
        zooKeeper.close();
        wire.close();
    }

    @Test
    public void parentListsWhatClientsLookFor() throws Exception {
        List<String> children = zooKeeper.getChildren("/hbase", false);

        assertTrue(children.toString(), children.containsAll(
            List.of("meta-region-server", "master", "hbaseid", "table", "rs")));
        assertNotNull(zooKeeper.exists("/hbase", false));
    }

    @Test
    public void absentZnodesAreAbsent() throws Exception {
        assertNull(zooKeeper.exists("/hbase/root-region-server", true));
        assertNull(zooKeeper.exists("/hbase/table/absent", false));
        assertThrows(KeeperException.NoNodeException.class, () -> payload("/hbase/absent"));
        assertThrows(KeeperException.NoNodeException.class,
            () -> zooKeeper.getChildren("/absent", false));
    }

    @Test
    public void clusterIdIsOneUuidEverywhere() throws Exception {
        String id = ClusterId.parseFrom(payload("/hbase/hbaseid")).toString();

        assertEquals(id, UUID.fromString(id).toString());
        assertEquals(id, registry.getClusterId(null,
            RegistryProtos.GetClusterIdRequest.getDefaultInstance()).getClusterId());
        assertEquals(id,
            ClusterId.parseFrom(Files.readAllBytes(Server.ROOT.resolve("hbase.id"))).toString());
        assertEquals(id, Api.BLOCKING.shared().admin().getClusterMetrics().getClusterId());
    }

    @Test
    @SuppressWarnings("deprecation") // MasterRegistry still calls GetMasters.
    public void masterIsTheSameEverywhere() throws Exception {
        ServerName master = ProtobufUtil.parseServerNameFrom(payload("/hbase/master"));

        assertEquals(Server.MASTER_PORT, master.getPort());
        assertEquals(master, ProtobufUtil.toServerName(registry.getActiveMaster(null,
            RegistryProtos.GetActiveMasterRequest.getDefaultInstance()).getServerName()));
        RegistryProtos.GetMastersResponseEntry listed = registry.getMasters(null,
            RegistryProtos.GetMastersRequest.getDefaultInstance()).getMasterServers(0);
        assertTrue(listed.getIsActive());
        assertEquals(master, ProtobufUtil.toServerName(listed.getServerName()));
        assertEquals(master, Api.BLOCKING.shared().admin().getMaster());
    }

    @Test
    public void regionServerIsTheSameEverywhere() throws Exception {
        var meta = ProtobufUtil.parseMetaRegionStateFrom(payload("/hbase/meta-region-server"), 0);
        ServerName server = meta.getServerName();

        assertTrue(meta.isOpened());
        assertEquals(Server.PORT, server.getPort());
        assertEquals(List.of(server.toString()), zooKeeper.getChildren("/hbase/rs", false));
        assertEquals(server, ProtobufUtil.toServerName(registry.getMetaRegionLocations(null,
            RegistryProtos.GetMetaRegionLocationsRequest.getDefaultInstance())
            .getMetaLocations(0).getServerName()));
        assertEquals(server, ProtobufUtil.toServerName(registry.getBootstrapNodes(null,
            RegistryProtos.GetBootstrapNodesRequest.getDefaultInstance()).getServerName(0)));
        assertEquals(List.of(server),
            List.copyOf(Api.BLOCKING.shared().admin().getRegionServers()));
    }

    @Test
    public void tableZnodeFollowsTheTable() throws Exception {
        TableName name = Tables.create(Tables.describe("mirrored", Tables.family("a")));
        Admin admin = Api.BLOCKING.shared().admin();
        assertEquals("ENABLED", tableState(name));

        admin.disableTable(name);
        assertEquals("DISABLED", tableState(name));

        admin.deleteTable(name);
        assertNull(zooKeeper.exists("/hbase/table/" + name, false));
    }

    private String tableState(TableName name) throws Exception {
        byte[] data = payload("/hbase/table/" + name);
        ProtobufUtil.expectPBMagicPrefix(data);
        return ZooKeeperProtos.DeprecatedTableState.parseFrom(Bytes.tail(data,
            data.length - ProtobufUtil.lengthOfPBMagic())).getState().name();
    }

    private byte[] payload(String path) throws KeeperException, InterruptedException {
        return ZKMetadata.removeMetaData(zooKeeper.getData(path, false, null));
    }
}
