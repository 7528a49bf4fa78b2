package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Cells.text;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableState;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.BeforeClass;
import org.junit.Test;
import support.Api;
import support.BothClients;
import support.Server;
import support.Tables;

/** Listings, region locations and hbase:meta, with names and keys that sort badly as bytes. */
public class CatalogTest extends BothClients {
    private static final List<String> SPLITS =
        List.of("\\x00", " ", "a", "a\\x00", "a!", "a,", "a,9", "a-", "\\xFF\\xFF");
    private static final List<String> NAMES = List.of("cat", "cat-1", "cat.2", "cat_3");
    private static final TableName CAT = TableName.valueOf("cat");
    private static final byte[] INFO = HConstants.CATALOG_FAMILY;

    @BeforeClass
    public static void createTables() throws Exception {
        Admin admin = Api.BLOCKING.shared().admin();
        List<Future<Void>> creations = new ArrayList<>();
        for (String name : NAMES) {
            List<String> splits = new ArrayList<>(name.equals("cat") ? SPLITS : List.of("m"));
            Collections.reverse(splits);
            creations.add(admin.createTableAsync(Tables.describe(name, Tables.family("a")).build(),
                Tables.keys(splits.toArray(String[]::new))));
        }
        for (Future<Void> creation : creations) {
            creation.get();
        }
    }

    @Test
    public void listingIsSortedAndLeavesOutSystemTables() throws IOException {
        List<TableName> names = List.of(client.admin().listTableNames());

        assertEquals(NAMES, names.stream().map(TableName::toString).filter(NAMES::contains)
            .toList());
        assertFalse(names.stream().anyMatch(TableName::isSystemTable));
    }

    @Test
    public void regularExpressionMustMatchTheWholeName() throws IOException {
        assertListed(NAMES, "cat.*");
        assertListed(List.of("cat"), "cat");
        assertListed(List.of("cat", "cat_3"), "cat|cat_\\d");
        assertListed(List.of("cat.2"), "\\Qcat.\\E.");
        assertListed(List.of("cat-1", "cat.2"), "(?i)CAT[-.]\\p{Digit}+");
        assertListed(List.of("cat"), "default:cat");
        assertListed(List.of(), "at");
    }

    @Test
    public void systemTablesAreListedOnRequest() throws IOException {
        Pattern meta = Pattern.compile("hbase:m.*");

        assertEquals(List.of(), List.of(client.admin().listTableNames(meta, false)));
        assertEquals(List.of(TableName.META_TABLE_NAME),
            List.of(client.admin().listTableNames(meta, true)));
        assertTrue(client.admin().getDescriptor(TableName.META_TABLE_NAME).hasColumnFamily(INFO));
    }

    @Test
    public void regionsTileTheKeySpaceAtTheSplitKeys() throws IOException {
        List<RegionInfo> regions =
            client.locateAll(CAT).stream().map(HRegionLocation::getRegion).toList();

        assertEquals(Stream.concat(Stream.of(""), SPLITS.stream()).toList(),
            regions.stream().map(region -> text(region.getStartKey())).toList());
        assertEquals(Stream.concat(SPLITS.stream(), Stream.of("")).toList(),
            regions.stream().map(region -> text(region.getEndKey())).toList());
        assertEquals(regions, client.admin().getRegions(CAT));
    }

    @Test
    public void lookupFindsTheRegionOfEveryRow() throws IOException {
        for (String split : SPLITS) {
            for (String suffix : List.of("", "\\x00", "!", ",", ",,", ",99999999999999", "\\xFF")) {
                byte[] key = bytes(split + suffix);
                HRegionLocation location = client.locate(CAT, key);
                assertTrue(text(key) + " in " + location, location.getRegion().containsRow(key));
                assertEquals(CAT, location.getRegion().getTable());
                assertEquals(Server.PORT, location.getPort());
            }
        }
    }

    @Test
    public void everyRegionServesItsFirstRow() throws IOException {
        Table cat = client.table(CAT);
        for (String split : SPLITS) {
            cat.put(put(bytes(split), "a:q=v"));
        }

        assertEquals(SPLITS, rowKeys(drain(cat, new Scan())));
    }

    @Test
    public void metaSortsByTableThenStartKeyInBothDirections() throws IOException {
        List<String> expected = new ArrayList<>();
        for (String name : NAMES) {
            expected.add(name);
            for (HRegionLocation location : client.locateAll(TableName.valueOf(name))) {
                expected.add(text(location.getRegion().getRegionName()));
            }
        }
        assertEquals(expected, metaRows(new Scan().setCaching(3)));

        Collections.reverse(expected);
        assertEquals(expected, metaRows(new Scan().setReversed(true)));
    }

    @Test
    public void metaRowDescribesItsRegionAndServer() throws IOException {
        HRegionLocation location = client.locate(CAT, bytes("a,"));
        RegionInfo region = location.getRegion();
        ServerName server = location.getServerName();

        Result meta = client.table(TableName.META_TABLE_NAME).get(new Get(region.getRegionName()));

        assertEquals(region, RegionInfo.parseFromOrNull(meta.getValue(INFO, bytes("regioninfo"))));
        assertEquals(server.getAddress().toString(), text(meta.getValue(INFO, bytes("server"))));
        assertEquals(server.getStartCode(),
            Bytes.toLong(meta.getValue(INFO, bytes("serverstartcode"))));
        assertEquals(server.toString(), text(meta.getValue(INFO, bytes("sn"))));
        assertEquals("OPEN", text(meta.getValue(INFO, bytes("state"))));
        assertEquals(Long.BYTES, meta.getValue(INFO, bytes("seqnumDuringOpen")).length);
    }

    @Test
    public void metaHoldsTheStateOfATable() throws Exception {
        Result meta = client.table(TableName.META_TABLE_NAME).get(new Get(CAT.getName()));

        assertEquals(TableState.State.ENABLED,
            TableState.parseFrom(CAT, meta.getValue(bytes("table"), bytes("state"))).getState());
    }

    private List<String> metaRows(Scan scan) throws IOException {
        return rowKeys(drain(client.table(TableName.META_TABLE_NAME), scan)).stream()
            .filter(key -> key.startsWith("cat")).toList();
    }

    private void assertListed(List<String> expected, String regex) throws IOException {
        Pattern pattern = Pattern.compile(regex);
        assertEquals(regex, expected, Arrays.stream(client.admin().listTableNames(pattern, false))
            .map(TableName::toString).toList());
        assertEquals(regex, expected, client.admin().listTableDescriptors(pattern, false).stream()
            .map(schema -> schema.getTableName().toString()).toList());
    }
}
