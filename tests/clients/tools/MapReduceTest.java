import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.mapreduce.CopyTable;
import org.apache.hadoop.hbase.mapreduce.ImportTsv;
import org.apache.hadoop.hbase.mapreduce.RowCounter;
import org.apache.hadoop.hbase.test.IntegrationTestBigLinkedList;
import org.apache.hadoop.hbase.tool.BulkLoadHFilesTool;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.Test;

/** HBase's MapReduce jobs, which run locally. */
public class MapReduceTest extends ToolCase {
    private static final int ROWS = 500 * SCALE;
    private static final String COLUMNS = "-Dimporttsv.columns=HBASE_ROW_KEY,f:a,f:b ";

    @Test
    public void rowCounter() throws Exception {
        try (Table table = createTable("counted", "5")) {
            table.put(IntStream.range(0, ROWS).mapToObj(number -> Bytes.toBytes("" + number))
                .map(row -> new Put(row).addColumn(F, F, F).addColumn(F, null, F)).toList());
        }
        // It fails unless it counts that many.
        run(new RowCounter(), "--expectedCount=" + ROWS + " counted");
        assertThrows(AssertionError.class,
            () -> run(new RowCounter(), "--expectedCount=" + ROWS + " --range=5, counted"));
    }

    @Test
    public void copyTableHidesNoNewerCell() throws Exception {
        byte[] older = Bytes.toBytes("older");
        byte[] newer = Bytes.toBytes("newer");
        try (Table original = createTable("original", "5"); Table copy = createTable("copy", "5")) {
            original.put(new Put(newer).addColumn(F, F, 1, older));
            original.put(new Put(older).addColumn(F, F, 1, older));
            copy.put(new Put(newer).addColumn(F, F, 2, newer));
        }
        run(new CopyTable(), "--new.name=copy original");
        assertEquals(List.of("newer\tnewer", "older\tolder"), readAsTsv("copy"));
    }

    @Test
    public void importTsv() throws Exception {
        createTable("imported", "5").close();
        List<String> lines = writeTsv("direct.tsv");
        run(new ImportTsv(), COLUMNS + "imported " + scratch("direct.tsv"));
        assertEquals(lines, readAsTsv("imported"));
    }

    @Test
    public void importTsvThroughABulkLoad() throws Exception {
        createTable("loaded", "5").close();
        List<String> lines = writeTsv("bulk.tsv");
        run(new ImportTsv(), COLUMNS + "-Dimporttsv.bulk.output=" + scratch("hfiles") + " loaded "
            + scratch("bulk.tsv"));
        assertEquals(List.of(), readAsTsv("loaded"));
        run(new BulkLoadHFilesTool(settings()), scratch("hfiles") + " loaded");
        assertEquals(lines, readAsTsv("loaded"));
    }

    @Test
    public void bigLinkedList() throws Exception {
        int nodes = 1000 * SCALE;
        // It fails unless each node is there and is referred to.
        run(new IntegrationTestBigLinkedList(), "-Dhbase.test.regions-per-server=2 -m calm -ncc "
            + "loop 1 1 " + nodes + " " + scratch("list") + " 1 " + nodes / 10 + " 10");
        assertEquals(nodes, countRows("IntegrationTestBigLinkedList"));
    }

    private static List<String> writeTsv(String name) throws IOException {
        List<String> lines = IntStream.range(0, ROWS)
            .mapToObj(number -> number + "\ta" + number + "\tb" + number * 7).sorted().toList();
        Files.write(Path.of(name), lines);
        return lines;
    }

    private static List<String> readAsTsv(String name) throws IOException {
        List<String> lines = new ArrayList<>();
        try (Table table = table(name); ResultScanner rows = table.getScanner(new Scan())) {
            rows.forEach(row -> lines.add(Bytes.toString(row.getRow()) + "\t" + String.join("\t",
                row.getFamilyMap(F).values().stream().map(Bytes::toString).toList())));
        }
        return lines;
    }
}
