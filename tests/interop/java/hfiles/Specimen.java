package hfiles;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellComparatorImpl;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.MetaCellComparator;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.regionserver.BloomType;

/** A file of test_hfiles.py: the cells and the format that its directory stands for. */
record Specimen(Path path, List<KeyValue> cells, CellComparator comparator,
    DataBlockEncoding encoding, Compression.Algorithm codec, BloomType bloom) {

    /** As in tests/regionstore/hfile/sample.c. */
    static final long MAX_SEQUENCE_ID = 77;
    static final List<String> REPLACED_NAMES = List.of("first", "second");

    static final Configuration SETTINGS = settings();

    static Specimen named(String path) throws IOException {
        java.nio.file.Path file = java.nio.file.Path.of(path);
        String[] parts = file.getParent().getFileName().toString().split("-");
        ByteBuffer in = ByteBuffer.wrap(
            Files.readAllBytes(file.getParent().resolveSibling(parts[0] + ".cells")));
        CellComparator comparator =
            in.get() == 1 ? MetaCellComparator.META_COMPARATOR : CellComparatorImpl.COMPARATOR;
        List<KeyValue> cells = new ArrayList<>();
        while (in.hasRemaining()) {
            long sequenceId = in.getLong();
            byte[] bytes = new byte[in.getInt()];
            in.get(bytes);
            KeyValue cell = new KeyValue(bytes, 0, bytes.length);
            cell.setSequenceId(sequenceId);
            cells.add(cell);
        }
        return new Specimen(new Path(path), cells, comparator, DataBlockEncoding.valueOf(parts[1]),
            Compression.Algorithm.valueOf(parts[2]), BloomType.valueOf(parts[3]));
    }

    static FileSystem fileSystem() throws IOException {
        return FileSystem.getLocal(SETTINGS).getRawFileSystem();
    }

    private static Configuration settings() {
        Configuration settings = HBaseConfiguration.create();
        String codecs = "org.apache.hadoop.hbase.io.compress.";
        settings.set("hbase.io.compress.snappy.codec", codecs + "xerial.SnappyCodec");
        settings.set("hbase.io.compress.lz4.codec", codecs + "lz4.Lz4Codec");
        settings.set("hbase.io.compress.zstd.codec", codecs + "zstd.ZstdCodec");
        settings.setInt("hfile.index.block.max.size", 256);
        settings.setInt("hfile.block.index.min.entries", 4);
        settings.setInt("io.storefile.bloom.block.size", 200);
        settings.setInt("RowPrefixBloomFilter.prefix_length", 3);
        for (Compression.Algorithm codec : Set.of(Compression.Algorithm.SNAPPY,
            Compression.Algorithm.LZ4, Compression.Algorithm.ZSTD)) {
            codec.reload(settings);
        }
        return settings;
    }
}
