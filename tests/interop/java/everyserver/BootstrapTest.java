package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Cells.show;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Get;
import org.junit.Test;
import support.Api;
import support.BothClients;
import support.Client;
import support.Registry;
import support.Server;

/** A new client, given one address, finds the master, hbase:meta and the regions. */
public class BootstrapTest extends BothClients {
    @Test
    public void clientStartsFromZooKeeper() throws IOException {
        checkClient(Registry.ZOOKEEPER.configuration());
    }

    @Test
    public void clientStartsFromTheRpcRegistry() throws IOException {
        checkClient(Registry.RPC.configuration());
    }

    @Test
    public void clientStartsFromTheMasterRegistry() throws IOException {
        checkClient(Registry.MASTER.configuration());
    }

    @Test
    public void clientWorksOverPlainSocketsInsteadOfNetty() throws IOException {
        Configuration settings = Registry.RPC.configuration();
        settings.set("hbase.rpc.client.impl", "org.apache.hadoop.hbase.ipc.BlockingRpcClient");
        // That transport cannot carry the async client.
        try (Client fresh = Api.BLOCKING.connect(settings)) {
            fresh.table(table.getName()).put(put(row, "a:q@1=v"));
        }
        assertEquals("a:q@1=v", readRow());
    }

    private void checkClient(Configuration settings) throws IOException {
        try (Client fresh = api.connect(settings)) {
            fresh.table(table.getName()).put(put(row, "a:q@1=v"));

            assertEquals("a:q@1=v", show(fresh.table(table.getName()).get(new Get(row))));
            assertTrue(List.of(fresh.admin().listTableNames()).contains(table.getName()));
            HRegionLocation meta = fresh.locate(TableName.META_TABLE_NAME, bytes(""));
            assertEquals("1588230740", meta.getRegion().getEncodedName());
            assertEquals(Server.PORT, meta.getPort());
        }
    }
}
