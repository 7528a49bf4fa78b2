package writes;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Failures.assertFails;
import static support.Failures.assertRefused;
import static writes.Writes.append;
import static writes.Writes.counter;
import static writes.Writes.increment;
import static writes.Writes.values;

import java.io.IOException;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.regionserver.WrongRegionException;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.Condition;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MultiRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MultiResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutateRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutateResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutationProto;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutationProto.MutationType;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.RegionAction;
import org.apache.hadoop.hbase.shaded.protobuf.generated.HBaseProtos.RegionSpecifier;
import org.apache.hbase.thirdparty.com.google.protobuf.ServiceException;
import org.apache.hbase.thirdparty.com.google.protobuf.TextFormat;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Rows;
import support.Tables;
import support.Wire;

/** What the Java client hides: its retries, and the forms that other clients send and read. */
public class WireTest extends Bounded {
    private static final long GROUP = 77;
    private static final AtomicLong NONCES = new AtomicLong(System.nanoTime());

    private final byte[] row = new Rows().inRegion(1, "");
    private Table table;
    private RegionSpecifier region;
    private Wire wire;

    @Before
    public void connect() throws IOException {
        table = Api.BLOCKING.shared().table(Tables.scratch());
        region = Wire.region(table.getName(), row);
        wire = Wire.toRegions();
    }

    @After
    public void close() throws IOException {
        wire.close();
    }

    private static MutationProto proto(Mutation mutation) throws IOException {
        return ProtobufUtil.toMutation(
            MutationType.valueOf(mutation.getClass().getSimpleName().toUpperCase(Locale.ROOT)),
            mutation, mutation instanceof Put ? HConstants.NO_NONCE : NONCES.incrementAndGet());
    }

    private MutateRequest request(Mutation mutation) throws IOException {
        return MutateRequest.newBuilder().setRegion(region).setMutation(proto(mutation))
            .setNonceGroup(GROUP).build();
    }

    private String send(MutateRequest request) throws ServiceException {
        return values(ProtobufUtil.toResult(wire.stub().mutate(null, request).getResult()));
    }

    private RegionAction.Builder actions(Mutation... mutations) throws IOException {
        RegionAction.Builder part = RegionAction.newBuilder().setRegion(region);
        for (Mutation mutation : mutations) {
            part.addActionBuilder().setIndex(part.getActionCount() + 10)
                .setMutation(proto(mutation));
        }
        return part;
    }

    private Condition ifIs(String value) throws IOException {
        return ProtobufUtil.toCondition(row, bytes("a"), bytes("x"), CompareOperator.EQUAL,
            bytes(value), TimeRange.allTime());
    }

    /** The reply as text, less its statistics, and with each cell as its value. */
    private String send(MultiRequest.Builder request) throws ServiceException {
        MultiResponse response = wire.stub().multi(null, request.setNonceGroup(GROUP).build());
        return TextFormat.printer().emittingSingleLine(true)
            .printToString(response.toBuilder().clearRegionStatistics().build()).trim()
            .replaceAll("cell \\{.*? value: \"(.*?)\" }", "$1")
            .replaceAll(" (stale|partial): false", "")
            .replace("regionActionResult ", "").replace("resultOrException ", "");
    }

    @Test
    public void retryGetsTheFirstAnswerAndChangesNothing() throws Exception {
        MutateRequest one = request(increment(row, 1, "a:x"));
        MutateRequest two = request(increment(row, 1, "a:x", "b:x"));
        MutateRequest text = request(append(row, "b:y=y"));
        for (int round = 0; round < 2; round++) {
            assertEquals("a:x=1", send(one));
            assertEquals("a:x=2 b:x=1", send(two));
            assertEquals("b:y=y", send(text));
            table.append(append(row, "b:y=+"));
        }
        assertEquals("a:x=3", send(one.toBuilder().setNonceGroup(GROUP + 1).build()));
        assertEquals("a:x=3 b:x=1 b:y=y++", values(table.get(new Get(row))));
    }

    @Test
    public void retryOfACallThatFailedIsApplied() throws Exception {
        table.put(put(row, "a:x@1=short"));
        MutateRequest request = request(increment(row, 1, "a:x"));
        assertRefused("not a long", () -> send(request));
        table.put(counter(row, "a:x", 2, 10));

        assertEquals("a:x=11", send(request));
    }

    @Test
    public void retriesInFlightTogetherCountOnce() throws Exception {
        MutateRequest request = request(increment(row, 1, "a:x"));
        for (int i = 0; i < 8; i++) {
            wire.write(wire.encode("Mutate", request));
        }
        for (int i = 0; i < 8; i++) {
            MutateResponse.Builder reply = MutateResponse.newBuilder();
            wire.receive(reply);
            assertEquals("a:x=1", values(ProtobufUtil.toResult(reply.getResult())));
        }
    }

    @Test
    public void retriedBatchRepeatsItsPutsButNotItsAppends() throws Exception {
        MultiRequest.Builder request = MultiRequest.newBuilder()
            .addRegionAction(actions(append(row, "a:x=1"), append(row, "a:x=2")))
            .addRegionAction(actions(put(row, "b:x=put"), append(row, "a:x=3")).setAtomic(true));
        for (int round = 0; round < 2; round++) {
            assertEquals("{ { index: 11 result { 1 } } { index: 12 result { 12 } } } "
                + "{ { index: 0 result { 123 } } { index: 1 result { } } processed: true } "
                + "processed: true", send(request));
            assertEquals("a:x=123 b:x=put", values(table.get(new Get(row))));
            table.put(put(row, "b:x=over"));
        }
    }

    @Test
    @SuppressWarnings("deprecation") // Clients before 2.4 send it.
    public void conditionOnTheWholeRequestIsAnsweredThere() throws Exception {
        MultiRequest.Builder request = MultiRequest.newBuilder().setCondition(ifIs(""))
            .addRegionAction(actions(put(row, "a:x=1"), append(row, "b:x=1")).setAtomic(true));

        assertEquals("{ { index: 0 } { index: 1 } } processed: true", send(request));
        assertEquals("{ { index: 0 } { index: 1 } } processed: false", send(request));
        assertEquals("processed: true", send(request.clearRegionAction()));
        assertEquals("a:x=1 b:x=1", values(table.get(new Get(row))));
    }

    @Test
    public void conditionOnAPartIsAnsweredInThatPart() throws Exception {
        assertEquals("{ { index: 0 } processed: true } { { index: 0 } processed: false } "
            + "{ { index: 0 result { 12 } } { index: 1 } processed: true } { processed: true }",
            send(MultiRequest.newBuilder()
                .addRegionAction(actions(put(row, "a:x=1")).setCondition(ifIs("")))
                .addRegionAction(actions(append(row, "a:x=no")).setCondition(ifIs("")))
                .addRegionAction(
                    actions(put(row, "b:x=1"), append(row, "a:x=2")).setCondition(ifIs("1")))
                .addRegionAction(actions().setCondition(ifIs("no")))));
    }

    @Test
    public void misplacedActionsAndRowsAreRefused() throws Exception {
        byte[] elsewhere = new Rows().inRegion(2, "");
        RegionAction.Builder withGet = actions(put(row, "a:x=1")).setAtomic(true);
        withGet.addActionBuilder().setGet(ProtobufUtil.toGet(new Get(row)));

        assertTrue(send(MultiRequest.newBuilder().addRegionAction(withGet)).contains("not a Get"));
        assertFails(WrongRegionException.class,
            () -> send(request(increment(elsewhere, 1, "a:x"))));
        assertRefused("match", () -> send(
            request(put(elsewhere, "a:x=1")).toBuilder().setCondition(ifIs("")).build()));
        assertEquals("", values(table.get(new Get(row))));
    }
}
