import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;

import java.lang.reflect.Field;
import java.security.Permission;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.junit.Test;
import site.ycsb.Client;
import site.ycsb.measurements.Measurements;

/** YCSB's core workloads, whose every read is checked against the value that its key implies. */
public class YcsbTest extends ToolCase {
    private static final int RECORDS = 300 * SCALE;
    private static final int OPERATIONS = 400 * SCALE;
    private static final Pattern OUTCOME = Pattern.compile("\\[([A-Z-]+)], Return=(\\w+), (\\d+)");

    @Test
    public void workloadsAToF() throws Exception {
        createTable("usertable", "user3", "user6").close();
        assertEquals(Map.of("INSERT", RECORDS), ycsb("-load", ""));

        // In the order that YCSB recommends: those that insert come last.
        transact("readproportion=0.5 updateproportion=0.5", "READ", "UPDATE");
        transact("readproportion=0.95 updateproportion=0.05", "READ", "UPDATE");
        transact("readproportion=1", "READ");
        Map<String, Integer> f = ycsb("-t", "readproportion=0.5 readmodifywriteproportion=0.5");
        assertEquals(Map.of("READ", OPERATIONS, "VERIFY", OPERATIONS, "UPDATE", f.get("UPDATE")),
            f);
        int records = RECORDS + transact("readproportion=0.95 insertproportion=0.05 "
            + "requestdistribution=latest", "READ", "INSERT").get("INSERT");
        records += transact("scanproportion=0.95 insertproportion=0.05 maxscanlength=100 "
            + "recordcount=" + records, "SCAN", "INSERT").get("INSERT");
        assertEquals(records, countRows("usertable"));
    }

    private static Map<String, Integer> transact(String mix, String... kinds) throws Exception {
        Map<String, Integer> counts = ycsb("-t", mix);
        assertEquals(counts.get("READ"), counts.remove("VERIFY"));
        assertEquals(Set.of(kinds), counts.keySet());
        assertEquals(OPERATIONS, counts.values().stream().mapToInt(count -> count).sum());
        return counts;
    }

    /** How often each kind of operation ran. Every one must have succeeded. */
    private static Map<String, Integer> ycsb(String phase, String properties) throws Exception {
        List<String> words = new ArrayList<>(List.of(phase, "-db", "YcsbBinding", "-threads", "4"));
        for (String property : ("workload=site.ycsb.workloads.CoreWorkload dataintegrity=true "
            + "requestdistribution=zipfian readproportion=0 updateproportion=0 recordcount="
            + RECORDS + " operationcount=" + OPERATIONS + " " + properties).split(" ")) {
            words.addAll(List.of("-p", property));
        }
        String report = printedBy(() -> runClient(words.toArray(String[]::new)));
        Map<String, Integer> counts = new TreeMap<>();
        OUTCOME.matcher(report).results().forEach(outcome -> {
            assertEquals(report, "OK", outcome.group(2));
            counts.put(outcome.group(1), Integer.valueOf(outcome.group(3)));
        });
        return counts;
    }

    /** YCSB expects a JVM for each run: it keeps its counts in a singleton, and then exits. */
    @SuppressWarnings("removal")
    private static int runClient(String[] arguments) throws ReflectiveOperationException {
        Field counts = Measurements.class.getDeclaredField("singleton");
        counts.setAccessible(true);
        counts.set(null, null);
        System.setSecurityManager(new SecurityManager() {
            @Override
            public void checkPermission(Permission permission) {
            }

            @Override
            public void checkExit(int status) {
                throw new SecurityException(Integer.toString(status));
            }
        });
        try {
            return Integer.parseInt(
                assertThrows(SecurityException.class, () -> Client.main(arguments)).getMessage());
        } finally {
            System.setSecurityManager(null);
        }
    }
}
