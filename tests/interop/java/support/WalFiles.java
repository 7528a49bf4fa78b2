package support;

import static org.junit.Assert.assertTrue;
import static support.Cells.show;
import static support.Cells.text;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.wal.AbstractFSWALProvider;
import org.apache.hadoop.hbase.wal.WAL;
import org.apache.hadoop.hbase.wal.WALFactory;
import org.apache.hadoop.hbase.wal.WALStreamReader;

/** The server's write-ahead logs, as stock HBase's own reader sees them. */
public final class WalFiles {
    private WalFiles() {
    }

    /**
     * A table's edits by encoded region name, each as its cells, in the order of the logs. The
     * edits of every other table must be readable too.
     */
    public static Map<String, List<List<String>>> edits(TableName table) throws IOException {
        Map<String, List<List<String>>> edits = new TreeMap<>();
        Map<String, Long> lastSequenceIds = new HashMap<>();
        for (WAL.Entry entry : entries(table)) {
            String region = text(entry.getKey().getEncodedRegionName());
            Long last = lastSequenceIds.put(region, entry.getKey().getSequenceId());
            assertTrue("sequence ids do not rise at " + entry,
                last == null || last < entry.getKey().getSequenceId());
            edits.computeIfAbsent(region, name -> new ArrayList<>())
                .add(entry.getEdit().getCells().stream().map(WalFiles::describe).toList());
        }
        return edits;
    }

    /** Everything about a cell, its type included. */
    public static String describe(Cell cell) {
        return text(CellUtil.cloneRow(cell)) + " " + cell.getType() + " " + show(cell);
    }

    private static List<WAL.Entry> entries(TableName table) throws IOException {
        Configuration settings = HBaseConfiguration.create();
        List<WAL.Entry> entries = new ArrayList<>();
        try (RawLocalFileSystem files = new RawLocalFileSystem()) {
            files.initialize(files.getUri(), settings);
            for (Path log : logsByAge()) {
                try (WALStreamReader reader = WALFactory.createStreamReader(files, log, settings)) {
                    long length = files.getFileStatus(log).getLen();
                    // A log that is still open has no trailer, and must end with a whole entry.
                    while (reader.getPosition() < length) {
                        WAL.Entry entry = reader.next();
                        if (entry == null) {
                            break;
                        }
                        if (entry.getKey().getTableName().equals(table)
                            && !entry.getEdit().isMetaEdit()) {
                            entries.add(entry);
                        }
                    }
                }
            }
        }
        return entries;
    }

    private static List<Path> logsByAge() throws IOException {
        try (var paths = Files.walk(Server.ROOT.resolve("WALs"))) {
            return paths.filter(Files::isRegularFile)
                .filter(path -> !path.getFileName().toString().endsWith(".crc"))
                .map(path -> new Path(path.toString()))
                .sorted(new AbstractFSWALProvider.WALStartTimeComparator()).toList();
        }
    }
}
