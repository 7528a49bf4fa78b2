package support;

import static support.Cells.text;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;
import org.apache.hadoop.hbase.regionserver.HStoreFile;
import org.apache.hadoop.hbase.tool.BulkLoadHFiles;
import org.apache.hadoop.hbase.util.Bytes;

/** A directory of HFiles from HBase's own writer, for HBase's own loader. */
public final class BulkFiles {
    private static final int BLOCK_BYTES = 1024;

    private final Configuration settings = Registry.ZOOKEEPER.configuration();
    private final Path directory;
    private int fileCount;

    /** In a place from which the server may load. */
    public BulkFiles() throws IOException {
        this(loadable());
    }

    public BulkFiles(Path parent) throws IOException {
        directory = Files.createTempDirectory(Files.createDirectories(parent), "bulk");
    }

    public static Path loadable() {
        return Path.of(System.getProperty("interop.loadable"));
    }

    public Path directory() {
        return directory;
    }

    /** Writes one file for each family that the Puts have cells of. */
    public BulkFiles add(List<Put> puts) throws IOException {
        Map<String, NavigableSet<Cell>> families = new TreeMap<>();
        for (Put put : puts) {
            put.getFamilyCellMap().forEach((family, cells) -> families
                .computeIfAbsent(text(family), name -> new TreeSet<>(CellComparator.getInstance()))
                .addAll(cells));
        }
        for (var family : families.entrySet()) {
            write(directory.resolve(family.getKey()).resolve("file" + fileCount++),
                family.getValue());
        }
        return this;
    }

    public void loadInto(TableName table) throws IOException {
        loadFrom(directory, table);
    }

    /** The path is another name of {@link #directory}, or has links to its files. */
    public void loadFrom(Path path, TableName table) throws IOException {
        BulkLoadHFiles.create(settings).bulkLoad(table, hadoopPath(path));
    }

    private void write(Path file, Collection<Cell> cells) throws IOException {
        try (HFile.Writer writer = HFile.getWriterFactoryNoCache(settings)
            .withPath(FileSystem.getLocal(settings), hadoopPath(file))
            .withFileContext(new HFileContextBuilder().withBlockSize(BLOCK_BYTES).build())
            .create()) {
            for (Cell cell : cells) {
                writer.append(cell);
            }
            writer.appendFileInfo(HStoreFile.BULKLOAD_TIME_KEY,
                Bytes.toBytes(System.currentTimeMillis()));
        }
    }

    private static org.apache.hadoop.fs.Path hadoopPath(Path path) {
        return new org.apache.hadoop.fs.Path(path.toUri());
    }
}
