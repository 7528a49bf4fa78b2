package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.show;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.codec.KeyValueCodecWithTags;
import org.junit.Test;
import support.Api;
import support.BothClients;
import support.Cells;
import support.Client;
import support.Registry;

/** The encodings of cells besides the default, KeyValueCodec. */
public class CodecTest extends BothClients {
    @Test
    public void cellsTravelInProtobufWithoutACodec() throws IOException {
        // Without a codec the async client cannot encode a batch of writes.
        checkEveryCall("", Api.BLOCKING);
    }

    @Test
    public void cellsTravelInTheCodecWithTags() throws IOException {
        checkEveryCall(KeyValueCodecWithTags.class.getName(), api);
    }

    private void checkEveryCall(String codec, Api batchWriter) throws IOException {
        Configuration settings = Registry.ZOOKEEPER.configuration();
        settings.set("hbase.client.rpc.codec", codec);
        settings.set("hbase.client.default.rpc.codec", codec);
        byte[] second = rows.inRegion(1, "second");
        byte[] third = rows.inRegion(1, "third");
        try (Client other = api.connect(settings); Client batches = batchWriter.connect(settings)) {
            Table coded = other.table(table.getName());

            coded.put(put(row, "a:x@1=1 a:y@1= b:x@1=gone"));
            coded.delete(new Delete(row).addFamily(bytes("b")));
            batches.table(table.getName())
                .put(List.of(put(second, "a:x@2=2 b:x@2=gone"), put(third, "many:@3=3")));
            batches.batch(table.getName(), List.of(new Delete(second).addFamily(bytes("b"))));

            List<String> expected = List.of("a:x@1=1 a:y@1=", "a:x@2=2", "many:@3=3");
            assertEquals(expected.get(0), readRow());
            assertEquals(expected.get(0), show(coded.get(new Get(row))));
            assertTrue(coded.exists(new Get(row)));
            assertEquals(expected, Arrays.stream(coded.get(List.of(new Get(row), new Get(second),
                new Get(third)))).map(Cells::show).toList());
            for (Scan scan : List.of(rows.scan(1), rows.scan(1).setMaxResultSize(1))) {
                assertEquals(expected, drain(coded, scan).stream().map(Cells::show).toList());
            }
        }
    }
}
