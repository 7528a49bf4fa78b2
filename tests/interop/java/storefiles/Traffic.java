package storefiles;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static support.Cells.drain;
import static support.Cells.put;
import static support.Cells.show;
import static support.Cells.text;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.util.Bytes;
import support.Api;
import support.Client;
import support.Registry;

/**
 * A writer and a scanner that use a table until they are closed. Each scan must return every row
 * that was acknowledged before it began, whole, once and in order.
 */
final class Traffic implements AutoCloseable {
    private static final int BATCH_ROWS = 20;
    private static final long PAUSE_MS = 20;

    private final AtomicInteger acknowledged = new AtomicInteger();
    private final AtomicInteger scans = new AtomicInteger();
    private final AtomicBoolean closing = new AtomicBoolean();
    private final Lock scanning = new ReentrantLock(true);
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Future<Void>> loops = new ArrayList<>();
    private final Client client;
    private final TableName name;

    Traffic(Api api, TableName name) throws IOException {
        Configuration settings = Registry.ZOOKEEPER.configuration();
        settings.setInt("hbase.client.retries.number", 20);
        this.client = api.connect(settings);
        this.name = name;
        loops.add(threads.submit(() -> repeat(this::write)));
        loops.add(threads.submit(() -> repeat(this::scan)));
    }

    /** Returns when more rows have been written, and a whole scan has passed. */
    void awaitProgress() throws ExecutionException, InterruptedException {
        int rowsBefore = acknowledged.get();
        int scansBefore = scans.get();
        while (acknowledged.get() < rowsBefore + 5 * BATCH_ROWS || scans.get() < scansBefore + 2) {
            for (Future<Void> loop : loops) {
                if (loop.isDone()) {
                    loop.get();
                }
            }
            Thread.sleep(PAUSE_MS);
        }
    }

    /** Runs the step while no scan is open. The writer goes on. */
    void betweenScans(Runnable step) {
        scanning.lock();
        try {
            step.run();
        } finally {
            scanning.unlock();
        }
    }

    @Override
    public void close() throws IOException {
        closing.set(true);
        try (client) {
            for (Future<Void> loop : loops) {
                loop.get();
            }
            assertEquals(acknowledged.get(), scan());
        } catch (ExecutionException | InterruptedException failure) {
            throw new IOException(failure);
        } finally {
            threads.shutdown();
        }
    }

    private Void repeat(Callable<Integer> step) throws Exception {
        while (!closing.get()) {
            step.call();
            Thread.sleep(PAUSE_MS);
        }
        return null;
    }

    /** With its bits reversed, each number lands far from the one before. */
    private static byte[] key(int number) {
        return Bytes.toBytes(Integer.reverse(number));
    }

    private static String cells(int number) {
        return String.format("a:q@1=%1$0100d b:q@1=%1$d", number);
    }

    private int write() throws IOException {
        int first = acknowledged.get();
        client.table(name).put(IntStream.range(first, first + BATCH_ROWS)
            .mapToObj(number -> put(key(number), cells(number))).toList());
        return acknowledged.addAndGet(BATCH_ROWS);
    }

    /** Returns how many rows it found. */
    private int scan() throws IOException {
        int required = acknowledged.get();
        boolean reversed = scans.get() % 3 == 2;
        List<Result> results;
        scanning.lock();
        try {
            results = drain(client.table(name), new Scan().setCaching(50).setReversed(reversed));
        } finally {
            scanning.unlock();
        }
        int requiredFound = 0;
        byte[] previous = null;
        for (Result result : results) {
            byte[] row = result.getRow();
            assertTrue("repeated or out of order: " + text(row), previous == null
                || Integer.signum(Bytes.compareTo(previous, row)) == (reversed ? 1 : -1));
            int number = Integer.reverse(Bytes.toInt(row));
            assertEquals(cells(number), show(result));
            requiredFound += number < required ? 1 : 0;
            previous = row;
        }
        assertEquals("acknowledged rows in a scan", required, requiredFound);
        scans.incrementAndGet();
        return results.size();
    }
}
