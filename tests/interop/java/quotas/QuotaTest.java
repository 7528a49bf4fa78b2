package quotas;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.apache.hadoop.hbase.quotas.QuotaSettingsFactory.bypassGlobals;
import static org.apache.hadoop.hbase.quotas.QuotaSettingsFactory.throttleNamespace;
import static org.apache.hadoop.hbase.quotas.QuotaSettingsFactory.throttleRegionServer;
import static org.apache.hadoop.hbase.quotas.QuotaSettingsFactory.throttleTable;
import static org.apache.hadoop.hbase.quotas.QuotaSettingsFactory.throttleUser;
import static org.apache.hadoop.hbase.quotas.QuotaSettingsFactory.unthrottleRegionServer;
import static org.apache.hadoop.hbase.quotas.QuotaSettingsFactory.unthrottleTable;
import static org.apache.hadoop.hbase.quotas.QuotaSettingsFactory.unthrottleUser;
import static org.apache.hadoop.hbase.quotas.QuotaSettingsFactory.unthrottleUserByThrottleType;
import static org.apache.hadoop.hbase.quotas.ThrottleType.READ_CAPACITY_UNIT;
import static org.apache.hadoop.hbase.quotas.ThrottleType.READ_NUMBER;
import static org.apache.hadoop.hbase.quotas.ThrottleType.REQUEST_NUMBER;
import static org.apache.hadoop.hbase.quotas.ThrottleType.WRITE_NUMBER;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static support.Cells.bytes;
import static support.Cells.drain;
import static support.Failures.assertCause;
import static support.Failures.assertFails;
import static support.Failures.assertRefused;
import static support.Patience.eventually;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.quotas.QuotaFilter;
import org.apache.hadoop.hbase.quotas.QuotaScope;
import org.apache.hadoop.hbase.quotas.QuotaSettings;
import org.apache.hadoop.hbase.quotas.QuotaTableUtil;
import org.apache.hadoop.hbase.quotas.RpcThrottlingException;
import org.apache.hadoop.hbase.quotas.ThrottleType;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.RequestConverter;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.Action;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ClientService.BlockingInterface;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MultiRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ScanRequest;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.protobuf.ServiceException;
import org.junit.BeforeClass;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Server;
import support.Tables;
import support.Wire;

/** Needs hbase.quota.enabled. Limits are by the day, so that no count depends on speed. */
public class QuotaTest extends Bounded {
    private static final TableName TABLE = TableName.valueOf("throttled");
    private static final byte[] FAMILY = bytes("f");
    private static final byte[] ROW = bytes("a");
    private static final byte[] FAR_ROW = bytes("z");
    private static final int ROW_BYTES = 1000;
    private static final int BLOCK_BYTES = 4096;
    private static final int TRIES = 12;
    private static final String PROBE = "probe";

    private static Admin admin;
    private static byte[] region;

    private interface Call {
        void make(BlockingInterface stub) throws IOException, ServiceException;
    }

    private static final Call GET =
        stub -> stub.get(null, RequestConverter.buildGetRequest(region, new Get(ROW)));
    private static final Call PUT =
        stub -> stub.mutate(null, RequestConverter.buildMutateRequest(region, put(ROW)));
    private static final Call INCREMENT = stub -> stub.mutate(null, RequestConverter
        .buildMutateRequest(region, new Increment(bytes("b")).addColumn(FAMILY, ROW, 1), 0, 0));

    @BeforeClass
    public static void createTable() throws IOException {
        admin = Api.BLOCKING.shared().admin();
        Tables.create(
            Tables.describe(TABLE.toString(), Tables.family("f").setBlocksize(BLOCK_BYTES)), "m");
        Api.BLOCKING.shared().table(TABLE).put(List.of(put(ROW), put(FAR_ROW), put(bytes("y"))));
        region = Wire.region(TABLE, ROW).getValue().toByteArray();
        eventually(() -> admin.setQuota(bypassGlobals(PROBE, true)));
    }

    @Test
    public void eachTypeAdmitsAsManyAndNamesItself() throws IOException {
        record Case(ThrottleType type, long limit, Call call, String outcome) {
        }
        List<Case> cases = List.of(
            new Case(REQUEST_NUMBER, 5, INCREMENT, "2 NumRequestsExceeded"),
            new Case(READ_NUMBER, 5, GET, "5 NumReadRequestsExceeded"),
            new Case(WRITE_NUMBER, 5, PUT, "5 NumWriteRequestsExceeded"),
            new Case(ThrottleType.REQUEST_SIZE, 3 * ROW_BYTES + 50, PUT, "3 RequestSizeExceeded"),
            new Case(ThrottleType.READ_SIZE, BLOCK_BYTES + 3 * ROW_BYTES, GET,
                "4 ReadSizeExceeded"),
            new Case(ThrottleType.WRITE_SIZE, 3 * ROW_BYTES + 100, PUT, "4 WriteSizeExceeded"),
            new Case(ThrottleType.REQUEST_CAPACITY_UNIT, 4, PUT, "4 RequestCapacityUnitExceeded"),
            new Case(READ_CAPACITY_UNIT, 6, GET, "3 ReadCapacityUnitExceeded"),
            new Case(ThrottleType.WRITE_CAPACITY_UNIT, 2, PUT, "2 WriteCapacityUnitExceeded"),
            new Case(ThrottleType.ATOMIC_REQUEST_NUMBER, 6, INCREMENT,
                "3 AtomicRequestNumberExceeded"),
            new Case(ThrottleType.ATOMIC_WRITE_SIZE, 40, INCREMENT, "2 AtomicWriteSizeExceeded"));
        for (Case each : cases) {
            admin.setQuota(throttleUser(each.type.name(), each.type, each.limit, DAYS));
        }
        enforce();

        for (Case each : cases) {
            assertEquals(each.outcome, outcome(each.type.name(), each.call));
        }
    }

    @Test
    public void narrowestLimitOfAUserHoldsAndBypassLiftsTheTables() throws IOException {
        enforce(throttleUser("narrow", READ_NUMBER, 1, DAYS),
            throttleUser("narrow", "default", READ_NUMBER, 2, DAYS),
            throttleUser("narrow", TABLE, READ_NUMBER, 3, DAYS, QuotaScope.CLUSTER),
            throttleUser("wide", READ_NUMBER, 1, DAYS),
            throttleUser("wide", "default", READ_NUMBER, 2, DAYS), bypassGlobals("free", true),
            throttleTable(TABLE, REQUEST_NUMBER, 9, DAYS));
        try {
            assertEquals("3 NumReadRequestsExceeded", outcome("narrow", GET));
            assertEquals("2 NumReadRequestsExceeded", outcome("wide", GET));
            assertEquals("4 NumRequestsExceeded", outcome("other", GET));
            assertEquals(TRIES + " ", outcome("free", GET));

            assertTrue(admin.switchRpcThrottle(false));
            assertFalse(admin.isRpcThrottleEnabled());
            eventually(() -> assertEquals(TRIES + " ", outcome("other", GET)));
            assertFalse(admin.switchRpcThrottle(true));
            eventually(() -> assertEquals("0 NumRequestsExceeded", outcome("other", GET)));
        } finally {
            enforce(unthrottleTable(TABLE));
        }
    }

    @Test
    public void multiFailsByRegionAndAScanKeepsItsPlace() throws Exception {
        enforce(throttleUser("batch", REQUEST_NUMBER, 2, DAYS),
            throttleUser("scan", REQUEST_NUMBER, 1, DAYS));
        MultiRequest.Builder multi = MultiRequest.newBuilder();
        for (byte[] row : List.of(ROW, FAR_ROW)) {
            Action get = Action.newBuilder().setGet(ProtobufUtil.toGet(new Get(row))).build();
            multi.addRegionActionBuilder().setRegion(Wire.region(TABLE, row))
                .addAllAction(List.of(get, get, get));
        }
        try (Wire wire = connect("batch")) {
            var parts = wire.stub().multi(null, multi.build()).getRegionActionResultList();
            assertEquals(3, parts.get(0).getResultOrExceptionCount());
            assertEquals(DAYS.toMillis(3) / 2, assertCause(RpcThrottlingException.class,
                ProtobufUtil.toException(parts.get(1).getException())).getWaitInterval());
        }

        try (Wire wire = connect("scan")) {
            long scanner = wire.stub().scan(null, RequestConverter.buildScanRequest(
                Wire.region(TABLE, FAR_ROW).getValue().toByteArray(), new Scan(), 0, false))
                .getScannerId();
            ScanRequest next = ScanRequest.newBuilder().setScannerId(scanner).setNumberOfRows(1)
                .setNextCallSeq(0).build();
            assertTrue(assertFails(RpcThrottlingException.class, () -> wire.stub().scan(null, next))
                .getMessage().contains("number of requests exceeded - wait 24hrs, 0ms"));
            admin.setQuota(unthrottleUser("scan"));
            eventually(() -> assertEquals("y",
                wire.stub().scan(null, next).getResults(0).getCell(0).getRow().toStringUtf8()));
        }
    }

    @Test
    public void exceedModeLendsWhatTheServerHasToSpare() throws IOException {
        assertRefused("set region server quota", () -> admin.exceedThrottleQuotaSwitch(true));
        try {
            admin.setQuota(throttleRegionServer("all", READ_NUMBER, 10_000, DAYS));
            assertRefused("one write region server", () -> admin.exceedThrottleQuotaSwitch(true));
            admin.setQuota(throttleRegionServer("all", WRITE_NUMBER, 10_000, SECONDS));
            assertRefused("in seconds", () -> admin.exceedThrottleQuotaSwitch(true));
            admin.setQuota(throttleRegionServer("all", READ_NUMBER, 10_000, SECONDS));
            assertFalse(admin.exceedThrottleQuotaSwitch(true));
            assertEquals(Map.of("exceedThrottleQuota q:s", "\\xFF"), stored("exceed.*"));
            enforce(throttleUser("borrower", REQUEST_NUMBER, 2, DAYS),
                throttleRegionServer("all", WRITE_NUMBER, 3, DAYS));

            assertEquals(TRIES + " ", outcome("borrower", GET));
            assertEquals("3 NumWriteRequestsExceeded", outcome("borrower", PUT));
            assertTrue(admin.exceedThrottleQuotaSwitch(false));
        } finally {
            enforce(unthrottleRegionServer("all"));
        }
        assertEquals("0 NumRequestsExceeded", outcome("borrower", GET));
    }

    @Test
    public void tableHoldsWhatWasSetUntilItsOwnerIsDeleted() throws IOException {
        TableName brief = TableName.valueOf("kept:brief");
        admin.createNamespace(NamespaceDescriptor.create("kept").build());
        Tables.create(Tables.describe(brief.toString(), Tables.family("f")));
        for (QuotaSettings each : List.of(throttleTable(brief, WRITE_NUMBER, 1, SECONDS),
            throttleNamespace("kept", READ_NUMBER, 2, DAYS, QuotaScope.CLUSTER),
            throttleUser("kept", brief, READ_NUMBER, 3, DAYS),
            throttleUser("kept", "kept", READ_NUMBER, 4, DAYS),
            throttleUser("kept", WRITE_NUMBER, 5, DAYS), throttleUser("kept", READ_NUMBER, 6, DAYS),
            unthrottleUserByThrottleType("kept", WRITE_NUMBER))) {
            admin.setQuota(each);
        }
        assertRefused("greater then 0",
            () -> admin.setQuota(throttleUser("kept", READ_NUMBER, 0, DAYS)));
        Map<String, String> ofUser = Map.of("u.kept q:s", "PBUF 12082a06080710062002",
            "u.kept q:s.kept:", "PBUF 12082a06080710042002",
            "u.kept q:s.kept:brief", "PBUF 12082a06080710032002");
        Map<String, String> all = new TreeMap<>(ofUser);
        all.put("n.kept q:s", "PBUF 12082a06080710022001");
        all.put("t.kept:brief q:s", "PBUF 12081a06080410012002");
        assertEquals(all, stored(".\\.kept.*"));
        assertEquals(
            "[TYPE => THROTTLE, THROTTLE_TYPE => WRITE_NUMBER, LIMIT => 1req/sec, "
                + "SCOPE => MACHINE]",
            admin.getQuota(new QuotaFilter().setTableFilter("kept:brief")).toString());

        Tables.drop(brief);
        admin.deleteNamespace("kept");
        eventually(() -> assertEquals(ofUser, stored(".\\.kept.*")));
        admin.setQuota(unthrottleUser("kept"));
        assertEquals(Map.of(), stored(".\\.kept.*"));
        assertEquals("q 1 ROW false, u 1 ROW false", String.join(", ",
            Arrays.stream(admin.getDescriptor(QuotaTableUtil.QUOTA_TABLE_NAME).getColumnFamilies())
                .map(family -> family.getNameAsString() + " " + family.getMaxVersions() + " "
                    + family.getBloomFilterType() + " " + family.isInMemory()).toList()));
    }

    /** Its one cell counts as ROW_BYTES. */
    private static Put put(byte[] row) {
        return new Put(row).addColumn(FAMILY, bytes("q"), new byte[ROW_BYTES - 23]);
    }

    private static Wire connect(String user) throws IOException {
        return Wire.to("ClientService", Server.PORT, user);
    }

    /** How many of the tries were admitted, and the type of the refusals. */
    private static String outcome(String user, Call call) throws IOException {
        List<String> refusals = new ArrayList<>();
        try (Wire wire = connect(user)) {
            for (int i = 0; i < TRIES; i++) {
                try {
                    call.make(wire.stub());
                } catch (ServiceException failure) {
                    refusals.add(
                        assertCause(RpcThrottlingException.class, failure).getType().name());
                }
            }
        }
        return TRIES - refusals.size() + " " + String.join(" ", Set.copyOf(refusals));
    }

    /**
     * Stock HBase reloads its quotas in the background, those of users first. Once a second change
     * of a user has taken hold, the reload that saw the first is over.
     */
    private static void enforce(QuotaSettings... settings) throws IOException {
        for (QuotaSettings each : settings) {
            admin.setQuota(each);
        }
        admin.setQuota(throttleUser(PROBE, READ_CAPACITY_UNIT, 1, DAYS));
        eventually(() -> assertEquals("0 ReadCapacityUnitExceeded", outcome(PROBE, GET)));
        admin.setQuota(unthrottleUser(PROBE));
        eventually(() -> assertEquals(TRIES + " ", outcome(PROBE, GET)));
    }

    private static Map<String, String> stored(String rowPattern) throws IOException {
        Map<String, String> cells = new TreeMap<>();
        for (Result row : drain(Api.BLOCKING.shared().table(QuotaTableUtil.QUOTA_TABLE_NAME),
            new Scan().addFamily(bytes("q")))) {
            for (Cell cell : row.rawCells()) {
                byte[] value = CellUtil.cloneValue(cell);
                int magic = Math.min(value.length, "PBUF".length());
                cells.put(
                    Bytes.toString(row.getRow()) + " q:"
                        + Bytes.toString(CellUtil.cloneQualifier(cell)),
                    (Bytes.toStringBinary(value, 0, magic) + " "
                        + Bytes.toHex(value, magic, value.length - magic)).trim());
            }
        }
        cells.keySet().removeIf(key -> !key.matches(rowPattern));
        return cells;
    }
}
