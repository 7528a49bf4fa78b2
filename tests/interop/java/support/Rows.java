package support;

import static support.Cells.bytes;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.hbase.client.Scan;

/** Row keys in {@link Tables#scratch} that no other instance gives out. */
public final class Rows {
    private static final AtomicInteger INSTANCES = new AtomicInteger();

    private final int id = INSTANCES.incrementAndGet();

    /** Within a region, our rows are neighbours, in the order of their suffixes. */
    public byte[] inRegion(int region, String suffix) {
        return bytes(String.format("%d-%05d-%s", region, id, suffix));
    }

    /** Successive numbers fall in different regions. */
    public byte[] spread(int number) {
        return inRegion(number % Tables.SCRATCH_REGIONS, String.format("%06d", number));
    }

    /** A scan of our rows in one region. */
    public Scan scan(int region) {
        return new Scan().setStartStopRowForPrefixScan(inRegion(region, ""));
    }
}
