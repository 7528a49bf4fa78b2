package support;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.show;
import static support.Cells.showWithRows;
import static support.Cells.text;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Seeded random writes and reads, and a transcript of the answers. Nothing in it depends on the
 * clock, so two correct servers give the same transcript.
 *
 * <p>Each round works on a few fresh rows on both sides of a region boundary, with so few columns
 * and timestamps that writes and delete markers keep colliding.
 *
 * <p>Flushes and major compactions drop versions and markers, and so change later answers. In the
 * variant that has them, they come at fixed steps and end before the next.
 */
public final class RandomWorkload {
    public static final long SEED = Long.decode(System.getenv().getOrDefault("DORSAL_SEED", "1"));

    private static final int ROUNDS = 12;
    private static final int STEPS_PER_ROUND = 400;
    private static final int STEPS_PER_UPKEEP = 50;
    /** Fewer files than would start a minor compaction. */
    private static final int FLUSHES_PER_COMPACTION = 3;
    private static final int TIMESTAMPS = 8;
    /** Small timestamps are past every TTL, and those from here on are not. */
    private static final long FAR_FUTURE_MS = 9_000_000_000_000L;
    private static final List<String> ROW_SUFFIXES = List.of("", "\\x00", "a", "m", "m0", "\\xFF");
    private static final List<String> QUALIFIERS = List.of("", "q", "q\\x00", "\\x80");

    private final Random random = new Random(SEED);
    private final List<String> transcript = new ArrayList<>();
    private final List<String> allFamilies;
    private final Table table;
    private final Variant variant;
    private List<String> families;
    private int round;
    private int valuesWritten;

    public enum Variant { IN_MEMORY, THROUGH_FILES }

    private RandomWorkload(String tableName, Variant variant) throws IOException {
        this.variant = variant;
        TableDescriptorBuilder schema = Tables.everyKindOfFamily(tableName);
        allFamilies = schema.build().getColumnFamilyNames().stream().map(Cells::text).toList();
        table = Api.BLOCKING.shared().table(Tables.create(schema,
            IntStream.range(0, ROUNDS).mapToObj(i -> prefix(i) + "m").toArray(String[]::new)));
    }

    /** Writes each variant's transcript, to the directory that the one argument names. */
    public static void main(String[] arguments) throws IOException {
        Path directory = Files.createDirectories(Path.of(arguments[0]));
        for (Variant variant : Variant.values()) {
            Files.write(directory.resolve(variant.name()), run("oracle_" + variant, variant));
        }
        Api.BLOCKING.shared().close();
    }

    /** On stock HBase itself, this shows that the workload has only one right transcript. */
    public static void assertAnswersOfStockHBase(Variant variant) throws IOException {
        Path stock = Path.of(System.getProperty("interop.transcripts"), variant.name());
        List<String> expected = Files.readAllLines(stock);
        List<String> actual = run("random_" + variant, variant);

        assertTrue("most reads should find cells",
            expected.stream().filter(line -> line.matches(".* -> .*=v.*")).count() > 1000);
        assertEquals(expected.size(), actual.size());
        Path ours = Files.write(Server.ROOT.resolveSibling(variant.name()), actual);
        for (int i = 0; i < expected.size(); i++) {
            String where = String.format("DORSAL_SEED=%d, line %d of %s and %s", SEED, i + 1,
                stock, ours);
            assertEquals(where, expected.get(i), actual.get(i));
        }
    }

    /** Runs in a new table. A line of the transcript is one call, with its answer if it reads. */
    private static List<String> run(String tableName, Variant variant) throws IOException {
        RandomWorkload workload = new RandomWorkload(tableName, variant);
        for (int round = 0; round < ROUNDS; round++) {
            workload.runRound(round);
        }
        Tables.drop(workload.table.getName());
        return workload.transcript;
    }

    private void runRound(int number) throws IOException {
        round = number;
        families = List.of(allFamilies.get(round % allFamilies.size()), pick(allFamilies),
            pick(allFamilies));
        for (int step = 0; step < STEPS_PER_ROUND; step++) {
            int kind = random.nextInt(100);
            if (kind < 30) {
                table.put(noted(randomPut()));
            } else if (kind < 38) {
                table.delete(noted(randomDelete(true)));
            } else if (kind < 42) {
                writeBatch();
            } else if (kind < 72) {
                get();
            } else {
                scan();
            }
            if (variant == Variant.THROUGH_FILES && (step + 1) % STEPS_PER_UPKEEP == 0) {
                upkeep((step + 1) / STEPS_PER_UPKEEP % (FLUSHES_PER_COMPACTION + 1) == 0);
            }
        }
    }

    private void upkeep(boolean compacts) throws IOException {
        transcript.add(compacts ? "major compaction" : "flush");
        Client client = Api.BLOCKING.shared();
        Admin admin = client.admin();
        for (String suffix : List.of("", "m")) {
            byte[] region = client.locate(table.getName(), bytes(prefix(round) + suffix))
                .getRegion().getRegionName();
            if (compacts) {
                admin.majorCompactRegion(region);
                Patience.eventually(() -> assertEquals(CompactionState.NONE,
                    admin.getCompactionStateForRegion(region)));
            } else {
                admin.flushRegion(region);
            }
        }
    }

    private void writeBatch() throws IOException {
        transcript.add("a batch of the next four");
        List<Mutation> batch = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            batch.add(noted(oneIn(5) ? randomDelete(false) : randomPut()));
        }
        for (Object outcome : Api.BLOCKING.shared().batch(table.getName(), batch)) {
            assertTrue(String.valueOf(outcome), outcome instanceof Result);
        }
    }

    private Put randomPut() {
        Put put = new Put(row());
        for (int cells = 1 + random.nextInt(4); cells > 0; cells--) {
            put.addColumn(family(), qualifier(), timestamp(), bytes("v" + valuesWritten++));
        }
        return put;
    }

    /** In a batch, which version is the newest depends on how the server groups the actions. */
    private Delete randomDelete(boolean mayDeleteNewest) {
        // A marker hides later writes too, so the wide ones mostly stay among the old timestamps.
        long low = oneIn(6) ? timestamp() : random.nextInt(TIMESTAMPS / 2);
        if (oneIn(12)) {
            return new Delete(row(), low);
        }
        Delete delete = new Delete(row());
        for (int markers = 1 + random.nextInt(2); markers > 0; markers--) {
            int kind = random.nextInt(mayDeleteNewest ? 8 : 6);
            if (kind == 0) {
                delete.addFamily(family(), low);
            } else if (kind == 1) {
                delete.addColumns(family(), qualifier(), low);
            } else if (kind < 4) {
                delete.addFamilyVersion(family(), timestamp());
            } else if (kind < 6) {
                delete.addColumn(family(), qualifier(), timestamp());
            } else {
                delete.addColumn(family(), qualifier());
            }
        }
        return delete;
    }

    private void get() throws IOException {
        Get get = randomGet().setCheckExistenceOnly(oneIn(8));
        Result result = table.get(get);
        transcript.add("get " + text(get.getRow()) + selection(get) + " -> "
            + (get.isCheckExistenceOnly() ? "exists " + result.getExists() : show(result)));
    }

    private void scan() throws IOException {
        Get selection = randomGet();
        byte[][] bounds = {row(), row()};
        boolean reversed = oneIn(3);
        Arrays.sort(bounds, reversed ? Bytes.BYTES_COMPARATOR.reversed() : Bytes.BYTES_COMPARATOR);
        Scan scan = new Scan(selection).setReversed(reversed).withStartRow(bounds[0], !oneIn(3))
            .withStopRow(bounds[1], oneIn(2)).setCaching(pick(List.of(1, 2, 100)))
            .setMaxResultSize(oneIn(4) ? 1 : -1);
        if (oneIn(4)) {
            scan.setBatch(1 + random.nextInt(3));
        }
        int limit = oneIn(4) ? 1 + random.nextInt(3) : -1;
        // HBase overruns the limit by a row when a region's last row ends with a full batch.
        if (scan.getBatch() < 0) {
            scan.setLimit(limit);
        }
        transcript.add(String.format(
            "scan %s%s, %s%s%s reversed %b caching %d size %d batch %d limit %d -> %s",
            scan.includeStartRow() ? "[" : "(", text(bounds[0]), text(bounds[1]),
            scan.includeStopRow() ? "]" : ")", selection(selection), reversed, scan.getCaching(),
            scan.getMaxResultSize(), scan.getBatch(), scan.getLimit(),
            showWithRows(drain(table, scan))));
    }

    private Get randomGet() throws IOException {
        Get get = new Get(row()).readVersions(pick(List.of(1, 1, 2, 3, Integer.MAX_VALUE)));
        for (int choices = random.nextInt(4); choices > 0; choices--) {
            if (oneIn(3)) {
                get.addFamily(family());
            } else {
                get.addColumn(family(), qualifier());
            }
        }
        if (oneIn(2)) {
            long one = timestamp();
            long other = timestamp();
            get.setTimeRange(oneIn(2) ? 0 : Math.min(one, other), Math.max(one, other) + 1);
        }
        return get;
    }

    private static String selection(Get get) {
        StringJoiner columns = new StringJoiner(" ", " {", "}");
        get.getFamilyMap().forEach((family, qualifiers) -> columns.add(text(family)
            + (qualifiers == null ? "" : qualifiers.stream().map(Cells::text).toList())));
        return columns + " versions " + get.getMaxVersions() + " time ["
            + get.getTimeRange().getMin() + ", " + get.getTimeRange().getMax() + ")";
    }

    private <T extends Mutation> T noted(T mutation) {
        transcript.add(mutation.isEmpty()
            ? "delete row " + text(mutation.getRow()) + " at " + mutation.getTimestamp()
            : "write " + mutation.getFamilyCellMap().values().stream().flatMap(List::stream)
                .map(WalFiles::describe).toList());
        return mutation;
    }

    private static String prefix(int round) {
        return String.format("%02d", round);
    }

    private byte[] row() {
        return bytes(prefix(round) + pick(ROW_SUFFIXES));
    }

    private byte[] family() {
        return bytes(pick(families));
    }

    private byte[] qualifier() {
        return bytes(pick(QUALIFIERS));
    }

    private long timestamp() {
        return (oneIn(3) ? FAR_FUTURE_MS : 0) + random.nextInt(TIMESTAMPS);
    }

    private boolean oneIn(int chances) {
        return random.nextInt(chances) == 0;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
