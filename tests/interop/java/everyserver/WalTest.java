package everyserver;

import static org.junit.Assert.assertEquals;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Cells.text;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Table;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Client;
import support.Tables;
import support.WalFiles;

/** The logs of a running server, which is how a crash leaves them, under stock HBase's reader. */
public class WalTest extends Bounded {
    @Test
    public void stockReaderFindsEveryAcknowledgedCell() throws IOException {
        TableName name = Tables.create(
            Tables.describe("logged", Tables.family("a"), Tables.family("b")), "m");
        Client client = Api.BLOCKING.shared();
        Table table = client.table(name);
        byte[] low = bytes("c\\x00\\xFF");
        byte[] high = bytes("x");
        byte[] a = bytes("a");
        String large = "v".repeat(300_000);

        table.put(put(low, "a:@1= a:q@2=\\x00 b:q@3=3"));
        table.put(put(low, "a:q@4=late").setDurability(Durability.ASYNC_WAL));
        table.put(put(low, "a:big@5=" + large).setDurability(Durability.FSYNC_WAL));
        table.put(put(high, "a:q=stamped"));
        long stamp = table.get(new Get(high)).rawCells()[0].getTimestamp();
        table.delete(new Delete(high).addColumn(a, bytes("q")));
        table.delete(new Delete(high).addColumns(a, bytes("q"), 6));
        table.delete(new Delete(high).addFamilyVersion(a, 7));
        table.delete(new Delete(high, 8));
        table.put(List.of(put(bytes("y"), "a:q@1=y"), put(bytes("z"), "b:q@1=z")));

        Map<String, List<List<String>>> edits = WalFiles.edits(name);
        assertEquals(2, edits.size());
        String key = text(low);
        assertEquals(List.of(
                List.of(key + " Put a:@1=", key + " Put a:q@2=\\x00", key + " Put b:q@3=3"),
                List.of(key + " Put a:q@4=late"), List.of(key + " Put a:big@5=" + large)),
            edits.get(client.locate(name, low).getRegion().getEncodedName()));
        // A batch may be logged as one edit or as several.
        assertEquals(List.of("x Put a:q@" + stamp + "=stamped", "x Delete a:q@" + stamp + "=",
                "x DeleteColumn a:q@6=", "x DeleteFamilyVersion a:@7=", "x DeleteFamily a:@8=",
                "x DeleteFamily b:@8=", "y Put a:q@1=y", "z Put b:q@1=z"),
            edits.get(client.locate(name, high).getRegion().getEncodedName()).stream()
                .flatMap(List::stream).toList());
    }
}
