package chaos;

import java.io.IOException;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeepDeletedCells;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.replication.ReplicationPeerConfig;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.zookeeper.ZKConfig;
import org.junit.Test;
import org.junit.function.ThrowingRunnable;
import support.Server;

/** A replicated table takes writes while its regions and servers come and go. */
public class ChaosTest {
    private static final TableName TABLE = TableName.valueOf("chaos");
    private static final int ROUNDS = Integer.getInteger("interop.rounds");
    private static final String PEER_KEY = System.getProperty("interop.peer");
    private static final List<Integer> STOCK_PORTS = ports("interop.stockPorts");
    private static final List<Integer> DORSAL_PORTS = ports("interop.dorsalPorts");

    private final Random random = new Random(Server.SEED);

    private record Step(String name, ThrowingRunnable action) {
    }

    @Test
    public void noAcknowledgedWriteIsLost() throws Throwable {
        try (Connection cluster = connect(System.getProperty("interop.cluster"));
             Connection peer = connect(PEER_KEY)) {
            Admin admin = cluster.getAdmin();
            // A Put can reach the peer after its Delete, so the marker must outlive compactions.
            peer.getAdmin().createTable(descriptor(KeepDeletedCells.TRUE));
            admin.createTable(descriptor(KeepDeletedCells.FALSE),
                Bytes.toByteArrays(new String[] {"40000000", "80000000", "c0000000"}));
            admin.addReplicationPeer("peer",
                ReplicationPeerConfig.newBuilder().setClusterKey(PEER_KEY).build());
            Load load = new Load(cluster, TABLE);
            Mischief mischief = new Mischief(admin, TABLE, load, random);
            for (int round = 1; round <= ROUNDS; round++) {
                for (Step step : shuffledSteps(mischief)) {
                    System.out.printf("%tT seed %d, round %d, %,d rows: %s%n", LocalTime.now(),
                        Server.SEED, round, load.rowCount(), step.name());
                    step.action().run();
                }
                load.awaitProgress();
            }
            load.stop();
            load.verify(cluster);
            Mischief.eventually(() -> load.verify(peer));
            System.out.printf("%,d rows verified on both clusters%n", load.rowCount());
        }
    }

    /** No step waits for the recovery from the one before. */
    private List<Step> shuffledSteps(Mischief mischief) {
        List<Integer> all = Stream.concat(STOCK_PORTS.stream(), DORSAL_PORTS.stream()).toList();
        List<Step> steps = new ArrayList<>(List.of(
            new Step("move", () -> mischief.moveRegionTo(anyOf(all))),
            new Step("split", mischief::split),
            new Step("merge", mischief::merge),
            new Step("kill Dorsal", () -> mischief.kill(anyOf(DORSAL_PORTS))),
            new Step("pause Dorsal", () -> mischief.pause(anyOf(DORSAL_PORTS)))));
        if (!STOCK_PORTS.isEmpty()) {
            steps.add(new Step("kill stock", () -> mischief.kill(anyOf(STOCK_PORTS))));
        }
        Collections.shuffle(steps, random);
        return steps;
    }

    private int anyOf(List<Integer> ports) {
        return ports.get(random.nextInt(ports.size()));
    }

    private static TableDescriptor descriptor(KeepDeletedCells keeping) {
        TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(TABLE)
            .setMemStoreFlushSize(1 << 20);
        for (byte[] family : Writer.FAMILIES) {
            table.setColumnFamily(ColumnFamilyDescriptorBuilder.newBuilder(family)
                .setKeepDeletedCells(keeping)
                .setScope(HConstants.REPLICATION_SCOPE_GLOBAL).build());
        }
        return table.build();
    }

    private static Connection connect(String clusterKey) throws IOException {
        ZKConfig.ZKClusterKey key = ZKConfig.transformClusterKey(clusterKey);
        Configuration settings = HBaseConfiguration.create();
        settings.set(HConstants.ZOOKEEPER_QUORUM, key.getQuorumString());
        settings.setInt(HConstants.ZOOKEEPER_CLIENT_PORT, key.getClientPort());
        settings.set(HConstants.ZOOKEEPER_ZNODE_PARENT, key.getZnodeParent());
        // Short pauses, so that the load meets each server the moment that it serves.
        settings.setInt(HConstants.HBASE_CLIENT_PAUSE, 5);
        settings.setInt("hbase.ipc.client.failed.servers.expiry", 100);
        settings.setInt(HConstants.HBASE_CLIENT_RETRIES_NUMBER, 200);
        settings.setInt(HConstants.HBASE_RPC_TIMEOUT_KEY, 10_000);
        settings.setInt(HConstants.HBASE_CLIENT_OPERATION_TIMEOUT, Mischief.LIMIT_S * 1000);
        return ConnectionFactory.createConnection(settings);
    }

    private static List<Integer> ports(String property) {
        return Stream.of(System.getProperty(property).split(",")).filter(port -> !port.isEmpty())
            .map(Integer::valueOf).toList();
    }
}
