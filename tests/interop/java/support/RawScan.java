package support;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ScanRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ScanResponse;
import org.apache.hbase.thirdparty.com.google.protobuf.ServiceException;

/** One scanner over a {@link Wire}, with the call numbering that a client would keep. */
public final class RawScan {
    /** The reply to the call that opened the scanner. */
    public final ScanResponse first;

    private final Wire wire;
    private long callSeq;

    public RawScan(Wire wire, ScanRequest.Builder open) throws ServiceException {
        this.wire = wire;
        first = wire.stub().scan(null, open.build());
    }

    /** A request to open a scanner in the region of the scan's start row. */
    public static ScanRequest.Builder opening(TableName table, Scan scan, int rows)
        throws IOException {
        return ScanRequest.newBuilder().setRegion(Wire.region(table, scan.getStartRow()))
            .setScan(ProtobufUtil.toScan(scan)).setNumberOfRows(rows);
    }

    public static List<Result> results(ScanResponse reply) {
        return reply.getResultsList().stream().map(ProtobufUtil::toResult).toList();
    }

    public ScanResponse next(int rows) throws ServiceException {
        return sendNumbered(ScanRequest.newBuilder().setNumberOfRows(rows));
    }

    public ScanResponse renew() throws ServiceException {
        return sendNumbered(ScanRequest.newBuilder().setNumberOfRows(0).setRenew(true));
    }

    public ScanResponse close() throws ServiceException {
        return send(ScanRequest.newBuilder().setCloseScanner(true));
    }

    public ScanResponse sendNumbered(ScanRequest.Builder request) throws ServiceException {
        return send(request.setNextCallSeq(callSeq++));
    }

    public ScanResponse send(ScanRequest.Builder request) throws ServiceException {
        return wire.stub().scan(null, request.setScannerId(first.getScannerId()).build());
    }
}
