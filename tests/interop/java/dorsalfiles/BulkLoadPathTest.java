package dorsalfiles;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.showWithRows;
import static support.Failures.assertRefused;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.BulkFiles;
import support.Tables;

/** A bulk load reads only from dorsal.bulkload.directories. */
public class BulkLoadPathTest extends Bounded {
    @Test
    public void filesElsewhereAreRefusedHoweverTheyAreNamed() throws IOException {
        TableName name = Tables.create(Tables.describe("confined", Tables.family("a")));
        Table table = Api.BLOCKING.shared().table(name);
        Path loadable = BulkFiles.loadable();
        // Its name starts with that of the configured directory.
        BulkFiles outside = new BulkFiles(Path.of(loadable + "-not"))
            .add(List.of(put(bytes("r"), "a:q@1=outside")));
        Path file = outside.directory().resolve("a/file0");
        Path linkedDirectory =
            Files.createSymbolicLink(loadable.resolve("linked"), outside.directory());
        Path withLinkedFile = loadable.resolve("links");
        Files.createSymbolicLink(
            Files.createDirectories(withLinkedFile.resolve("a")).resolve("file0"), file);

        for (Path path : List.of(outside.directory(), linkedDirectory, withLinkedFile)) {
            assertRefused("dorsal.bulkload.directories", () -> outside.loadFrom(path, name));
        }

        assertTrue(Files.exists(file));
        assertEquals("", showWithRows(drain(table, new Scan())));
    }
}
