import static org.junit.Assert.assertEquals;

import java.util.List;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.hbtop.HBTop;
import org.junit.Test;

/** hbtop in its batch mode. */
public class HbtopTest extends ToolCase {
    @Test
    public void showsATablesRegionsAndFiles() throws Exception {
        try (Table table = createTable("watched", "m")) {
            table.put(new Put(F).addColumn(F, F, F));
            CONNECTION.getAdmin().flush(table.getName());
        }
        List<String> expected = List.of("default", "watched", "2", "1");
        List<String> shown = List.of();
        // Stock's master learns of the flush from a later report.
        for (int attempt = 0; attempt < 30 && !shown.equals(expected); attempt++) {
            String screen = run(new HBTop(settings()),
                "-b -n 1 -d 1 -m t -f NAMESPACE,TABLE,#REGION,#SF -i TABLE==watched");
            String lastLine = screen.strip().lines().reduce((first, next) -> next).orElseThrow();
            shown = List.of(lastLine.strip().split(" +"));
        }
        assertEquals(expected, shown);
    }
}
