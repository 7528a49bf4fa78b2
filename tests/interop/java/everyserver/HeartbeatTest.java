package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Failures.assertCause;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ScanRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ScanResponse;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.protobuf.ServiceException;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.RawScan;
import support.Tables;
import support.Wire;

/**
 * A scan that finds nothing for half its timeout must say that it is alive. Rows outside the
 * scan's time range keep the server busy, and the test adds more until there are enough for this
 * server on this machine.
 */
public class HeartbeatTest extends Bounded {
    private static final int TIMEOUT_MS = 30;
    private static final int HIDDEN_ROWS_MAX = 3_200_000;
    private static final int ATTEMPTS = 4;

    private TableName name;
    private int hiddenRows;

    @Before
    public void createTable() throws IOException {
        name = Tables.create(Tables.describe("heartbeat", Tables.family("a")));
        Api.BLOCKING.shared().table(name).put(put(bytes("visible"), "a:q@2=v"));
    }

    @After
    public void dropTable() throws IOException {
        Tables.drop(name);
    }

    @Test
    public void slowScanSendsHeartbeatsOnlyToClientsThatHandleThem() throws Exception {
        for (int rows = 50_000; !sawHeartbeat(); rows *= 2) {
            assertTrue("no heartbeat in a scan past " + hiddenRows + " rows",
                rows <= HIDDEN_ROWS_MAX);
            growTo(rows);
        }

        try (Wire wire = Wire.toRegions()) {
            ScanResponse reply = new RawScan(wire, opening()).first;
            assertFalse(reply.getHeartbeatMessage());
            assertEquals(List.of("visible"), rowKeys(RawScan.results(reply)));
        }
        for (Api api : Api.values()) {
            assertEquals(List.of("visible"), rowKeys(drain(api.shared().table(name), scan())));
        }
    }

    private boolean sawHeartbeat() throws IOException, ServiceException {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            try (Wire wire = Wire.toRegions()) {
                wire.setTimeouts(TIMEOUT_MS, 500);
                RawScan scan = new RawScan(wire, handlingHeartbeats(opening()));
                wire.setTimeouts(0, 20_000);
                boolean beat = scan.first.getHeartbeatMessage();
                assertEquals(List.of("visible"), finish(scan));
                if (beat && scan.first.getResultsCount() == 0 && hiddenRows > 0) {
                    return true;
                }
            } catch (ServiceException failure) {
                // On a busy machine the whole timeout can pass, and such a call gets no reply.
                assertCause(SocketTimeoutException.class, failure);
            }
        }
        return false;
    }

    private static List<String> finish(RawScan scan) throws ServiceException {
        ScanResponse reply = scan.first;
        List<Result> results = new ArrayList<>(RawScan.results(reply));
        while (reply.getMoreResultsInRegion()) {
            assertTrue("clients take an empty reply for the end, unless it is a heartbeat",
                reply.getResultsCount() > 0 || reply.getHeartbeatMessage());
            assertTrue(reply.getMoreResults());
            reply = scan.sendNumbered(
                handlingHeartbeats(ScanRequest.newBuilder().setNumberOfRows(100)));
            results.addAll(RawScan.results(reply));
        }
        return rowKeys(results);
    }

    private void growTo(int rows) throws IOException {
        Table table = Api.BLOCKING.shared().table(name);
        for (; hiddenRows < rows; hiddenRows += 5000) {
            table.put(IntStream.range(hiddenRows, hiddenRows + 5000)
                .mapToObj(i -> new Put(Bytes.toBytes(i)).setDurability(Durability.SKIP_WAL)
                    .addColumn(bytes("a"), bytes(""), 1, bytes(""))).toList());
        }
    }

    private ScanRequest.Builder opening() throws IOException {
        return RawScan.opening(name, scan(), 100);
    }

    private static Scan scan() throws IOException {
        return new Scan().setTimeRange(2, 3);
    }

    private static ScanRequest.Builder handlingHeartbeats(ScanRequest.Builder request) {
        return request.setClientHandlesPartials(true).setClientHandlesHeartbeats(true);
    }
}
