package hfiles;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.ExtendedCell;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.KeyValueUtil;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.io.hfile.BloomFilterMetrics;
import org.apache.hadoop.hbase.io.hfile.CacheConfig;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.HStoreFile;
import org.apache.hadoop.hbase.regionserver.StoreFileInfo;
import org.apache.hadoop.hbase.regionserver.StoreFileReader;
import org.apache.hadoop.hbase.regionserver.StoreFileScanner;
import org.apache.hadoop.hbase.regionserver.TimeRangeTracker;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.util.Bytes;

/** Holds the files that the arguments name to their cells, with HBase's own reader. */
public final class CheckFiles {
    private final Specimen specimen;
    private final List<KeyValue> cells;
    private final HStoreFile file;
    private final StoreFileReader reader;

    private CheckFiles(Specimen specimen) throws IOException {
        this.specimen = specimen;
        cells = specimen.cells();
        StoreFileInfo info = StoreFileInfo.createStoreFileInfoForHFile(Specimen.SETTINGS,
            Specimen.fileSystem(), specimen.path(), true);
        file = new HStoreFile(info, specimen.bloom(), CacheConfig.DISABLED,
            new BloomFilterMetrics());
        file.initReader();
        reader = file.getReader();
    }

    public static void main(String[] paths) throws IOException, ReflectiveOperationException {
        for (String path : paths) {
            System.out.println(path);
            CheckFiles check = new CheckFiles(Specimen.named(path));
            check.info();
            check.scan();
            check.seeks();
            check.blooms();
            check.file.closeStoreFile(false);
        }
    }

    private StoreFileScanner scanner() {
        return reader.getStoreFileScanner(false, true, false, Long.MAX_VALUE, 0, false);
    }

    private static void assertCell(KeyValue expected, Cell actual) {
        assertNotNull(expected.toString(), actual);
        assertArrayEquals(expected.toString(), expected.getBuffer(),
            KeyValueUtil.copyToNewByteArray(actual));
        assertEquals(expected.getSequenceId(), ((ExtendedCell) actual).getSequenceId());
    }

    private static boolean isFamilyMarker(Cell cell) {
        return PrivateCellUtil.isDeleteFamily(cell) || PrivateCellUtil.isDeleteFamilyVersion(cell);
    }

    private void info() throws IOException {
        assertEquals(cells.size(), reader.getEntries());
        assertEquals(specimen.codec(), reader.getHFileReader().getTrailer().getCompressionCodec());
        assertEquals(specimen.encoding(), reader.getHFileReader().getDataBlockEncoding());
        assertEquals(Specimen.MAX_SEQUENCE_ID, file.getMaxSequenceId());
        assertTrue(file.isMajorCompactionResult());
        assertEquals(Set.copyOf(Specimen.REPLACED_NAMES), ProtobufUtil.toCompactedStoreFiles(
            file.getMetadataValue(HStoreFile.COMPACTION_EVENT_KEY)));
        assertEquals(cells.stream().filter(CheckFiles::isFamilyMarker).count(),
            reader.getDeleteFamilyCnt());
        TimeRangeTracker times = TimeRangeTracker.create(TimeRangeTracker.Type.NON_SYNC);
        cells.forEach(times::includeTimestamp);
        assertArrayEquals(TimeRangeTracker.toByteArray(times),
            file.getMetadataValue(HStoreFile.TIMERANGE_KEY));
        if (cells.isEmpty()) {
            return;
        }
        assertTrue(reader.getHFileReader().getTrailer().getNumDataIndexLevels() >= 3);
        assertEquals(cells.get(0), reader.getFirstKey().orElseThrow());
        assertEquals(cells.get(cells.size() - 1), reader.getLastKey().orElseThrow());
        Cell middle = reader.midKey().orElseThrow();
        assertTrue(specimen.comparator().compare(cells.get(cells.size() / 3), middle) < 0);
        assertTrue(specimen.comparator().compare(middle, cells.get(cells.size() * 2 / 3)) < 0);
    }

    private void scan() throws IOException {
        try (StoreFileScanner scanner = scanner()) {
            scanner.seek(KeyValue.LOWESTKEY);
            for (KeyValue cell : cells) {
                assertCell(cell, scanner.next());
            }
            assertNull(scanner.next());
        }
    }

    private void seeks() throws IOException {
        Deque<KeyValue> rowStarts = new ArrayDeque<>();
        try (StoreFileScanner scanner = scanner()) {
            KeyValue previous = null;
            for (KeyValue cell : cells) {
                if (previous == null || !CellUtil.matchingRows(previous, cell)) {
                    scanner.seek(PrivateCellUtil.createFirstOnRow(cell));
                    assertCell(cell, scanner.peek());
                    rowStarts.push(cell);
                }
                if (!cell.equals(previous)) {
                    scanner.seek(cell);
                    assertCell(cell, scanner.peek());
                }
                previous = cell;
            }
        }
        try (StoreFileScanner scanner = scanner()) {
            while (rowStarts.size() > 1) {
                assertTrue(scanner.seekToPreviousRow(rowStarts.pop()));
                assertCell(rowStarts.peek(), scanner.peek());
            }
        }
    }

    /** The test that a store makes for a Get. It is not public. */
    private boolean admits(byte[] row, byte[] qualifier) throws ReflectiveOperationException {
        Method test = StoreFileReader.class.getDeclaredMethod("passesBloomFilter", Scan.class,
            SortedSet.class);
        test.setAccessible(true);
        SortedSet<byte[]> columns = new TreeSet<>(Bytes.BYTES_COMPARATOR);
        columns.add(qualifier);
        return (Boolean) test.invoke(reader, new Scan(new Get(row)), columns);
    }

    private void blooms() throws ReflectiveOperationException {
        int absentKeysAdmitted = 0;
        int rowsSaidToHaveMarkers = 0;
        for (KeyValue cell : cells) {
            byte[] row = CellUtil.cloneRow(cell);
            assertTrue(cell.toString(), admits(row, CellUtil.cloneQualifier(cell)));
            boolean mayHaveMarker = reader.passesDeleteFamilyBloomFilter(row, 0, row.length);
            assertTrue(cell.toString(), mayHaveMarker || !isFamilyMarker(cell));
            rowsSaidToHaveMarkers += mayHaveMarker ? 1 : 0;
            row[0] = 'z';
            absentKeysAdmitted += admits(row, CellUtil.cloneQualifier(cell)) ? 1 : 0;
        }
        // HBase admits everything if it cannot use a filter.
        if (specimen.bloom() != BloomType.NONE) {
            assertTrue(absentKeysAdmitted <= cells.size() / 10);
        }
        if (specimen.bloom() == BloomType.ROW) {
            assertTrue(rowsSaidToHaveMarkers <= cells.size() / 2);
        }
    }
}
