package dorsalonly;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Cells.show;
import static support.Cells.showWithRows;
import static support.Cells.text;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import org.junit.function.ThrowingRunnable;
import support.Api;
import support.Bounded;
import support.Client;
import support.Registry;
import support.Rows;
import support.Server;
import support.Tables;
import support.WalFiles;

/** Clients of every kind stay open while dorsald stops and starts. */
public class RestartTest extends Bounded {
    private final List<Client> clients = new ArrayList<>();
    private final Rows rows = new Rows();

    @Before
    public void connect() throws IOException {
        for (Registry registry : Registry.values()) {
            for (Api api : Api.values()) {
                Configuration settings = registry.configuration();
                settings.setInt("hbase.client.pause", 100);
                settings.setInt("hbase.client.retries.number", 15);
                clients.add(api.connect(settings));
            }
        }
    }

    @After
    public void disconnect() throws IOException {
        for (Client client : clients) {
            client.close();
        }
        Api.closeShared();
    }

    @Test
    public void clientsCarryOnAfterACleanStop() throws Throwable {
        checkClientsAcross(Server::stop);
    }

    @Test
    public void clientsCarryOnAfterAKill() throws Throwable {
        checkClientsAcross(Server::kill);
    }

    @Test
    public void cleanStopKeepsWritesOfEveryDurability() throws IOException {
        Table table = clients.get(0).table(Tables.scratch());
        for (Durability level : Durability.values()) {
            table.put(put(rows.inRegion(1, level.name()), "a:q@1=v").setDurability(level));
        }

        Server.stop();
        Server.start();

        assertEquals(Durability.values().length, drain(table, rows.scan(1)).size());
    }

    @Test
    public void catalogSurvivesAKill() throws IOException {
        Client client = clients.get(0);
        Admin admin = client.admin();
        TableName disabled = Tables.create(Tables.everyKindOfFamily("kept_disabled"), "m");
        client.table(disabled).put(put(bytes("x"), "a:q@1=kept"));
        admin.disableTable(disabled);
        TableName reborn = Tables.create(Tables.describe("reborn", Tables.family("a")));
        client.table(reborn).put(put(bytes("x"), "a:q@1=former"));
        Tables.drop(reborn);
        Tables.create(Tables.describe("reborn", Tables.family("a")));
        List<TableDescriptor> schemas = admin.listTableDescriptors();
        List<RegionInfo> regions = admin.getRegions(disabled);
        String clusterId = admin.getClusterMetrics().getClusterId();

        Server.kill();
        Server.start();

        assertEquals(schemas, admin.listTableDescriptors());
        assertEquals(regions, admin.getRegions(disabled));
        assertEquals(clusterId, admin.getClusterMetrics().getClusterId());
        assertEquals("", showWithRows(drain(client.table(reborn), new Scan())));
        assertTrue(admin.isTableDisabled(disabled));
        admin.enableTable(disabled);
        assertEquals("x[a:q@1=kept]", showWithRows(drain(client.table(disabled), new Scan())));
    }

    @Test
    public void writesOfSuccessiveRunsKeepTheirOrder() throws IOException {
        TableName name = Tables.create(Tables.describe("relogged", Tables.family("a")));
        Table table = clients.get(0).table(name);
        table.put(put(bytes("r"), "a:q@1=first"));
        Server.stop();
        Server.start();
        table.put(put(bytes("r"), "a:q@1=second"));

        Server.kill();
        try {
            assertEquals(List.of(List.of(List.of("r Put a:q@1=second"))),
                List.copyOf(WalFiles.edits(name).values()));
        } finally {
            Server.start();
        }
        assertEquals("a:q@1=second", show(table.get(new Get(bytes("r")))));
    }

    private void checkClientsAcross(ThrowingRunnable end) throws Throwable {
        TableName scratch = Tables.scratch();
        List<ResultScanner> scanners = new ArrayList<>();
        for (int i = 0; i < clients.size(); i++) {
            Client client = clients.get(i);
            client.table(scratch).put(put(rows.spread(i), "a:q@1=before b:q@1=deleted"));
            client.table(scratch).delete(new Delete(rows.spread(i)).addFamily(bytes("b")));
            assertTrue(client.admin().listTableNames().length > 0);
            scanners.add(client.table(Tables.grid())
                .getScanner(new Scan().withStopRow(bytes("r12")).setMaxResultSize(1)));
            assertEquals("r00", text(scanners.get(i).next().getRow()));
        }

        end.run();
        Server.start();

        for (int i = 0; i < clients.size(); i++) {
            Table table = clients.get(i).table(scratch);
            assertEquals("a:q@1=before", show(table.get(new Get(rows.spread(i)))));
            table.put(put(rows.spread(i), "a:q@1=after"));
            assertEquals("a:q@1=after", show(table.get(new Get(rows.spread(i)))));
            assertTrue(List.of(clients.get(i).admin().listTableNames()).contains(scratch));
            assertEquals(Tables.gridRows(1, 11), rowKeys(drain(scanners.get(i))));
        }
    }
}
