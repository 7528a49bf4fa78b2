import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.BeforeClass;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

/** The Java client 2.6 with each compressor that runs without Hadoop's native library. */
@RunWith(Parameterized.class)
public class CompressionTest extends ToolCase {
    private static final String TABLE = "compressed";
    // The last is over the 256 KiB at which a Java codec starts another chunk.
    private static final int[] VALUE_BYTES = {0, 1, 1000, 70_000, 600_000};

    @Parameterized.Parameter
    public String codec;

    @Parameterized.Parameters(name = "{0}")
    public static List<String> codecs() {
        return List.of("io.compress.GzipCodec", "io.compress.DefaultCodec",
            "io.compress.DeflateCodec", "io.compress.SnappyCodec", "io.compress.Lz4Codec",
            "hbase.io.compress.ReusableStreamGzipCodec", "hbase.io.compress.xerial.SnappyCodec",
            "hbase.io.compress.lz4.Lz4Codec", "hbase.io.compress.zstd.ZstdCodec");
    }

    @BeforeClass
    public static void createTheTable() throws IOException {
        createTable(TABLE).close();
    }

    @Test
    public void cellsGoBothWays() throws IOException {
        Configuration settings = settings();
        settings.set("hbase.client.rpc.compressor", "org.apache.hadoop." + codec);
        List<Put> puts = new ArrayList<>();
        for (int i = 0; i < VALUE_BYTES.length; i++) {
            puts.add(new Put(row(i)).addColumn(F, F, value(i)));
        }
        try (Connection connection = ConnectionFactory.createConnection(settings);
            Table compressed = connection.getTable(TableName.valueOf(TABLE));
            Table plain = table(TABLE)) {
            compressed.put(puts);
            Result[] batch =
                compressed.get(puts.stream().map(put -> new Get(put.getRow())).toList());
            ResultScanner scanner = compressed.getScanner(
                new Scan().setStartStopRowForPrefixScan(Bytes.toBytes(codec)));
            for (int i = 0; i < VALUE_BYTES.length; i++) {
                Get get = new Get(row(i));
                for (Result result : List.of(plain.get(get), compressed.get(get), batch[i],
                    scanner.next())) {
                    assertArrayEquals(value(i), result.value());
                }
            }
            assertNull(scanner.next());
            assertTrue(compressed.get(new Get(row(9))).isEmpty());
        }
    }

    private byte[] row(int index) {
        return Bytes.toBytes(codec + index);
    }

    /** Its first half does not compress, and its second does. */
    private static byte[] value(int index) {
        byte[] noise = new byte[VALUE_BYTES[index] / 2];
        new Random(index).nextBytes(noise);
        return Bytes.padTail(noise, VALUE_BYTES[index] - noise.length);
    }
}
