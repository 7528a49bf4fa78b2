import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.Assert.assertEquals;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.IntegrationTestingUtility;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Runs tools in this JVM, whose working directory is for scratch files. */
abstract class ToolCase {
    static final int SCALE = Integer.getInteger("clients.scale");
    static final byte[] F = Bytes.toBytes("f");
    static final Connection CONNECTION = connect();

    static Configuration settings() {
        Configuration settings = HBaseConfiguration.create();
        settings.set("hadoop.tmp.dir", scratch("hadoop"));
        settings.set("mapreduce.jobtracker.staging.root.dir", scratch("jobs"));
        settings.setInt("mapreduce.client.completion.pollinterval", 50);
        settings.setInt("mapreduce.client.progressmonitor.pollinterval", 50);
        settings.setInt("mapreduce.task.io.sort.mb", 8);
        // The integration tests are to start no cluster of their own, and to run no ssh.
        IntegrationTestingUtility.setUseDistributedCluster(settings);
        settings.set("hbase.it.clustermanager.ssh.cmd", "false");
        return settings;
    }

    static String scratch(String name) {
        return Path.of(name).toAbsolutePath().toString();
    }

    /** It has the family f. */
    static Table createTable(String name, String... splitKeys) throws IOException {
        var descriptor = TableDescriptorBuilder.newBuilder(TableName.valueOf(name))
            .setColumnFamily(ColumnFamilyDescriptorBuilder.of(F)).build();
        try (Admin admin = CONNECTION.getAdmin()) {
            admin.createTable(descriptor, Bytes.toByteArrays(splitKeys));
        }
        return table(name);
    }

    static Table table(String name) throws IOException {
        return CONNECTION.getTable(TableName.valueOf(name));
    }

    static int countRows(String name) throws IOException {
        int count = 0;
        try (Table table = table(name); ResultScanner rows = table.getScanner(new Scan())) {
            while (rows.next() != null) {
                count++;
            }
        }
        return count;
    }

    /** The words of the command line are split at spaces. Returns what the tool printed. */
    static String run(Tool tool, String commandLine) throws Exception {
        return printedBy(() -> ToolRunner.run(settings(), tool, commandLine.split(" ")));
    }

    /** The program must return the status 0. */
    static String printedBy(Callable<Integer> program) throws Exception {
        PrintStream usual = System.out;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setOut(new PrintStream(printed, true, UTF_8));
        try {
            int status = program.call();
            assertEquals(printed.toString(UTF_8), 0, status);
        } finally {
            System.setOut(usual);
        }
        return printed.toString(UTF_8);
    }

    private static Connection connect() {
        try {
            return ConnectionFactory.createConnection(settings());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
