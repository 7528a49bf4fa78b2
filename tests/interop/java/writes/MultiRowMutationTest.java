package writes;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Failures.assertFails;
import static support.Failures.assertRefused;
import static writes.Writes.append;
import static writes.Writes.increment;
import static writes.Writes.values;

import com.google.protobuf.ServiceException;
import java.io.IOException;
import java.util.Locale;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.exceptions.UnknownProtocolException;
import org.apache.hadoop.hbase.filter.BinaryPrefixComparator;
import org.apache.hadoop.hbase.filter.SubstringComparator;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.protobuf.generated.AuthenticationProtos.AuthenticationService;
import org.apache.hadoop.hbase.protobuf.generated.AuthenticationProtos.WhoAmIRequest;
import org.apache.hadoop.hbase.protobuf.generated.ClientProtos.Condition;
import org.apache.hadoop.hbase.protobuf.generated.ClientProtos.MutationProto.MutationType;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MultiRowMutationService;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MutateRowsRequest;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.Before;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Client;
import support.Rows;

public class MultiRowMutationTest extends Bounded {
    private final Rows rows = new Rows();
    private final byte[] first = rows.inRegion(1, "first");
    private final byte[] second = rows.inRegion(1, "second");
    private Table table;

    @Before
    public void connect() throws IOException {
        table = EndpointTable.open();
    }

    private static MutateRowsRequest.Builder request(Mutation... mutations) throws IOException {
        MutateRowsRequest.Builder request = MutateRowsRequest.newBuilder();
        for (Mutation mutation : mutations) {
            request.addMutationRequest(ProtobufUtil.toMutation(
                MutationType.valueOf(mutation.getClass().getSimpleName().toUpperCase(Locale.ROOT)),
                mutation));
        }
        return request;
    }

    private boolean send(MutateRowsRequest.Builder request) throws ServiceException {
        return MultiRowMutationService.newBlockingStub(table.coprocessorService(first))
            .mutateRows(null, request.build()).getProcessed();
    }

    private static Condition ifIs(byte[] row, CompareOperator op, String value) throws IOException {
        return ProtobufUtil.toCondition(row, bytes("a"), bytes("x"), op, bytes(value), null);
    }

    private String stored() throws IOException {
        return values(table.get(new Get(first))) + "|" + values(table.get(new Get(second)));
    }

    @Test
    public void rowsChangeTogetherOrNotAtAll() throws Exception {
        assertTrue(send(request(put(first, "a:x@1=1 b:x@1=1"), increment(second, 5, "b:n"))));
        assertTrue(send(request(new Delete(first).addFamily(bytes("b")), append(second, "a:x=2"))));

        assertFails(NoSuchColumnFamilyException.class,
            () -> send(request(put(first, "a:x=no"), put(second, "none:x=1"))));
        assertRefused("out of range",
            () -> send(request(put(first, "a:x=no"), put(bytes("z"), "a:x=no"))));
        assertEquals("a:x=1|a:x=2 b:n=5", stored());
    }

    @Test
    public void everyConditionMustHold() throws Exception {
        table.put(put(first, "a:x@1=m"));
        Condition holds = ifIs(first, CompareOperator.GREATER, "n");
        Condition filtered = ProtobufUtil.toCondition(first,
            new ValueFilter(CompareOperator.EQUAL, new SubstringComparator("M")), null);

        assertFalse(send(request(put(second, "a:x=no")).addCondition(holds)
            .addCondition(ifIs(second, CompareOperator.EQUAL, "m"))));
        // Unlike in a check-and-mutate, an empty operand takes no notice of the operator.
        assertFalse(send(request(put(second, "a:x=no"))
            .addCondition(ifIs(first, CompareOperator.NOT_EQUAL, ""))));
        assertTrue(send(request(put(second, "a:x=yes")).addCondition(holds).addCondition(filtered)
            .addCondition(ifIs(second, CompareOperator.NOT_EQUAL, ""))));
        assertEquals("a:x=m|a:x=yes", stored());
    }

    @Test
    public void comparatorOfAConditionIsUsed() throws Exception {
        table.put(put(first, "a:x@1=more"));
        Condition.Builder prefix = ifIs(first, CompareOperator.EQUAL, "mo").toBuilder();
        assertFalse(send(request().addCondition(prefix)));

        prefix.setComparator(ProtobufUtil.toComparator(new BinaryPrefixComparator(bytes("mo"))));
        assertTrue(send(request(put(second, "a:x=yes")).addCondition(prefix)));
    }

    @Test
    public void retryDoesNotIncrementAgain() throws Exception {
        MutateRowsRequest.Builder request =
            request(increment(first, 1, "a:x"), increment(second, 1, "a:x")).setNonceGroup(5)
                .setNonce(System.nanoTime());

        assertTrue(send(request) && send(request));
        assertEquals("a:x=1|a:x=1", stored());
    }

    @Test
    public void unknownServicesAreRefused() {
        assertFails(UnknownProtocolException.class,
            () -> AuthenticationService.newBlockingStub(table.coprocessorService(first))
                .whoAmI(null, WhoAmIRequest.getDefaultInstance()));
        assertFails(UnknownProtocolException.class, () -> {
            Client client = Api.BLOCKING.shared();
            MultiRowMutationService.newBlockingStub(client.admin()
                .coprocessorService(client.locate(table.getName(), first).getServerName()))
                .mutateRows(null, request().build());
        });
    }
}
