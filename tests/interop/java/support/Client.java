package support;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.Table;

/** One face for the blocking and the async client, so that each test is written once. */
public interface Client extends Closeable {
    Table table(TableName name) throws IOException;

    Admin admin() throws IOException;

    /** Every region of a table, read from hbase:meta. */
    List<HRegionLocation> locateAll(TableName name) throws IOException;

    /** The region of a row, read from hbase:meta even if it is cached. */
    HRegionLocation locate(TableName name, byte[] row) throws IOException;

    /** Sends mutations through a BufferedMutator, and closes it. */
    void writeBuffered(TableName name, List<? extends Mutation> mutations, long bufferBytes)
        throws IOException;

    /** Sends one batch. Each action yields its Result, or the Throwable that it failed with. */
    Object[] batch(TableName name, List<? extends Row> actions) throws IOException;
}
