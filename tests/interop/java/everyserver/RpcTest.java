package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Cells.show;
import static support.Failures.assertFails;
import static support.Failures.assertRefused;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.NotServingRegionException;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionInfoBuilder;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.exceptions.FailedSanityCheckException;
import org.apache.hadoop.hbase.ipc.FatalConnectionException;
import org.apache.hadoop.hbase.regionserver.WrongRegionException;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.RequestConverter;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.Action;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.GetRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.GetResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MultiRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MultiResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutateRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutationProto.MutationType;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.RegionAction;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.RegionActionResult;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ResultOrException;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ScanRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.HBaseProtos.RegionSpecifier;
import org.apache.hadoop.hbase.shaded.protobuf.generated.HBaseProtos.RegionSpecifier.RegionSpecifierType;
import org.apache.hbase.thirdparty.com.google.protobuf.ServiceException;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import support.Bounded;
import support.RawScan;
import support.Rows;
import support.Server;
import support.Tables;
import support.Wire;

/** Framing, and calls that a client with fresh region locations would never send. */
public class RpcTest extends Bounded {
    private final Rows rows = new Rows();
    private final byte[] row = rows.inRegion(1, "");
    private final byte[] outside = rows.inRegion(2, "");

    private Wire wire;
    private RegionSpecifier region;

    @Before
    public void connect() throws IOException {
        wire = Wire.toRegions();
        region = Wire.region(Tables.scratch(), row);
    }

    @After
    public void disconnect() throws IOException {
        wire.close();
    }

    @Test
    public void writeSaysThatItWasProcessed() throws Exception {
        assertTrue(wire.stub().mutate(null, mutate(put(row, "a:q@1=v"))).getProcessed());

        assertEquals("a:q@1=v", read(region, row));
    }

    @Test
    public void rowOutsideTheRegionIsRefused() {
        assertFails(WrongRegionException.class, () -> read(region, outside));
        assertFails(WrongRegionException.class, () -> read(region, bytes("2")));
        assertFails(FailedSanityCheckException.class,
            () -> wire.stub().mutate(null, mutate(put(outside, "a:q=v"))));
    }

    @Test
    public void unknownRegionIsNotServed() throws IOException {
        ScanRequest scan = RawScan.opening(Tables.scratch(), new Scan(), 1)
            .setRegion(unknownRegion()).build();
        MutateRequest write = mutate(put(row, "a:q=v")).toBuilder()
            .setRegion(unknownRegion()).build();

        assertFails(NotServingRegionException.class, () -> read(unknownRegion(), row));
        assertFails(NotServingRegionException.class, () -> wire.stub().scan(null, scan));
        assertFails(NotServingRegionException.class, () -> wire.stub().mutate(null, write));
    }

    @Test
    @SuppressWarnings("deprecation") // Older clients still read MultiResponse.processed.
    public void multiAnswersEachRegionInOrderAndEchoesIndexes() throws Exception {
        MultiResponse reply = wire.stub().multi(null, MultiRequest.newBuilder()
            .addRegionAction(RegionAction.newBuilder().setRegion(unknownRegion())
                .addAction(action(3, put(row, "b:q@1=lost"))))
            .addRegionAction(RegionAction.newBuilder().setRegion(region)
                .addAction(action(7, put(outside, "a:q@1=outside")))
                .addAction(action(5, put(row, "a:q@1=v")))).build());

        assertFalse(reply.hasProcessed());
        assertEquals(2, reply.getRegionActionResultCount());
        RegionActionResult unserved = reply.getRegionActionResult(0);
        assertEquals(NotServingRegionException.class.getName(), unserved.getException().getName());
        assertEquals(0, unserved.getResultOrExceptionCount());
        Map<Integer, ResultOrException> served =
            reply.getRegionActionResult(1).getResultOrExceptionList().stream()
                .collect(Collectors.toMap(ResultOrException::getIndex, Function.identity()));
        assertEquals(Set.of(5, 7), served.keySet());
        assertEquals(FailedSanityCheckException.class.getName(),
            served.get(7).getException().getName());
        assertTrue(served.get(5).hasResult() && !served.get(5).hasException());
        assertEquals("a:q@1=v", read(region, row));
    }

    @Test
    public void pipelinedCallsAreMatchedByTheirIds() throws IOException {
        List<String> keys = Tables.gridRows(0, 9);
        RegionSpecifier first = Wire.region(Tables.grid(), bytes("r00"));
        ByteArrayOutputStream burst = new ByteArrayOutputStream();
        int calls = 100;
        for (int id = 0; id < calls; id++) {
            burst.write(wire.encode("Get", get(first, bytes(keys.get(id % keys.size())))));
        }

        wire.write(burst.toByteArray());

        Set<Integer> answered = new HashSet<>();
        while (answered.size() < calls) {
            GetResponse.Builder reply = GetResponse.newBuilder();
            int id = wire.receive(reply);
            assertTrue("a second reply to " + id, answered.add(id));
            assertEquals(Tables.gridCells(keys.get(id % keys.size())),
                show(ProtobufUtil.toResult(reply.getResult())));
        }
    }

    @Test
    public void callMayArriveAByteAtATime() throws Exception {
        for (byte next : wire.encode("Mutate", mutate(put(row, "a:q@1=v")))) {
            wire.write(new byte[] {next});
            Thread.sleep(1);
        }

        assertEquals(0, wire.receive(ClientProtos.MutateResponse.newBuilder()));
        assertEquals("a:q@1=v", read(region, row));
    }

    @Test
    public void unknownMethodIsNamedAndTheConnectionGoesOn() throws Exception {
        wire.write(wire.encode("Levitate", get(region, row)));

        assertRefused("Levitate", () -> wire.receive(GetResponse.newBuilder()));
        assertEquals("", read(region, row));
    }

    @Test
    public void badPreambleEndsOnlyItsConnection() throws Exception {
        try (Wire stranger = new Wire(Server.PORT)) {
            stranger.write(bytes("GET / "));

            assertFails(FatalConnectionException.class,
                () -> stranger.receive(GetResponse.newBuilder()));
            stranger.assertClosedByServer();
        }
        assertEquals("", read(region, row));
    }

    private String read(RegionSpecifier from, byte[] key) throws IOException, ServiceException {
        return show(ProtobufUtil.toResult(wire.stub().get(null, get(from, key)).getResult()));
    }

    private static GetRequest get(RegionSpecifier from, byte[] key) throws IOException {
        return GetRequest.newBuilder().setRegion(from).setGet(ProtobufUtil.toGet(new Get(key)))
            .build();
    }

    private MutateRequest mutate(Put put) throws IOException {
        return RequestConverter.buildMutateRequest(region.getValue().toByteArray(), put);
    }

    private static Action action(int index, Put put) throws IOException {
        return Action.newBuilder().setIndex(index)
            .setMutation(ProtobufUtil.toMutation(MutationType.PUT, put)).build();
    }

    private static RegionSpecifier unknownRegion() throws IOException {
        return RequestConverter.buildRegionSpecifier(RegionSpecifierType.REGION_NAME,
            RegionInfoBuilder.newBuilder(Tables.scratch()).setRegionId(1).build().getRegionName());
    }
}
