package writes;

import static org.junit.Assert.assertEquals;
import static support.Cells.put;
import static writes.Writes.FUTURE;
import static writes.Writes.append;
import static writes.Writes.counter;
import static writes.Writes.increment;
import static writes.Writes.values;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.Tag;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.codec.KeyValueCodecWithTags;
import org.junit.Test;
import support.BothClients;
import support.Client;
import support.Registry;

public class CellTtlTest extends BothClients {
    private static final long HOUR_MS = 3_600_000;

    @Test
    public void expiredCellUncoversTheVersionBeforeIt() throws IOException {
        long hourAgo = System.currentTimeMillis() - HOUR_MS;
        table.put(put(row, "many:x@1=kept"));
        table.put(put(row, "many:x@" + hourAgo + "=expired").setTTL(HOUR_MS / 2));
        table.put(List.of(put(row, "many:y@" + hourAgo + "=alive").setTTL(2 * HOUR_MS)));

        assertEquals("many:x=kept many:y=alive", values(table.get(new Get(row).readAllVersions())));
        assertEquals("many:x=kept+", values(table.append(append(row, "many:x=+"))));
    }

    @Test
    public void expiredCellDoesNotUncoverItsTwinOfTheSameWrite() throws IOException {
        table.put(put(row, "many:x@1=earlier"));
        table.put(List.of(put(row, "many:x@1=twin"), put(row, "many:x@1=expired").setTTL(1)));
        assertEquals("many:x=earlier", values(table.get(new Get(row))));

        client.admin().flushRegion(client.locate(table.getName(), row).getRegion().getRegionName());
        assertEquals("many:x=earlier", values(table.get(new Get(row))));
    }

    /** A negative TTL shows at once, without a wait, which cells have it. */
    @Test
    public void incrementKeepsTheOldTtlUnlessItHasItsOwn() throws IOException {
        table.put(counter(row, "a:kept", FUTURE, 1).setTTL(-HOUR_MS));
        table.put(counter(row, "a:replaced", 1, 1).setTTL(FUTURE));
        table.increment(increment(row, 1, "a:replaced", "a:new").setTTL(-HOUR_MS));
        assertEquals("a:kept=1 a:replaced=1", values(table.get(new Get(row))));

        Configuration settings = Registry.ZOOKEEPER.configuration();
        settings.set("hbase.client.rpc.codec", KeyValueCodecWithTags.class.getName());
        try (Client tagged = api.connect(settings)) {
            Table withTags = tagged.table(table.getName());
            assertEquals(List.of(-HOUR_MS), ttls(withTags.increment(increment(row, 1, "a:kept"))));
            assertEquals(List.of(HOUR_MS),
                ttls(withTags.increment(increment(row, 1, "a:kept").setTTL(HOUR_MS))));
        }
    }

    private static List<Long> ttls(Result result) {
        return PrivateCellUtil.getTags(result.rawCells()[0]).stream().map(Tag::getValueAsLong)
            .toList();
    }
}
