import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.Scanner;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.BufferedMutatorParams;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;

/**
 * Writes the rows of dorsal-bench's dataset.h through a BufferedMutator.
 *
 * <p>The arguments are ZooKeeper's address, the table, the rows and the bytes of a value. For each
 * "SALT BUFFER_BYTES" on standard input it writes every row once, and prints the CPU seconds that
 * the whole process took.
 */
public final class BufferedLoad {
    private static final byte[] FAMILY = {'f'};
    private static final byte[] QUALIFIER = {'q'};
    private static final int KEY_BYTES = 16;

    private BufferedLoad() {
    }

    public static void main(String[] arguments) throws IOException {
        Configuration settings = HBaseConfiguration.create();
        settings.set("hbase.zookeeper.quorum", arguments[0]);
        // Otherwise a larger buffer would not make larger calls.
        settings.setInt("hbase.client.max.perrequest.rows", Integer.MAX_VALUE);
        settings.setInt("hbase.client.max.perrequest.heapsize", Integer.MAX_VALUE);
        // A server that has gone ends the run within a minute.
        settings.setInt("hbase.client.operation.timeout", 60_000);
        OperatingSystemMXBean system =
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        try (Connection connection = ConnectionFactory.createConnection(settings);
             Scanner orders = new Scanner(System.in)) {
            while (orders.hasNextLong()) {
                long salt = orders.nextLong();
                BufferedMutatorParams params = new BufferedMutatorParams(
                    TableName.valueOf(arguments[1])).writeBufferSize(orders.nextLong());
                long startNanos = system.getProcessCpuTime();
                try (BufferedMutator mutator = connection.getBufferedMutator(params)) {
                    write(mutator, Integer.parseInt(arguments[2]), Integer.parseInt(arguments[3]),
                        salt);
                }
                System.out.println((system.getProcessCpuTime() - startNanos) / 1e9);
            }
        }
    }

    /** addColumn copies the value, and the Put may keep the key: the least copying it allows. */
    private static void write(BufferedMutator mutator, int rows, int valueBytes, long salt)
            throws IOException {
        ByteBuffer words = ByteBuffer.allocate(valueBytes + Long.BYTES);
        byte[] value = new byte[valueBytes];
        for (int row = 0; row < rows; row++) {
            long hash = splitMix(row);
            long step = splitMix(hash + salt);
            for (int i = 0; i < valueBytes; i += Long.BYTES) {
                words.putLong(i, step * (i / Long.BYTES + 1));
            }
            words.get(0, value);
            mutator.mutate(new Put(key(hash), true).addColumn(FAMILY, QUALIFIER, value));
        }
    }

    private static byte[] key(long hash) {
        byte[] key = new byte[KEY_BYTES];
        for (int i = 0; i < KEY_BYTES; i++) {
            key[i] = (byte) "0123456789abcdef".charAt((int) (hash >>> (60 - 4 * i)) & 0xf);
        }
        return key;
    }

    private static long splitMix(long seed) {
        long mixed = seed + 0x9e3779b97f4a7c15L;
        mixed = (mixed ^ (mixed >>> 30)) * 0xbf58476d1ce4e5b9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94d049bb133111ebL;
        return mixed ^ (mixed >>> 31);
    }
}
