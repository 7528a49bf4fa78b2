#include "base/proto/hfile.pb-c.h"
#include "base/protobuf.h"
#include "base/wire.h"
#include "regionstore/hfile/trailer.h"
#include "tests/regionstore/hfile/file_bytes.h"
#include "tests/regionstore/hfile/test_source.h"
#include "tests/support/unit.h"

#define TRAILER_MAGIC_BYTES 8
/* The trailer's message is shorter than this, and zeros follow it. */
#define TRAILER_USED_BYTES_MAX 160
/* In a ROW filter's head: after the block's header, the fixed fields and an empty name. */
#define FIRST_CHUNK_OFFSET_AT (33 + 40 + 1)

struct specimen {
    struct sample sample;
    struct buffer bytes;
};

static struct specimen specimen_make(uint64_t seed, struct hfile_options format)
{
    format.block_bytes = 64;
    const struct hfile_writer_options options = {
        .format = format,
        .is_meta = format.bloom == BLOOM_ROWCOL,
        .has_tags = true,
        .frames_zstd_in_blocks = seed % 2 == 0,
        .index_block_bytes = 64,
    };
    const struct sample sample = sample_make(&(struct random){ seed }, 14, options.is_meta, true);
    struct buffer bytes = { 0 };
    sample_file_bytes(&sample, &options, &bytes);
    return (struct specimen){ sample, bytes };
}

static void specimen_release(struct specimen *specimen)
{
    arena_release(&specimen->sample.arena);
    buffer_release(&specimen->bytes);
}

static enum verdict judge(const struct specimen *specimen, struct error *error)
{
    struct hfile *file = open_bytes(buffer_span(&specimen->bytes), error);
    if (file == NULL)
        return CANNOT_BE_READ;
    const enum verdict verdict =
        sample_check(&specimen->sample, file, &(struct random){ 1 }, 20, error);
    hfile_close(file);
    return verdict;
}

static void assert_unreadable(const struct specimen *specimen, enum error_kind kind,
                              const char *text)
{
    struct error error;
    assert_int_equal(judge(specimen, &error), CANNOT_BE_READ);
    assert_error(&error, kind, text);
    assert_error(&error, kind, "/sample");
}

static bool flip_is_noticed(struct specimen *specimen, size_t at, unsigned mask)
{
    struct error error;
    specimen->bytes.block[at] ^= (uint8_t)mask;
    const enum verdict verdict = judge(specimen, &error);
    specimen->bytes.block[at] ^= (uint8_t)mask;
    if (verdict == READS_WRONG || (verdict == CANNOT_BE_READ && !strstr(error.message, "/sample")))
        fail_msg("byte %zu ^ %#x: %s", at, mask, error.message);
    return verdict == CANNOT_BE_READ;
}

TEST(a_flipped_byte_gives_an_error_that_names_the_file_or_the_right_cells)
{
    for (unsigned seed = 0; seed <= CODEC_ZSTD; seed++) {
        const struct hfile_options format = { .encoding = seed,
                                              .codec = seed,
                                              .bloom = 1 + seed % 2 };
        struct specimen specimen = specimen_make(seed, format);
        const size_t blocks_bytes = buffer_length(&specimen.bytes) - TRAILER_BYTES;
        size_t noticed = 0;
        for (size_t at = 0; at < buffer_length(&specimen.bytes); at++)
            noticed += flip_is_noticed(&specimen, at, at % 2 == 0 ? 0xff : 1U << at / 2 % 8);
        /* Only the delete-family filter and most of the trailer go unread. */
        assert_true(noticed > blocks_bytes * 9 / 10);
        specimen_release(&specimen);
    }
}

TEST(no_value_of_any_byte_of_the_trailer_gives_wrong_cells)
{
    for (enum block_codec codec = CODEC_NONE; codec <= CODEC_SNAPPY; codec += CODEC_SNAPPY) {
        struct specimen specimen = specimen_make(1, (struct hfile_options){ .codec = codec });
        const size_t start = buffer_length(&specimen.bytes) - TRAILER_BYTES;
        for (size_t at = start; at < start + TRAILER_USED_BYTES_MAX; at++) {
            for (unsigned mask = 1; mask <= UINT8_MAX; mask++)
                flip_is_noticed(&specimen, at, mask);
        }
        specimen_release(&specimen);
    }
}

TEST(a_file_that_is_cut_short_does_not_open)
{
    struct specimen specimen = specimen_make(1, (struct hfile_options){ 0 });
    while (buffer_length(&specimen.bytes) > 0) {
        buffer_truncate(&specimen.bytes, buffer_length(&specimen.bytes) - 1);
        assert_unreadable(&specimen, ERROR_DO_NOT_RETRY, "cannot open");
    }
    specimen_release(&specimen);
}

static Pb__FileTrailerProto *take_trailer(struct specimen *specimen)
{
    const size_t start = buffer_length(&specimen->bytes) - TRAILER_BYTES;
    struct span in = span_after(buffer_span(&specimen->bytes), start + TRAILER_MAGIC_BYTES);
    struct span packed;
    require(span_take_delimited(&in, &packed));
    return protobuf_unpack(&pb__file_trailer_proto__descriptor, packed, &specimen->sample.arena);
}

static void put_trailer(struct specimen *specimen, const Pb__FileTrailerProto *trailer)
{
    uint8_t *start = specimen->bytes.block + buffer_length(&specimen->bytes) - TRAILER_BYTES;
    const struct span packed = protobuf_pack(&trailer->base, &specimen->sample.arena);
    span_put(put_varint(start + TRAILER_MAGIC_BYTES, packed.len), packed);
}

TEST(what_the_trailer_asks_for_and_dorsal_lacks_is_refused_by_name)
{
    struct specimen specimen = specimen_make(1, (struct hfile_options){ 0 });
    const Pb__FileTrailerProto sound = *take_trailer(&specimen);
    static const char *const codecs[] = {
        [0] = "LZO", [5] = "BZIP2", [7] = "LZMA", [8] = "BROTLI"
    };
    Pb__FileTrailerProto trailer = sound;
    for (trailer.compression_codec = 0; trailer.compression_codec < COUNT_OF(codecs);
         trailer.compression_codec++) {
        put_trailer(&specimen, &trailer);
        if (codecs[trailer.compression_codec] != NULL)
            assert_unreadable(&specimen, ERROR_UNSUPPORTED_HFILE,
                              codecs[trailer.compression_codec]);
    }
    trailer = sound;
    trailer.has_encryption_key = true;
    put_trailer(&specimen, &trailer);
    assert_unreadable(&specimen, ERROR_UNSUPPORTED_HFILE, "encryption is not implemented");

    trailer = sound;
    trailer.comparator_class_name = "my.Comparator\n";
    put_trailer(&specimen, &trailer);
    assert_unreadable(&specimen, ERROR_UNSUPPORTED_HFILE,
                      "comparator my.Comparator\\x0A is not implemented");

    put_trailer(&specimen, &sound);
    specimen.bytes.block[buffer_length(&specimen.bytes) - 1] = 2;
    assert_unreadable(&specimen, ERROR_UNSUPPORTED_HFILE, "version 2 is not implemented");
    specimen_release(&specimen);
}

/* Replaces bytes of an uncompressed file's info with as many others, under a good checksum. */
static void edit_file_info(struct specimen *specimen, struct span before, struct span after)
{
    uint8_t *block = specimen->bytes.block + take_trailer(specimen)->file_info_offset;
    uint8_t *found = memmem(block, block_bytes_on_disk(block), before.ptr, before.len);
    require(found != NULL && before.len == after.len);
    span_put(found, after);
    reseal_block(block, block);
}

TEST(unknown_encodings_are_refused_by_name)
{
    struct specimen specimen =
        specimen_make(1, (struct hfile_options){ .encoding = ENCODING_FAST_DIFF });
    edit_file_info(&specimen, SPAN_LITERAL("MAJOR_COMPACTION_KEY\x12\x01\xff"),
                   SPAN_LITERAL("INDEX_BLOCK_ENCODING\x12\x01X"));
    assert_unreadable(&specimen, ERROR_UNSUPPORTED_HFILE,
                      "INDEX_BLOCK_ENCODING X is not implemented");
    edit_file_info(&specimen, SPAN_LITERAL("FAST_DIFF"), SPAN_LITERAL("SLOW_DIFF"));
    assert_unreadable(&specimen, ERROR_UNSUPPORTED_HFILE,
                      "DATA_BLOCK_ENCODING SLOW_DIFF is not implemented");
    specimen_release(&specimen);
}

TEST(compressed_tags_are_refused_in_the_encodings_that_compress_them)
{
    for (enum block_encoding encoding = ENCODING_PREFIX; encoding <= ENCODING_ROW_INDEX_V1;
         encoding++) {
        struct specimen specimen = specimen_make(1, (struct hfile_options){ .encoding = encoding });
        edit_file_info(&specimen, SPAN_LITERAL("TAGS_COMPRESSED\x12\x01\x00"),
                       SPAN_LITERAL("TAGS_COMPRESSED\x12\x01\xff"));
        struct error error;
        if (encoding == ENCODING_ROW_INDEX_V1)
            assert_int_equal(judge(&specimen, &error), READS_RIGHT);
        else
            assert_unreadable(&specimen, ERROR_UNSUPPORTED_HFILE,
                              "(COMPRESS_TAGS) is not implemented");
        specimen_release(&specimen);
    }
}

TEST(a_block_that_claims_to_be_over_the_limit_is_refused)
{
    struct specimen specimen = specimen_make(1, (struct hfile_options){ .codec = CODEC_LZ4 });
    put_be32(specimen.bytes.block + 12, 512 * MIB + 1);
    reseal_block(specimen.bytes.block, specimen.bytes.block);
    assert_unreadable(&specimen, ERROR_DO_NOT_RETRY, "over the limit of 512 MiB");
    specimen_release(&specimen);
}

TEST(a_loaded_block_is_never_taken_for_one_of_another_kind)
{
    struct specimen specimen = specimen_make(1, (struct hfile_options){ .bloom = BLOOM_ROW });
    uint8_t *head = memmem(specimen.bytes.block, buffer_length(&specimen.bytes), "BLMFMET2", 8);
    require(head != NULL);
    put_be64(head + FIRST_CHUNK_OFFSET_AT, 0);
    reseal_block(head, head);

    struct error error;
    struct hfile *file = open_bytes(buffer_span(&specimen.bytes), &error);
    require(file != NULL);
    struct test_source source = test_source_make();
    struct hfile_cursor cursor;
    hfile_cursor_init(&cursor, file, &source.source);
    require(hfile_cursor_seek_row(&cursor, SPAN_LITERAL(""), true));
    bool may_hold;
    assert_false(hfile_may_hold(file, &source.source, cursor.cell.row, NULL, 0, &may_hold));
    assert_error(&source.failure, ERROR_DO_NOT_RETRY, "/sample");
    test_source_release(&source);
    hfile_close(file);
    specimen_release(&specimen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flipped_byte_gives_an_error_that_names_the_file_or_the_right_cells),
        cmocka_unit_test(no_value_of_any_byte_of_the_trailer_gives_wrong_cells),
        cmocka_unit_test(a_file_that_is_cut_short_does_not_open),
        cmocka_unit_test(what_the_trailer_asks_for_and_dorsal_lacks_is_refused_by_name),
        cmocka_unit_test(unknown_encodings_are_refused_by_name),
        cmocka_unit_test(compressed_tags_are_refused_in_the_encodings_that_compress_them),
        cmocka_unit_test(a_block_that_claims_to_be_over_the_limit_is_refused),
        cmocka_unit_test(a_loaded_block_is_never_taken_for_one_of_another_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
