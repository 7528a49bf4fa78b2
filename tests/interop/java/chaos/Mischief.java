package chaos;

import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNotEquals;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.function.ThrowingRunnable;
import support.Patience;
import support.Server;

/** What is done to the cluster. Each step is tried until it has happened. Servers go by port. */
final class Mischief {
    static final int LIMIT_S = 180;

    private final Admin admin;
    private final TableName table;
    private final Load load;
    private final Random random;

    Mischief(Admin admin, TableName table, Load load, Random random) {
        this.admin = admin;
        this.table = table;
        this.load = load;
        this.random = random;
    }

    void moveRegionTo(int port) {
        int choice = random.nextInt(Integer.MAX_VALUE);
        eventually(() -> {
            ServerName target = liveServer(port);
            List<RegionInfo> regions = regions();
            List<RegionInfo> elsewhere = new ArrayList<>(regions);
            elsewhere.removeAll(admin.getRegions(target));
            if (!elsewhere.isEmpty()) {
                RegionInfo region = elsewhere.get(choice % elsewhere.size());
                admin.move(region.getEncodedNameAsBytes(), target);
                assertTrue(region + " has not moved", admin.getRegions(target).contains(region));
            }
        });
    }

    void split() {
        int choice = random.nextInt(Integer.MAX_VALUE);
        eventually(() -> {
            List<RegionInfo> regions = regions();
            RegionInfo region = regions.get(choice % regions.size());
            // A daughter splits only once it has no references.
            admin.compactRegion(region.getRegionName());
            admin.splitRegionAsync(region.getRegionName(), middleOf(region))
                .get(LIMIT_S, TimeUnit.SECONDS);
            assertFalse(region + " has not split", regions().contains(region));
        });
    }

    void merge() {
        int choice = random.nextInt(Integer.MAX_VALUE);
        eventually(() -> {
            List<RegionInfo> regions = regions();
            int first = choice % (regions.size() - 1);
            byte[][] pair = {regions.get(first).getRegionName(),
                regions.get(first + 1).getRegionName()};
            for (byte[] name : pair) {
                admin.compactRegion(name);
            }
            admin.runCatalogJanitor();
            admin.mergeRegionsAsync(pair, false).get(LIMIT_S, TimeUnit.SECONDS);
            assertFalse("no merge", regions().contains(regions.get(first)));
        });
    }

    /** It is started again either at once, or when the others have taken over its regions. */
    void kill(int port) throws Exception {
        ServerName victim = busyServer(port);
        request("kill", port);
        if (random.nextBoolean()) {
            Server.request("remove-znode", victim.getServerName());
            awaitDeathOf(victim);
            load.awaitProgress();
        }
        restart(victim);
    }

    /** It is resumed either as soon as it is declared dead, or when its regions are elsewhere. */
    void pause(int port) throws Exception {
        ServerName victim = busyServer(port);
        request("pause", port);
        awaitDeathOf(victim);
        if (random.nextBoolean()) {
            load.awaitProgress();
        }
        request("resume", port);
        restart(victim);
    }

    static void eventually(ThrowingRunnable attempt) {
        Patience.within(LIMIT_S, 200, attempt);
    }

    private ServerName busyServer(int port) throws Exception {
        moveRegionTo(port);
        load.awaitProgress();
        return liveServer(port);
    }

    private void awaitDeathOf(ServerName victim) {
        eventually(() -> assertFalse(admin.getRegionServers().contains(victim)));
    }

    private void restart(ServerName former) throws IOException {
        request("start", former.getPort());
        eventually(() -> assertNotEquals(former, liveServer(former.getPort())));
    }

    private ServerName liveServer(int port) throws IOException {
        return admin.getRegionServers().stream().filter(server -> server.getPort() == port)
            .max(Comparator.comparing(ServerName::getStartCode)).orElseThrow();
    }

    private List<RegionInfo> regions() throws IOException {
        return admin.getRegions(table).stream().sorted().toList();
    }

    private static void request(String action, int port) throws IOException {
        Server.request(action, Integer.toString(port));
    }

    private static byte[] middleOf(RegionInfo region) {
        long end = region.isLast() ? 1L << 32 : placeOf(region.getEndKey());
        return Bytes.toBytes(String.format("%08x", (placeOf(region.getStartKey()) + end) / 2));
    }

    /** Rows start with eight hexadecimal digits. A server's own split may choose fewer, or more. */
    private static long placeOf(byte[] key) {
        return Long.parseLong((Bytes.toString(key) + "00000000").substring(0, 8), 16);
    }
}
