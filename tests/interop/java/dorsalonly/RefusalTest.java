package dorsalonly;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static support.Cells.put;
import static support.Failures.assertCause;
import static support.Failures.assertRefused;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.security.visibility.CellVisibility;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import support.BothClients;
import support.Tables;

/** What Dorsal does not do yet is refused by name, and changes nothing. */
public class RefusalTest extends BothClients {
    private static final String CELL = "a:q@1=\\x00\\x00\\x00\\x00\\x00\\x00\\x00\\x01";

    @Before
    public void fillRow() throws IOException {
        table.put(put(row, CELL));
    }

    @After
    public void checkThatNothingChanged() throws IOException {
        assertEquals(CELL, readRow());
    }

    @Test
    public void visibilityLabels() {
        Put put = put(row, "a:q=secret").setCellVisibility(new CellVisibility("secret"));

        assertRefused("visibility", () -> table.put(put));
        assertRefusedInBatch("visibility", put);
    }

    @Test
    public void refusedActionLeavesTheRestOfItsBatchAlone() throws IOException {
        byte[] next = rows.inRegion(1, "next");
        Put secret = put(row, "a:q=secret").setCellVisibility(new CellVisibility("secret"));

        Object[] outcomes =
            client.batch(table.getName(), List.of(secret, put(next, "b:q@1=applied")));

        assertCause(DoNotRetryIOException.class, outcomes[0]);
        assertEquals("b:q@1=applied", read(new Get(next)));
    }

    @Test
    public void adminMethods() throws IOException {
        Admin admin = client.admin();
        TableName name = table.getName();

        assertRefused("UnassignRegion",
            () -> admin.unassign(admin.getRegions(name).get(0).getRegionName()));
        assertRefused("SetCleanerChoreRunning", () -> admin.cleanerChoreSwitch(false));
        assertRefused("normalizer", () -> admin.normalizerSwitch(true));
    }

    @Test
    public void tableOptionsThatWouldChangeAnswers() throws IOException {
        assertSchemaRefused("coprocessor", refused(Tables.family("a")).setCoprocessor("a.B"));
        assertSchemaRefused("REGION_REPLICATION",
            refused(Tables.family("a")).setRegionReplication(2));
        assertSchemaRefused("NEW_VERSION_BEHAVIOR",
            refused(Tables.family("a").setNewVersionBehavior(true)));
        assertSchemaRefused("IS_MOB", refused(Tables.family("a").setMobEnabled(true)));
        assertSchemaRefused("ENCRYPTION", refused(Tables.family("a").setEncryptionType("AES")));
    }

    private static TableDescriptorBuilder refused(ColumnFamilyDescriptorBuilder family) {
        return Tables.describe("refused", family);
    }

    private void assertSchemaRefused(String name, TableDescriptorBuilder schema)
        throws IOException {
        assertRefused(name, () -> client.admin().createTable(schema.build()));
        assertFalse(client.admin().tableExists(schema.build().getTableName()));
    }

    private void assertRefusedInBatch(String name, Row action) {
        assertRefused(name, () -> {
            Object outcome = client.batch(table.getName(), List.of(action))[0];
            throw assertCause(DoNotRetryIOException.class, outcome);
        });
    }
}
