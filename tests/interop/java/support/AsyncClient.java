package support;

import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.AsyncAdmin;
import org.apache.hadoop.hbase.client.AsyncBufferedMutator;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.Table;

/** The client behind {@link AsyncConnection}, with a wait after each call. */
final class AsyncClient implements Client {
    private final AsyncConnection connection;

    AsyncClient(Configuration settings) throws IOException {
        connection = await(ConnectionFactory.createAsyncConnection(settings));
    }

    @Override
    public Table table(TableName name) {
        return awaiting(Table.class, AsyncTable.class, connection.getTable(name));
    }

    @Override
    public Admin admin() {
        return awaiting(Admin.class, AsyncAdmin.class, connection.getAdmin());
    }

    @Override
    public List<HRegionLocation> locateAll(TableName name) throws IOException {
        return await(connection.getRegionLocator(name).getAllRegionLocations());
    }

    @Override
    public HRegionLocation locate(TableName name, byte[] row) throws IOException {
        return await(connection.getRegionLocator(name).getRegionLocation(row, true));
    }

    @Override
    public void writeBuffered(TableName name, List<? extends Mutation> mutations, long bufferBytes)
        throws IOException {
        List<CompletableFuture<Void>> writes;
        try (AsyncBufferedMutator mutator =
            connection.getBufferedMutatorBuilder(name).setWriteBufferSize(bufferBytes).build()) {
            writes = mutations.stream().map(mutator::mutate).toList();
        }
        await(CompletableFuture.allOf(writes.toArray(CompletableFuture<?>[]::new)));
    }

    @Override
    public Object[] batch(TableName name, List<? extends Row> actions) {
        return connection.getTable(name).batch(actions).stream()
            .map(action -> action.exceptionally(failure -> failure).join()).toArray();
    }

    @Override
    public void close() throws IOException {
        connection.close();
    }

    /** The blocking interface over its async twin, whose methods have the same signatures. */
    private static <T> T awaiting(Class<T> blocking, Class<?> async, Object target) {
        return blocking.cast(Proxy.newProxyInstance(blocking.getClassLoader(),
            new Class<?>[] {blocking}, (proxy, method, arguments) -> {
                Method twin = async.getMethod(method.getName(), method.getParameterTypes());
                return asType(method.getReturnType(), settle(twin.invoke(target, arguments)));
            }));
    }

    /** Waits for a future, or for each in a list of them. */
    private static Object settle(Object returned) throws IOException {
        if (returned instanceof Future) {
            return await((Future<?>) returned);
        }
        if (!(returned instanceof List)) {
            return returned;
        }
        List<Object> values = new ArrayList<>();
        for (Object future : (List<?>) returned) {
            values.add(settle(future));
        }
        return values;
    }

    /** Where the async client gives a list, the blocking one often gives an array. */
    private static Object asType(Class<?> type, Object value) {
        if (!type.isArray()) {
            return value;
        }
        List<?> values = (List<?>) value;
        Object array = Array.newInstance(type.getComponentType(), values.size());
        for (int i = 0; i < values.size(); i++) {
            Array.set(array, i, values.get(i));
        }
        return array;
    }

    private static <T> T await(Future<T> future) throws IOException {
        try {
            return future.get();
        } catch (ExecutionException | InterruptedException failure) {
            throw new IOException("the async call failed", failure);
        }
    }
}
