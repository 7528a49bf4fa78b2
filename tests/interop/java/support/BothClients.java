package support;

import static org.junit.Assert.assertEquals;
import static support.Cells.drain;
import static support.Cells.show;

import java.io.IOException;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.junit.Before;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;
import org.junit.runners.Parameterized.Parameter;
import org.junit.runners.Parameterized.Parameters;

/** The base of tests that run once with each client. Each run has rows of its own. */
@RunWith(Parameterized.class)
public abstract class BothClients extends Bounded {
    @Parameter
    public Api api;

    protected Client client;
    /** The table {@link Tables#scratch}. */
    protected Table table;
    protected final Rows rows = new Rows();
    protected final byte[] row = rows.inRegion(1, "");

    @Parameters(name = "{0}")
    public static Api[] apis() {
        return Api.values();
    }

    @Before
    public void connect() throws IOException {
        client = api.shared();
        table = client.table(Tables.scratch());
    }

    /** What a Get returns, having checked that a Scan of its row returns the same. */
    protected String read(Get get) throws IOException {
        String cells = show(table.get(get));
        assertEquals("a Scan disagrees with the Get", cells,
            drain(table, new Scan(get)).stream().map(Cells::show).collect(Collectors.joining("|")));
        return cells;
    }

    /** Every visible version in {@link #row}. */
    protected String readRow() throws IOException {
        return read(new Get(row).readAllVersions());
    }
}
