package support;

import static org.junit.Assert.assertEquals;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.BufferedMutatorParams;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.Table;

/** The client behind {@link Connection}. */
final class BlockingClient implements Client {
    private final Connection connection;

    BlockingClient(Configuration settings) throws IOException {
        connection = ConnectionFactory.createConnection(settings);
    }

    @Override
    public Table table(TableName name) throws IOException {
        return connection.getTable(name);
    }

    @Override
    public Admin admin() throws IOException {
        return connection.getAdmin();
    }

    @Override
    public List<HRegionLocation> locateAll(TableName name) throws IOException {
        return connection.getRegionLocator(name).getAllRegionLocations();
    }

    @Override
    public HRegionLocation locate(TableName name, byte[] row) throws IOException {
        return connection.getRegionLocator(name).getRegionLocation(row, true);
    }

    @Override
    public void writeBuffered(TableName name, List<? extends Mutation> mutations, long bufferBytes)
        throws IOException {
        try (BufferedMutator mutator = connection.getBufferedMutator(
            new BufferedMutatorParams(name).writeBufferSize(bufferBytes))) {
            for (Mutation mutation : mutations) {
                mutator.mutate(mutation);
            }
        }
    }

    @Override
    public Object[] batch(TableName name, List<? extends Row> actions) throws IOException {
        Object[] outcomes = new Object[actions.size()];
        try {
            table(name).batch(actions, outcomes);
        } catch (RetriesExhaustedWithDetailsException failures) {
            assertEquals(failures.getNumExceptions(),
                Arrays.stream(outcomes).filter(Throwable.class::isInstance).count());
        } catch (InterruptedException interrupted) {
            throw new IOException(interrupted);
        }
        return outcomes;
    }

    @Override
    public void close() throws IOException {
        connection.close();
    }
}
