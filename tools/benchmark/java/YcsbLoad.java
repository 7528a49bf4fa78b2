import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.htrace.core.HTraceConfiguration;
import org.apache.htrace.core.Tracer;
import site.ycsb.DB;
import site.ycsb.DBFactory;
import site.ycsb.Workload;
import site.ycsb.measurements.Measurements;
import site.ycsb.measurements.exporter.TextMeasurementsExporter;
import site.ycsb.workloads.CoreWorkload;

/**
 * Runs YCSB's core workload on YcsbBinding many times in one JVM, which so stays warm.
 *
 * <p>The arguments are the table, the records and the threads. A line of standard input is "load",
 * or "SECONDS PROPERTY=VALUE...". The answer to each is a line with the number of operations, or
 * with YCSB's counts of those that failed or read a wrong value.
 */
public final class YcsbLoad {
    private final String table;
    private final int records;
    private final int threadCount;
    private final ExecutorService threads;
    private final DB database;
    /** A workload remembers which keys it has inserted. */
    private final Map<String, Workload> workloadsByMix = new HashMap<>();

    private YcsbLoad(String[] arguments) throws Exception {
        table = arguments[0];
        records = Integer.parseInt(arguments[1]);
        threadCount = Integer.parseInt(arguments[2]);
        threads = Executors.newFixedThreadPool(threadCount);
        Measurements.setProperties(properties(""));
        database = DBFactory.newDB("YcsbBinding", properties(""),
            new Tracer.Builder("ycsb").conf(HTraceConfiguration.EMPTY).build());
    }

    public static void main(String[] arguments) throws Exception {
        YcsbLoad ycsb = new YcsbLoad(arguments);
        try (Scanner orders = new Scanner(System.in)) {
            while (orders.hasNextLine()) {
                String[] words = orders.nextLine().split(" ", 2);
                long operations = words[0].equals("load") ? ycsb.load()
                    : ycsb.transact(Double.parseDouble(words[0]), words[1]);
                String failures = failures();
                System.out.println(failures.isEmpty() ? Long.toString(operations) : failures);
            }
        } finally {
            ycsb.threads.shutdownNow();
        }
    }

    /** The count of operations only tells YCSB how many new keys to expect. */
    private Properties properties(String mix) throws IOException {
        Properties properties = new Properties();
        properties.load(new StringReader(("dataintegrity=true requestdistribution=zipfian "
            + "measurementtype=histogram readproportion=0 updateproportion=0 table=" + table
            + " recordcount=" + records + " operationcount=" + records + " " + mix)
            .replace(' ', '\n')));
        return properties;
    }

    private Workload workload(String mix) throws Exception {
        if (!workloadsByMix.containsKey(mix)) {
            Workload workload = new CoreWorkload();
            workload.init(properties(mix));
            workloadsByMix.put(mix, workload);
        }
        return workloadsByMix.get(mix);
    }

    private long load() throws Exception {
        Workload workload = workload("");
        AtomicInteger left = new AtomicInteger(records);
        return onEveryThread(() -> {
            long count = 0;
            while (left.getAndDecrement() > 0 && workload.doInsert(database, null)) {
                count++;
            }
            return count;
        });
    }

    private long transact(double seconds, String mix) throws Exception {
        Workload workload = workload(mix);
        long endNanos = System.nanoTime() + (long) (seconds * 1e9);
        return onEveryThread(() -> {
            long count = 0;
            do {
                workload.doTransaction(database, null);
                count++;
            } while (System.nanoTime() - endNanos < 0);
            return count;
        });
    }

    private long onEveryThread(Callable<Long> operations) throws Exception {
        long total = 0;
        for (Future<Long> count : threads.invokeAll(Collections.nCopies(threadCount, operations))) {
            total += count.get();
        }
        return total;
    }

    private static String failures() throws IOException {
        ByteArrayOutputStream report = new ByteArrayOutputStream();
        try (TextMeasurementsExporter exporter = new TextMeasurementsExporter(report)) {
            Measurements.getMeasurements().exportMeasurements(exporter);
        }
        return report.toString().lines()
            .filter(line -> line.contains("Return=") && !line.contains("Return=OK,"))
            .collect(Collectors.joining("; "));
    }
}
