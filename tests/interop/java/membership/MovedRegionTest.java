package membership;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionLocator;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.Test;
import org.junit.function.ThrowingRunnable;
import support.Registry;

/** The driver has made the table, with one region, in a cluster of two members. */
public class MovedRegionTest {
    private static final TableName TABLE = TableName.valueOf(System.getProperty("interop.table"));
    private static final byte[] ROW = Bytes.toBytes("a");
    private static final byte[] FAMILY = Bytes.toBytes("f");

    @Test
    public void theClientGoesWhereTheFormerServerSendsIt() throws Throwable {
        Configuration settings = Registry.ZOOKEEPER.configuration();
        try (Connection connection = ConnectionFactory.createConnection(settings);
             Connection mover = ConnectionFactory.createConnection(settings)) {
            Table table = connection.getTable(TABLE);
            Put put = new Put(ROW).addColumn(FAMILY, ROW, ROW);
            follow(connection, mover, () -> table.put(List.of(put)));
            follow(connection, mover, () -> assertEquals(1, table.get(new Get(ROW)).size()));
        }
    }

    /** Meta has the id of the opening, so a lower one in the cache came from the exception. */
    private static void follow(Connection connection, Connection mover, ThrowingRunnable call)
        throws Throwable {
        RegionLocator locator = connection.getRegionLocator(TABLE);
        ServerName heir = move(mover.getAdmin(), locator.getRegionLocation(ROW, true));
        call.run();
        HRegionLocation cached = locator.getRegionLocation(ROW);
        assertEquals(heir, cached.getServerName());
        assertTrue(cached.getSeqNum() < locator.getRegionLocation(ROW, true).getSeqNum());
    }

    private static ServerName move(Admin admin, HRegionLocation from) throws IOException {
        ServerName heir = admin.getRegionServers().stream()
            .filter(server -> !server.equals(from.getServerName())).findAny().orElseThrow();
        admin.move(from.getRegion().getEncodedNameAsBytes(), heir);
        return heir;
    }
}
