import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HColumnDescriptor;
import org.apache.hadoop.hbase.HTableDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;

/** The server under test, as the Java client 1.1.2 sees it. */
abstract class Cluster {
    static final byte[] F = bytes("f");
    static final byte[] Q = bytes("q");
    static final Configuration SETTINGS;
    static final Connection CONNECTION;

    static {
        // Its Hadoop cannot parse the version of a newer Java, which -D does not override.
        System.setProperty("java.version", "1.8.0_402");
        SETTINGS = HBaseConfiguration.create();
        try {
            CONNECTION = ConnectionFactory.createConnection(SETTINGS);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** It has the family f, of three versions, and regions that start at row030 and row060. */
    static TableName createTable(String name) throws IOException {
        HTableDescriptor descriptor = new HTableDescriptor(TableName.valueOf(name))
            .addFamily(new HColumnDescriptor(F).setMaxVersions(3));
        try (Admin admin = CONNECTION.getAdmin()) {
            admin.createTable(descriptor, new byte[][] {row(30), row(60)});
        }
        return descriptor.getTableName();
    }

    static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    static String text(byte[] bytes) {
        return new String(bytes, UTF_8);
    }

    static byte[] row(int number) {
        return bytes(String.format("row%03d", number));
    }

    /** f:q holds the number. */
    static Put numbered(int number) {
        return new Put(row(number)).addColumn(F, Q, bytes(Integer.toString(number)));
    }

    /** As "qualifier=value qualifier=value". */
    static String show(Result result) {
        return result.isEmpty() ? "" : Arrays.stream(result.rawCells())
            .map(cell -> text(CellUtil.cloneQualifier(cell)) + "="
                + text(CellUtil.cloneValue(cell)))
            .collect(Collectors.joining(" "));
    }
}
