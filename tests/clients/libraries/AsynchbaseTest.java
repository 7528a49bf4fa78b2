import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import com.stumbleupon.async.Deferred;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.hbase.async.AppendRequest;
import org.hbase.async.AtomicIncrementRequest;
import org.hbase.async.DeleteRequest;
import org.hbase.async.GetRequest;
import org.hbase.async.HBaseClient;
import org.hbase.async.KeyValue;
import org.hbase.async.NoSuchColumnFamilyException;
import org.hbase.async.PutRequest;
import org.hbase.async.Scanner;
import org.junit.AfterClass;
import org.junit.BeforeClass;
import org.junit.Test;

/** asynchbase, which has no calls to make a table. Rows 0 to 99 are only read. */
public class AsynchbaseTest extends Cluster {
    private static final byte[] TABLE = bytes("asynchbase");
    private static HBaseClient client;

    @BeforeClass
    public static void loadTable() throws Exception {
        createTable(text(TABLE));
        client = new HBaseClient(SETTINGS.get("hbase.zookeeper.quorum") + ":"
            + SETTINGS.get("hbase.zookeeper.property.clientPort"));
        client.setFlushInterval((short) 10);
        await(Deferred.group(IntStream.range(0, 100)
            .mapToObj(number -> client.put(put(number, "" + number))).toList()));
    }

    @AfterClass
    public static void disconnect() throws Exception {
        await(client.shutdown());
    }

    @Test
    public void getsSinglyAndInBatches() throws Exception {
        assertEquals("42", read(42));
        assertEquals("", read(999));
        List<GetRequest> gets =
            IntStream.of(5, 35, 999, 65).mapToObj(n -> new GetRequest(TABLE, row(n))).toList();
        assertEquals(List.of("5", "35", "", "65"),
            await(client.get(gets)).stream().map(each -> values(each.getCells())).toList());
    }

    @Test
    public void scansAcrossRegions() throws Exception {
        assertEquals(IntStream.range(10, 90).mapToObj(Integer::toString).toList(),
            drain(scanner(10, 90)));
        Scanner reversed = scanner(32, 27);
        reversed.setReversed(true);
        assertEquals(List.of("32", "31", "30", "29", "28"), drain(reversed));
    }

    @Test
    public void filtersKeysAsOpenTsdbDoes() throws Exception {
        Scanner scanner = scanner(0, 100);
        scanner.setKeyRegexp("(?s)^.{4}(?:\\Q2\\E|\\Q7\\E)5$");
        assertEquals(List.of("25", "75"), drain(scanner));
    }

    @Test
    public void readsModifiesAndWrites() throws Exception {
        AtomicIncrementRequest increment = new AtomicIncrementRequest(TABLE, row(100), F, Q, 4);
        assertEquals(4L, (long) await(client.atomicIncrement(increment)));
        assertEquals(5L, (long) await(
            client.atomicIncrement(new AtomicIncrementRequest(TABLE, row(100), F, Q))));

        assertTrue(await(client.atomicCreate(put(101, "a"))));
        assertFalse(await(client.compareAndSet(put(101, "x"), bytes("other"))));
        assertTrue(await(client.compareAndSet(put(101, "b"), bytes("a"))));
        await(Deferred.group(client.append(new AppendRequest(TABLE, row(101), F, Q, bytes("c"))),
            client.append(new AppendRequest(TABLE, row(102), F, Q, bytes("d")))));
        assertEquals(List.of("bc", "d"), List.of(read(101), read(102)));
    }

    @Test
    public void deletes() throws Exception {
        await(client.put(put(103, "gone")));
        assertEquals("gone", read(103));
        await(client.delete(new DeleteRequest(TABLE, row(103))));
        assertEquals("", read(103));
    }

    @Test
    public void knowsAMissingFamily() {
        assertThrows(NoSuchColumnFamilyException.class,
            () -> await(client.get(new GetRequest(TABLE, row(1)).family("none"))));
    }

    private static <T> T await(Deferred<T> outcome) throws Exception {
        return outcome.join(120_000);
    }

    private static PutRequest put(int number, String value) {
        return new PutRequest(TABLE, row(number), F, Q, bytes(value));
    }

    private static String values(List<KeyValue> cells) {
        return cells.stream().map(cell -> text(cell.value())).collect(Collectors.joining(" "));
    }

    private static String read(int number) throws Exception {
        return values(await(client.get(new GetRequest(TABLE, row(number)))));
    }

    private static Scanner scanner(int start, int stop) {
        Scanner scanner = client.newScanner(TABLE);
        scanner.setStartKey(row(start));
        scanner.setStopKey(row(stop));
        scanner.setMaxNumRows(7);
        return scanner;
    }

    private static List<String> drain(Scanner scanner) throws Exception {
        List<String> found = new ArrayList<>();
        for (var rows = await(scanner.nextRows()); rows != null; rows = await(scanner.nextRows())) {
            rows.forEach(cells -> found.add(values(cells)));
        }
        return found;
    }
}
