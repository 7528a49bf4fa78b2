package writes;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.coprocessor.AggregationClient;
import org.apache.hadoop.hbase.client.coprocessor.BigDecimalColumnInterpreter;
import org.apache.hadoop.hbase.client.coprocessor.DoubleColumnInterpreter;
import org.apache.hadoop.hbase.client.coprocessor.LongColumnInterpreter;
import org.apache.hadoop.hbase.coprocessor.ColumnInterpreter;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.LongComparator;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.protobuf.generated.AggregateProtos.AggregateRequest;
import org.apache.hadoop.hbase.protobuf.generated.AggregateProtos.AggregateResponse;
import org.apache.hadoop.hbase.protobuf.generated.AggregateProtos.AggregateService;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.BeforeClass;
import org.junit.Test;
import support.Bounded;

/** Rows "a" to "z" lie in two regions. The nth has n as a long, a double and a decimal. */
public class AggregateTest extends Bounded {
    private static final int ROWS = 26;
    private static final LongColumnInterpreter LONGS = new LongColumnInterpreter();
    private static final DoubleColumnInterpreter DOUBLES = new DoubleColumnInterpreter();
    private static final BigDecimalColumnInterpreter DECIMALS = new BigDecimalColumnInterpreter();
    private static final byte[] A = bytes("a");

    private static Table table;
    private final AggregationClient client = new AggregationClient();

    @BeforeClass
    public static void fill() throws IOException {
        table = EndpointTable.open();
        List<Put> puts = new ArrayList<>();
        for (int n = 1; n <= ROWS; n++) {
            Put put = new Put(new byte[] {(byte) ('a' + n - 1)})
                .addColumn(A, bytes("long"), Bytes.toBytes((long) n))
                .addColumn(A, bytes("double"), Bytes.toBytes(n / -10.0))
                .addColumn(A, bytes("decimal"), Bytes.toBytes(decimal(n)))
                .addColumn(A, bytes("text"), bytes("no number"));
            puts.add(n % 2 == 0 ? put.addColumn(A, bytes("even"), Bytes.toBytes(100L)) : put);
        }
        table.put(puts);
    }

    /** Of both signs, with scales on both sides of 2, some too long for 64 bits, and some ties. */
    private static BigDecimal decimal(int n) {
        BigInteger digits = BigInteger.valueOf(n % 2 == 0 ? -5 : 15).pow(n);
        return new BigDecimal(n % 4 == 0 ? digits.negate() : digits, n % 7 - 1);
    }

    private static Scan scan(String... qualifiers) {
        Scan scan = new Scan().withStartRow(bytes("a")).withStopRow(bytes("{")).addFamily(A);
        Stream.of(qualifiers).forEach(qualifier -> scan.addColumn(A, bytes(qualifier)));
        return scan;
    }

    /** The second region's own reply. */
    private static AggregateResponse ask(String method, ColumnInterpreter<?, ?, ?, ?, ?> numbers,
        Scan scan) throws Exception {
        AggregateRequest request = AggregateRequest.newBuilder().setScan(ProtobufUtil.toScan(scan))
            .setInterpreterClassName(numbers.getClass().getName()).build();
        return (AggregateResponse) table.coprocessorService(bytes("m")).callBlockingMethod(
            AggregateService.getDescriptor().findMethodByName(method), null, request,
            AggregateResponse.getDefaultInstance());
    }

    @Test
    public void longs() throws Throwable {
        assertEquals(26L, (long) client.max(table, LONGS, scan("long")));
        assertEquals(1L, (long) client.min(table, LONGS, scan("long", "text")));
        assertEquals(351L + 1300, (long) client.sum(table, LONGS, scan("long", "even", "text")));
        assertEquals(13.5, client.avg(table, LONGS, scan("long")), 0);
        assertEquals(7.5, client.std(table, LONGS, scan("long")), 0);
        assertEquals(13L, (long) client.median(table, LONGS, scan("long")));
        assertNull(client.sum(table, LONGS, scan("text")));
        assertNull(client.max(table, LONGS, scan("absent")));
    }

    @Test
    public void doubles() throws Throwable {
        assertEquals(-0.1, client.max(table, DOUBLES, scan("double")), 0);
        assertEquals(-2.6, client.min(table, DOUBLES, scan("double")), 0);
        assertEquals(-35.1, client.sum(table, DOUBLES, scan("double")), 1e-9);
        assertEquals(-1.35, client.avg(table, DOUBLES, scan("double")), 1e-9);
        assertEquals(0.75, client.std(table, DOUBLES, scan("double")), 1e-9);
    }

    @Test
    public void decimalsAreRoundedToHundredths() throws Throwable {
        List<BigDecimal> rounded = new ArrayList<>();
        for (int n = 1; n <= ROWS; n++) {
            rounded.add(decimal(n).setScale(2, RoundingMode.HALF_EVEN));
        }
        BigDecimal squares = rounded.stream().skip('m' - 'a')
            .map(each -> DECIMALS.multiply(each, each)).reduce(BigDecimal.ZERO, BigDecimal::add);

        assertEquals(Collections.max(rounded), client.max(table, DECIMALS, scan("decimal")));
        assertEquals(Collections.min(rounded), client.min(table, DECIMALS, scan("decimal")));
        assertEquals(rounded.stream().reduce(BigDecimal.ZERO, BigDecimal::add),
            client.sum(table, DECIMALS, scan("decimal")));
        assertEquals(DECIMALS.getProtoForPromotedType(squares).toByteString(),
            ask("GetStd", DECIMALS, scan("decimal")).getFirstPart(1));
    }

    @Test
    public void medianWeighsAllCellsOrNone() throws Exception {
        AggregateResponse weighted = ask("GetMedian", LONGS, scan("even", "long"));

        assertEquals(weighted.getFirstPart(0), weighted.getFirstPart(1));
        assertEquals(DOUBLES.getProtoForPromotedType(DOUBLES.getMinValue()).toByteString(),
            ask("GetMedian", DOUBLES, scan("double")).getFirstPart(1));
        assertEquals(DECIMALS.getProtoForPromotedType(DECIMALS.getMinValue()).toByteString(),
            ask("GetMedian", DECIMALS, scan("decimal")).getFirstPart(1));
    }

    @Test
    public void rowCountPassesOverTheFirstQualifier() throws Throwable {
        assertEquals(ROWS, client.rowCount(table, LONGS, scan()));
        assertEquals(ROWS, client.rowCount(table, LONGS, scan("even")));
        assertEquals(ROWS / 2, client.rowCount(table, LONGS, scan("even", "double")));
        assertEquals(3, client.rowCount(table, LONGS, scan().withStartRow(bytes("x"))));
    }

    @Test
    public void rawRowCountRefusesEvenTheQualifierThatItPassesOver() throws Throwable {
        assertEquals(ROWS, client.rowCount(table, LONGS, scan().setRaw(true)));
        IOException refusal = assertThrows(IOException.class,
            () -> client.rowCount(table, LONGS, scan("even").setRaw(true)));
        assertTrue(refusal.toString(), refusal.getMessage().contains("any column for a raw scan"));
    }

    @Test
    public void averageCountsOneMoreIfTheLastRowGivesNothing() throws Exception {
        assertEquals(7, rowsAveraged(scan("even")));
        assertEquals(6 + 1, rowsAveraged(scan("even").withStopRow(bytes("z"))));
        assertEquals(6, rowsAveraged(scan("even").withStopRow(bytes("y"))));
    }

    @Test
    public void filters() throws Throwable {
        Filter small = new SingleColumnValueFilter(A, bytes("long"), CompareOperator.LESS,
            new LongComparator(20));
        Filter large = new ValueFilter(CompareOperator.GREATER, new LongComparator(20));

        assertEquals(190L, (long) client.sum(table, LONGS, scan("long").setFilter(small)));
        assertEquals(19, client.rowCount(table, LONGS, scan().setFilter(small)));
        assertEquals(23.5, client.avg(table, LONGS, scan("long").setFilter(large)), 0);
        assertEquals(7 + 1, rowsAveraged(scan("long").setFilter(small)));
    }

    private static long rowsAveraged(Scan scan) throws Exception {
        return Bytes.toLong(ask("GetAvg", LONGS, scan).getSecondPart().toByteArray());
    }
}
