package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Cells.rowKeys;
import static support.Cells.showWithRows;
import static support.Failures.assertFails;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.UnknownScannerException;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.exceptions.OutOfOrderScannerNextException;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ScanRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ScanResponse;
import org.apache.hbase.thirdparty.com.google.protobuf.ServiceException;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Cells;
import support.RawScan;
import support.Rows;
import support.Tables;
import support.Wire;

/** The flags and numbering of scan replies, in the grid's first region: rows r00 to r09. */
public class ScanProtocolTest extends Bounded {
    private Wire wire;

    @Before
    public void connect() throws IOException {
        wire = Wire.toRegions();
    }

    @After
    public void disconnect() throws IOException {
        wire.close();
    }

    @Test
    public void openReturnsIdLeaseReadPointAndRows() throws Exception {
        ScanResponse reply = open(3).first;

        assertTrue(reply.hasScannerId());
        assertEquals((int) Integer.getInteger("interop.leaseMs"), reply.getTtl());
        assertTrue(reply.getMvccReadPoint() > 0);
        assertReply(Tables.gridRows(0, 2), true, true, reply);
    }

    @Test
    public void openMayAskForNoRows() throws Exception {
        RawScan scan = open(0);
        assertReply(List.of(), true, true, scan.first);

        ScanResponse reply = scan.next(2);
        assertReply(Tables.gridRows(0, 1), true, true, reply);
        assertEquals(scan.first.getScannerId(), reply.getScannerId());
    }

    @Test
    public void absentRowCountMeansOne() throws Exception {
        RawScan scan = new RawScan(wire, opening(new Scan(), 0).clearNumberOfRows());

        assertReply(List.of("r00"), true, true, scan.first);
        assertReply(List.of("r01"), true, true, scan.send(ScanRequest.newBuilder()));
    }

    @Test
    public void endOfRegionIsNotTheEndOfResults() throws Exception {
        assertReply(Tables.gridRows(0, 9), false, true, open(100).first);
    }

    @Test
    public void limitOfRowsEndsTheResults() throws Exception {
        ScanResponse reply = new RawScan(wire, opening(new Scan(), 100).setLimitOfRows(4)).first;

        assertEquals(Tables.gridRows(0, 3), rowKeys(RawScan.results(reply)));
        assertTrue(reply.hasMoreResults() && !reply.getMoreResults());
    }

    @Test
    public void wrongCallNumberIsRefusedAndCostsNoRows() throws Exception {
        RawScan scan = open(1);
        scan.next(1);

        for (long wrong : List.of(0, 2)) {
            assertFails(OutOfOrderScannerNextException.class,
                () -> scan.send(ScanRequest.newBuilder().setNumberOfRows(1).setNextCallSeq(wrong)));
        }
        assertReply(List.of("r02"), true, true, scan.next(1));
    }

    @Test
    public void renewalReturnsNoRowsAndUsesACallNumber() throws Exception {
        RawScan scan = open(1);

        assertEquals(0, scan.renew().getResultsCount());
        assertReply(List.of("r01"), true, true, scan.next(1));
    }

    @Test
    public void closeMayAccompanyAFetch() throws Exception {
        RawScan scan = new RawScan(wire, opening(new Scan(), 2).setCloseScanner(true));

        assertEquals(Tables.gridRows(0, 1), rowKeys(RawScan.results(scan.first)));
        assertEquals(0, scan.send(ScanRequest.newBuilder().setNumberOfRows(5)).getResultsCount());
    }

    @Test
    public void closingAClosedScannerSucceeds() throws Exception {
        RawScan closedByUs = open(1);
        RawScan closedByServer = open(100);

        assertEquals(0, closedByUs.close().getResultsCount());
        assertEquals(0, closedByUs.close().getResultsCount());
        assertEquals(0, closedByServer.close().getResultsCount());
    }

    /** An empty success would make a client that lost the last reply skip those rows. */
    @Test
    public void repeatOfTheLastFetchIsRefusedAfterTheScannerClosed() throws Exception {
        RawScan scan = open(1);
        scan.next(1);
        assertReply(Tables.gridRows(2, 9), false, true, scan.next(100));

        assertFails(OutOfOrderScannerNextException.class,
            () -> scan.send(ScanRequest.newBuilder().setNumberOfRows(100).setNextCallSeq(1)));
    }

    @Test
    public void unknownScannerIsAnError() {
        for (long id : List.of(0L, 12_345L, -1L)) {
            assertFails(UnknownScannerException.class, () -> wire.stub().scan(null,
                ScanRequest.newBuilder().setScannerId(id).setNumberOfRows(1).build()));
        }
    }

    @Test
    public void requestWithNeitherScanNorScannerIsAnError() {
        assertFails(DoNotRetryIOException.class,
            () -> wire.stub().scan(null, ScanRequest.getDefaultInstance()));
    }

    @Test
    public void anyConnectionMayContinueAScanner() throws Exception {
        long id = open(1).first.getScannerId();

        for (String row : Tables.gridRows(1, 8)) {
            try (Wire other = Wire.toRegions()) {
                assertReply(List.of(row), true, true, other.stub().scan(null,
                    ScanRequest.newBuilder().setScannerId(id).setNumberOfRows(1).build()));
            }
        }
    }

    @Test
    public void sizeLimitCutsARowOnlyForClientsThatHandlePartials() throws Exception {
        ScanRequest.Builder tiny = opening(new Scan().setMaxResultSize(1), 100);

        assertEquals("r00[" + Tables.gridCells("r00") + "]",
            showWithRows(RawScan.results(new RawScan(wire, tiny).first)));

        ScanResponse cut = new RawScan(wire, tiny.setClientHandlesPartials(true)).first;
        assertEquals("r00[a:x@1=r00]", showWithRows(RawScan.results(cut)));
        assertTrue(cut.getResults(0).getPartial());
    }

    @Test
    public void equalBoundsMeanThatRowToClientsThatSendNoFlag() throws Exception {
        ScanRequest.Builder request =
            opening(new Scan().withStartRow(bytes("r03")).withStopRow(bytes("r03")), 100);

        request.getScanBuilder().clearIncludeStopRow();
        assertReply(List.of("r03"), false, true, new RawScan(wire, request).first);

        request.getScanBuilder().setIncludeStopRow(false);
        assertReply(List.of(), false, true, new RawScan(wire, request).first);
    }

    @Test
    public void reopenedScanKeepsItsReadPoint() throws Exception {
        Rows rows = new Rows();
        Table table = Api.BLOCKING.shared().table(Tables.scratch());
        table.put(put(rows.inRegion(1, "a"), "many:q@1=old"));
        ScanRequest.Builder request = RawScan.opening(table.getName(), rows.scan(1), 0);
        long readPoint = new RawScan(wire, request).first.getMvccReadPoint();
        table.put(put(rows.inRegion(1, "a"), "many:q@2=new"));
        table.put(put(rows.inRegion(1, "b"), "many:q@2=new"));

        request.setNumberOfRows(100).getScanBuilder().setMvccReadPoint(readPoint);

        assertEquals(List.of("many:q@1=old"),
            RawScan.results(new RawScan(wire, request).first).stream().map(Cells::show).toList());
    }

    private RawScan open(int rows) throws IOException, ServiceException {
        return new RawScan(wire, opening(new Scan(), rows));
    }

    private static ScanRequest.Builder opening(Scan scan, int rows) throws IOException {
        return RawScan.opening(Tables.grid(), scan, rows);
    }

    private static void assertReply(List<String> rows, boolean moreInRegion, boolean more,
        ScanResponse reply) {
        assertEquals(rows, rowKeys(RawScan.results(reply)));
        assertTrue("a flag is absent", reply.hasMoreResultsInRegion() && reply.hasMoreResults());
        assertEquals("more_results_in_region", moreInRegion, reply.getMoreResultsInRegion());
        assertEquals("more_results", more, reply.getMoreResults());
    }
}
