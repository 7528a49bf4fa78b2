import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import org.apache.hadoop.hbase.AcidGuaranteesTestTool;
import org.apache.hadoop.hbase.PerformanceEvaluation;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.LoadTestTool;
import org.junit.Test;

/** HBase's own load generators. The first two fail by themselves if they read something wrong. */
public class LoadToolsTest extends ToolCase {
    private static final int ROWS = 500 * SCALE;

    @Test
    public void acidGuarantees() throws Exception {
        // Without -crazyFlush it flushes once, and then sleeps for a minute.
        run(new AcidGuaranteesTestTool(), "-millis " + Math.min(1500 * SCALE, 60_000)
            + " -numWriters 2 -numGetters 1 -numScanners 1 -numUniqueRows 3 -crazyFlush");
        assertTrue(countRows(AcidGuaranteesTestTool.TABLE_NAME.getNameAsString()) > 0);
    }

    @Test
    public void loadTestTool() throws Exception {
        run(new LoadTestTool(), "-tn loadtest -num_regions_per_server 2 -num_keys " + ROWS
            + " -write 3:100:2 -update 50:2 -read 100:2");
        assertEquals(ROWS, countRows("loadtest"));
    }

    @Test
    public void performanceEvaluation() throws Exception {
        evaluate("--table=pe --presplit=2 sequentialWrite");
        for (String command : new String[] {"randomRead", "--multiGet=20 sequentialRead", "scan",
            "scanRange10", "--sampleRate=0.01 filterScan"}) {
            evaluate("--table=pe " + command);
        }
        assertEquals(2 * ROWS, countRows("pe"));

        evaluate("--table=pe_counters increment");
        try (Table table = table("pe_counters");
            ResultScanner rows = table.getScanner(new Scan())) {
            long sum = 0;
            for (Result row : rows) {
                sum += Bytes.toLong(row.value());
            }
            assertEquals(2 * ROWS, sum);
        }
    }

    private static void evaluate(String command) throws Exception {
        run(new PerformanceEvaluation(settings()),
            "--nomapred --rows=" + ROWS + " " + command + " 2");
    }
}
