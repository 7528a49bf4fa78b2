package differential;

import java.io.IOException;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import support.Registry;
import support.Server;

/** One of the two servers. The tester's own test plants a fault by rewriting what is sent. */
record Side(Connection connection, UnaryOperator<Term> rewriting) {
    static Side stock() throws IOException {
        return new Side(connect(Integer.getInteger("interop.oraclePort")), step -> step);
    }

    static Side dorsal() throws IOException {
        return new Side(connect(Server.LOOKUP_PORT), step -> step);
    }

    /** Stock's log changes no answer, and would take most of its time. */
    Side withoutLog() {
        return new Side(connection, Side::skippingLog);
    }

    private static Term skippingLog(Term term) {
        if (Requests.isMutation(term)) {
            return Term.of(term.name(), term.words(), Term.of("durability", "SKIP_WAL"),
                term.parts());
        }
        return Player.isRead(term) ? term
            : term.withParts(term.parts().stream().map(Side::skippingLog).toList());
    }

    private static Connection connect(int lookupPort) throws IOException {
        Configuration settings = Registry.ZOOKEEPER.configuration();
        settings.setInt("hbase.zookeeper.property.clientPort", lookupPort);
        // Here a failure is an answer, and waiting would not change it.
        settings.setInt("hbase.client.retries.number", 1);
        settings.setInt("hbase.client.pause", 3);
        settings.setInt("hbase.rpc.timeout", 120_000);
        return ConnectionFactory.createConnection(settings);
    }

    Player newPlayer(Term schema) throws IOException {
        return new Player(this, schema);
    }
}
