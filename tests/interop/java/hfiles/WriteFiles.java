package hfiles;

import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.util.LinkedHashSet;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.io.hfile.CacheConfig;
import org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hadoop.hbase.io.hfile.HFileContext;
import org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;
import org.apache.hadoop.hbase.regionserver.HStoreFile;
import org.apache.hadoop.hbase.regionserver.StoreFileWriter;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.util.ChecksumType;

/** Writes the files that the arguments name, with HBase's own writer. */
public final class WriteFiles {
    private WriteFiles() {
    }

    public static void main(String[] paths) throws IOException {
        ChecksumType[] checksums = ChecksumType.values();
        for (int i = 0; i < paths.length; i++) {
            write(Specimen.named(paths[i]), checksums[i % checksums.length]);
        }
    }

    private static void write(Specimen file, ChecksumType checksum) throws IOException {
        HFileContext format = new HFileContextBuilder().withBlockSize(512)
            .withChecksumType(checksum).withCellComparator(file.comparator())
            .withDataBlockEncoding(file.encoding()).withCompression(file.codec())
            .withIncludesMvcc(true)
            .withIncludesTags(file.cells().stream().anyMatch(cell -> cell.getTagsLength() > 0))
            .build();
        StoreFileWriter writer =
            new StoreFileWriter.Builder(Specimen.SETTINGS, CacheConfig.DISABLED,
                Specimen.fileSystem()).withFilePath(file.path()).withFileContext(format)
                .withBloomType(file.bloom()).withMaxKeyCount(file.cells().size()).build();
        for (KeyValue cell : file.cells()) {
            writer.append(cell);
        }
        writer.appendMetadata(Specimen.MAX_SEQUENCE_ID, true);
        writer.appendFileInfo(HStoreFile.COMPACTION_EVENT_KEY,
            ProtobufUtil.toCompactionEventTrackerBytes(
                new LinkedHashSet<>(Specimen.REPLACED_NAMES)));
        writer.close();

        try (HFile.Reader reader =
            HFile.createReader(Specimen.fileSystem(), file.path(), Specimen.SETTINGS)) {
            assertTrue(file.cells().isEmpty() || reader.getTrailer().getNumDataIndexLevels() >= 3);
        }
    }
}
