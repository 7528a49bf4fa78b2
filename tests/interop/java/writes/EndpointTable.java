package writes;

import java.io.IOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.coprocessor.AggregateImplementation;
import org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint;
import support.Api;
import support.Tables;

/** A table that names both of the built-in endpoints. Its second region starts at "m". */
final class EndpointTable {
    private static TableName name;

    private EndpointTable() {
    }

    static synchronized Table open() throws IOException {
        if (name == null) {
            name = Tables.create(Tables
                .describe("endpoints", Tables.family("a"), Tables.family("b"))
                .setCoprocessor(MultiRowMutationEndpoint.class.getName())
                .setCoprocessor(AggregateImplementation.class.getName()), "m");
        }
        return Api.BLOCKING.shared().table(name);
    }
}
