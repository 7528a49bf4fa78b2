import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.Test;
import org.springframework.data.hadoop.hbase.HbaseSystemException;
import org.springframework.data.hadoop.hbase.HbaseTemplate;
import org.springframework.data.hadoop.hbase.RowMapper;

/** Spring's HbaseTemplate, which opens a ZooKeeper session and a connection for each query. */
public class SpringTest extends Cluster {
    private static final String TABLE = "spring";
    private static final RowMapper<String> SHOW = (result, index) -> show(result);

    @Test
    public void templateWritesAndReads() throws IOException {
        createTable(TABLE);
        HbaseTemplate template = new HbaseTemplate(SETTINGS);
        List<Integer> numbers = IntStream.range(0, 10).map(i -> i * 10).boxed().toList();
        for (int number : numbers) {
            template.put(TABLE, text(row(number)), "f", "q", bytes("" + number));
            assertEquals("q=" + number, template.get(TABLE, text(row(number)), SHOW));
        }
        assertEquals(numbers.stream().map(number -> "q=" + number).toList(),
            template.find(TABLE, "f", SHOW));

        template.delete(TABLE, text(row(30)), "f");
        assertEquals(List.of("q=20", "q=40"),
            template.find(TABLE, new Scan(row(20), row(50)), SHOW));
        HbaseSystemException failure =
            assertThrows(HbaseSystemException.class, () -> template.get(TABLE, "r", "none", SHOW));
        assertTrue(failure.contains(NoSuchColumnFamilyException.class));
    }
}
