package administration;

import static org.junit.Assert.assertEquals;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Cells.show;
import static support.Failures.assertFails;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.NamespaceExistException;
import org.apache.hadoop.hbase.NamespaceNotFoundException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.constraint.ConstraintException;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.HBaseProtos;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Tables;

public class NamespaceTest extends Bounded {
    private static final String SALES = "sales";
    private static final String TABLES_QUOTA = "hbase.namespace.quota.maxtables";
    private static final TableName ORDERS = TableName.valueOf(SALES, "orders");

    private final Admin admin = Api.BLOCKING.shared().admin();
    private final Admin async = Api.ASYNC.shared().admin();

    public NamespaceTest() throws IOException {
    }

    @Test
    public void lifeOfANamespace() throws IOException {
        admin.createNamespace(describe(SALES, "owner", "us"));
        assertFails(NamespaceExistException.class,
            () -> async.createNamespace(describe(SALES, "owner", "them")));
        assertEquals(Map.of("owner", "us"), async.getNamespaceDescriptor(SALES).getConfiguration());
        async.modifyNamespace(describe(SALES, "region", "north"));
        assertEquals(List.of("default", "hbase", SALES), List.of(admin.listNamespaces()));
        assertEquals(Map.of("region", "north"),
            admin.listNamespaceDescriptors()[2].getConfiguration());
        Table stored = Api.BLOCKING.shared().table(TableName.NAMESPACE_TABLE_NAME);
        assertEquals(List.of("default", "hbase", SALES), rowKeys(drain(stored, new Scan())));
        assertEquals(ProtobufUtil.toProtoNamespaceDescriptor(describe(SALES, "region", "north")),
            HBaseProtos.NamespaceDescriptor.parseFrom(
                stored.get(new Get(bytes(SALES))).getValue(bytes("info"), bytes("d"))));

        Tables.create(Tables.describe(ORDERS.toString(), Tables.family("a")));
        Table orders = Api.ASYNC.shared().table(ORDERS);
        orders.put(put(bytes("r"), "a:q@1=v"));
        assertEquals("a:q@1=v", show(orders.get(new Get(bytes("r")))));
        assertEquals(List.of(ORDERS), List.of(admin.listTableNamesByNamespace(SALES)));
        assertFails(ConstraintException.class, () -> admin.deleteNamespace(SALES));

        Tables.drop(ORDERS);
        async.deleteNamespace(SALES);
        assertFails(NamespaceNotFoundException.class, () -> admin.getNamespaceDescriptor(SALES));
        assertEquals(List.of("default", "hbase"), rowKeys(drain(stored, new Scan())));
    }

    @Test
    public void refusals() {
        assertFails(ConstraintException.class, () -> admin.deleteNamespace("default"));
        assertFails(NamespaceNotFoundException.class, () -> admin.deleteNamespace("absent"));
        assertFails(NamespaceNotFoundException.class,
            () -> admin.modifyNamespace(describe("absent", "owner", "us")));
        assertFails(ConstraintException.class,
            () -> admin.modifyNamespace(describe("default", TABLES_QUOTA, "0")));
    }

    private static NamespaceDescriptor describe(String name, String key, String value) {
        return NamespaceDescriptor.create(name).addConfiguration(key, value).build();
    }
}
