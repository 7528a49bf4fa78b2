package differential;

import java.io.IOException;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import support.Registry;

/** One of the two servers. The tester's own test plants a fault by rewriting what is sent. */
record Side(Connection connection, UnaryOperator<Term> rewriting) {
    static Side at(int lookupPort) throws IOException {
        Configuration settings = Registry.ZOOKEEPER.configuration();
        settings.setInt("hbase.zookeeper.property.clientPort", lookupPort);
        // Here a failure is an answer, and waiting would not change it.
        settings.setInt("hbase.client.retries.number", 1);
        settings.setInt("hbase.client.pause", 3);
        settings.setInt("hbase.rpc.timeout", 120_000);
        return new Side(ConnectionFactory.createConnection(settings), UnaryOperator.identity());
    }

    Player newPlayer(Term schema) throws IOException {
        return new Player(connection, schema, rewriting);
    }
}
