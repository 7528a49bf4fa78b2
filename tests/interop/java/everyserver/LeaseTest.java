package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Cells.rowKeys;
import static support.Cells.text;
import static support.Failures.assertFails;

import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.UnknownScannerException;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.RawScan;
import support.Tables;
import support.Wire;

/** Each test waits out a lease, so each checks several scanners at once. */
public class LeaseTest extends Bounded {
    private static final int LEASE_MS = Integer.getInteger("interop.leaseMs");
    private static final int PAST_LEASE_MS = LEASE_MS * 7 / 4;

    @Test
    public void idleScannerExpiresAndClientsResumeWhereTheyWere() throws Exception {
        List<ResultScanner> scanners = new ArrayList<>();
        for (Api api : Api.values()) {
            ResultScanner scanner = api.shared().table(Tables.grid()).getScanner(rowByRow());
            assertEquals("r00", text(scanner.next().getRow()));
            scanners.add(scanner);
        }
        try (Wire wire = Wire.toRegions()) {
            RawScan idle = new RawScan(wire, RawScan.opening(Tables.grid(), new Scan(), 1));

            Thread.sleep(PAST_LEASE_MS);

            assertFails(UnknownScannerException.class, () -> idle.next(1));
        }
        for (ResultScanner scanner : scanners) {
            assertEquals(Tables.gridRows(1, 11), rowKeys(drain(scanner)));
        }
    }

    @Test
    public void renewingOrFetchingKeepsAScannerAlive() throws Exception {
        int steps = 7;
        try (Wire wire = Wire.toRegions();
            ResultScanner scanner =
                Api.BLOCKING.shared().table(Tables.grid()).getScanner(rowByRow())) {
            RawScan renewed = new RawScan(wire, RawScan.opening(Tables.grid(), new Scan(), 1));
            RawScan fetched = new RawScan(wire, RawScan.opening(Tables.grid(), new Scan(), 1));
            scanner.next();

            for (String row : Tables.gridRows(1, steps)) {
                Thread.sleep(PAST_LEASE_MS / steps);
                renewed.renew();
                assertTrue(scanner.renewLease());
                assertEquals(List.of(row), rowKeys(RawScan.results(fetched.next(1))));
            }

            assertEquals(List.of("r01"), rowKeys(RawScan.results(renewed.next(1))));
            assertEquals(Tables.gridRows(1, 11), rowKeys(drain(scanner)));
        }
    }

    /** The size holds one row, which keeps the async client from fetching far ahead. */
    private static Scan rowByRow() {
        return new Scan().withStopRow(bytes("r12")).setCaching(1).setMaxResultSize(1);
    }
}
