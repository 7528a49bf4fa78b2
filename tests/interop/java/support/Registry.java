package support;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.client.MasterRegistry;
import org.apache.hadoop.hbase.client.RpcConnectionRegistry;

/** The ways in which a client can find the server. */
public enum Registry {
    ZOOKEEPER, RPC, MASTER;

    /** Client settings that name this registry alone. Retries are few, so faults show soon. */
    @SuppressWarnings("deprecation") // MasterRegistry is still what 2.3 and 2.4 users configure.
    public Configuration configuration() {
        Configuration settings = HBaseConfiguration.create();
        settings.setInt("hbase.client.pause", 20);
        settings.setInt("hbase.client.retries.number", 6);
        settings.setInt("hbase.rpc.timeout", 20_000);
        // Leave it to the server to refuse a large cell.
        settings.setInt("hbase.client.keyvalue.maxsize", 0);
        if (this == ZOOKEEPER) {
            settings.set("hbase.zookeeper.quorum", Server.HOST);
            settings.setInt("hbase.zookeeper.property.clientPort", Server.LOOKUP_PORT);
        } else if (this == RPC) {
            settings.set("hbase.client.registry.impl", RpcConnectionRegistry.class.getName());
            settings.set("hbase.client.bootstrap.servers", Server.HOST + ":" + Server.PORT);
        } else {
            settings.set("hbase.client.registry.impl", MasterRegistry.class.getName());
            settings.set("hbase.masters", Server.HOST + ":" + Server.MASTER_PORT);
        }
        return settings;
    }
}
