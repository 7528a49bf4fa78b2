package support;

import static support.Cells.text;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.RegionInfo;

/** A table's regions, and their files in the server's root directory. */
public final class StoreFiles {
    private StoreFiles() {
    }

    /** In key order, and without split parents. */
    public static List<RegionInfo> regions(TableName table) throws IOException {
        return Api.BLOCKING.shared().locateAll(table).stream().map(HRegionLocation::getRegion)
            .toList();
    }

    public static List<String> startKeys(TableName table) throws IOException {
        return regions(table).stream().map(region -> text(region.getStartKey())).toList();
    }

    /** The names of a family's files, references and links, in all regions. */
    public static List<String> names(TableName table, String family) throws IOException {
        List<String> names = new ArrayList<>();
        for (RegionInfo region : regions(table)) {
            Path directory = Server.ROOT.resolve(
                Path.of("data", "default", table.toString(), region.getEncodedName(), family));
            if (Files.exists(directory)) {
                try (Stream<Path> files = Files.list(directory)) {
                    files.map(file -> file.getFileName().toString())
                        .filter(name -> !name.startsWith(".")).forEach(names::add);
                }
            }
        }
        return names;
    }

    public static boolean isReference(String name) {
        return name.contains(".");
    }

    public static boolean isLink(String name) {
        return name.contains("=");
    }

    /** Splits the region that holds the row, there, and waits until it is done. */
    public static void split(TableName table, byte[] row)
        throws IOException, ExecutionException, InterruptedException {
        Client client = Api.BLOCKING.shared();
        client.admin().splitRegionAsync(client.locate(table, row).getRegion().getRegionName(), row)
            .get();
    }

    /** Merges the regions at those places in key order, and waits until it is done. */
    public static void merge(TableName table, int... places)
        throws IOException, ExecutionException, InterruptedException {
        List<RegionInfo> regions = regions(table);
        byte[][] names = Arrays.stream(places).mapToObj(regions::get)
            .map(RegionInfo::getEncodedNameAsBytes).toArray(byte[][]::new);
        Api.BLOCKING.shared().admin().mergeRegionsAsync(names, false).get();
    }
}
