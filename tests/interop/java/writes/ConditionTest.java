package writes;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.put;
import static support.Failures.assertCause;
import static support.Failures.assertFails;
import static writes.Writes.FUTURE;
import static writes.Writes.append;
import static writes.Writes.increment;
import static writes.Writes.values;

import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.QualifierFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.Test;
import support.Api;
import support.BothClients;

public class ConditionTest extends BothClients {
    private static final byte[] A = bytes("a");
    private static final byte[] X = bytes("x");

    private CheckAndMutate.Builder check() {
        return CheckAndMutate.newBuilder(row);
    }

    private CheckAndMutate.Builder ifIs(String value) {
        return check().ifEquals(A, X, bytes(value));
    }

    private boolean holds(CheckAndMutate.Builder condition) throws IOException {
        return table.checkAndMutate(condition.build(put(row, "b:probe@1="))).isSuccess();
    }

    private List<CompareOperator> operatorsThatHold(String qualifier, String operand)
        throws IOException {
        List<CompareOperator> held = new ArrayList<>();
        for (CompareOperator op : EnumSet.complementOf(EnumSet.of(CompareOperator.NO_OP))) {
            if (holds(check().ifMatches(A, bytes(qualifier), op, bytes(operand)))) {
                held.add(op);
            }
        }
        return held;
    }

    @Test
    public void operandIsOnTheLeftAndAnEmptyOneAsksForAbsence() throws IOException {
        table.put(put(row, "a:x@1=m a:empty@1="));
        String allButNotEqual = "[LESS, LESS_OR_EQUAL, EQUAL, GREATER_OR_EQUAL, GREATER]";

        assertEquals("[LESS, LESS_OR_EQUAL, NOT_EQUAL]", operatorsThatHold("x", "l").toString());
        assertEquals("[LESS_OR_EQUAL, EQUAL, GREATER_OR_EQUAL]",
            operatorsThatHold("x", "m").toString());
        assertEquals("[NOT_EQUAL, GREATER_OR_EQUAL, GREATER]",
            operatorsThatHold("x", "\\xFF").toString());
        assertEquals("[NOT_EQUAL]", operatorsThatHold("x", "").toString());
        assertEquals(allButNotEqual, operatorsThatHold("empty", "").toString());
        assertEquals(allButNotEqual, operatorsThatHold("absent", "").toString());
        assertEquals("[]", operatorsThatHold("absent", "m").toString());
    }

    @Test
    public void timeRangeChoosesTheCheckedVersion() throws IOException {
        table.put(put(row, "many:x@10=old many:x@20=new"));
        CheckAndMutate.Builder isOld = check().ifEquals(bytes("many"), X, bytes("old"));

        assertFalse(holds(isOld));
        assertTrue(holds(isOld.timeRange(TimeRange.until(20))));
        assertFalse(holds(isOld.timeRange(TimeRange.at(15))));
    }

    @Test
    public void filterHoldsIfAnyCellPassesIt() throws IOException {
        Filter isM = new SingleColumnValueFilter(A, X, CompareOperator.EQUAL, bytes("m"));
        Filter isN = new SingleColumnValueFilter(A, X, CompareOperator.EQUAL, bytes("n"));
        Filter hasZ = new QualifierFilter(CompareOperator.EQUAL, new BinaryComparator(bytes("z")));
        assertFalse(holds(check().ifMatches(isM)));
        table.put(put(row, "a:w@1=w a:x@1=m three:z@5=z"));

        assertTrue(holds(check().ifMatches(isM)));
        assertFalse(holds(check().ifMatches(isN)));
        assertTrue(holds(check().ifMatches(new FilterList(isM, hasZ))));
        assertFalse(holds(check().ifMatches(hasZ).timeRange(TimeRange.until(5))));
    }

    @Test
    public void everyKindOfMutationIsGuarded() throws IOException {
        table.put(put(row, "a:x@1=m b:gone@1=1"));
        for (String value : List.of("n", "m")) {
            boolean holds = value.equals("m");
            List<CheckAndMutateResult> results = List.of(
                table.checkAndMutate(ifIs(value).build(put(row, "b:put=p"))),
                table.checkAndMutate(ifIs(value).build(
                    new Delete(row).addColumn(bytes("b"), bytes("gone")))),
                table.checkAndMutate(ifIs(value).build(increment(row, 2, "b:count"))),
                table.checkAndMutate(ifIs(value).build(append(row, "b:text=t"))),
                table.checkAndMutate(ifIs(value).build(RowMutations.of(
                    List.of(put(row, "b:both=b"), increment(row, 3, "b:count"))))));

            results.forEach(result -> assertEquals(holds, result.isSuccess()));
            assertEquals(holds ? "||b:count=2|b:text=t|b:count=5" : "||||", results.stream()
                .map(result -> result.getResult() == null ? "" : values(result.getResult()))
                .collect(Collectors.joining("|")));
            assertEquals(holds ? "a:x=m b:both=b b:count=5 b:put=p b:text=t" : "a:x=m b:gone=1",
                values(table.get(new Get(row))));
        }
    }

    @Test
    public void metricsComeIfTheyAreAskedFor() throws IOException {
        Put put = put(row, "b:x=1");
        // The blocking client drops them.
        Object[] outcomes = Api.ASYNC.shared().batch(table.getName(),
            List.of(ifIs("m").build(put), ifIs("m").queryMetricsEnabled(true).build(put)));

        assertNull(((CheckAndMutateResult) outcomes[0]).getMetrics());
        assertEquals(0, ((CheckAndMutateResult) outcomes[1]).getMetrics().getBlockBytesScanned());
        assertEquals(0, Api.ASYNC.shared().table(table.getName())
            .checkAndMutate(ifIs("").queryMetricsEnabled(true).build(put))
            .getMetrics().getBlockBytesScanned());
    }

    @Test
    public void putIsNotHiddenByTheCellThatWasChecked() throws IOException {
        table.put(put(row, "a:x@" + FUTURE + "=m"));

        assertTrue(table.checkAndMutate(ifIs("m").build(put(row, "a:x=n a:y@3=own"))).isSuccess());
        assertEquals("a:x@" + FUTURE + "=n a:y@3=own", readRow());
    }

    @Test
    public void wrongFamilyOfAMutationShowsOnlyIfTheConditionHolds() throws IOException {
        Put wrong = put(row, "none:x=1");

        assertFalse(table.checkAndMutate(ifIs("m").build(wrong)).isSuccess());
        assertFails(NoSuchColumnFamilyException.class,
            () -> table.checkAndMutate(check().ifNotExists(A, X).build(wrong)));
        assertFails(NoSuchColumnFamilyException.class,
            () -> holds(check().ifNotExists(bytes("none"), X)));
    }

    @Test
    public void conditionsInABatchSeeEachOtherAndFailAlone() throws IOException {
        Object[] outcomes = client.batch(table.getName(), List.of(put(row, "a:x@1=1"),
            ifIs("1").build(put(row, "a:x@2=2")), ifIs("1").build(put(row, "a:x@3=wrong")),
            ifIs("2").build(put(row, "none:x=3")), ifIs("2").build(append(row, "a:x=3")),
            ifIs("23").build(put(row, "b:x=done"))));

        assertCause(NoSuchColumnFamilyException.class, outcomes[3]);
        assertEquals(List.of(true, false, true, true), Stream.of(1, 2, 4, 5)
            .map(index -> ((CheckAndMutateResult) outcomes[index]).isSuccess()).toList());
        assertEquals("a:x=23", values(((CheckAndMutateResult) outcomes[4]).getResult()));
        assertEquals("a:x=23 b:x=done", values(table.get(new Get(row))));
    }
}
