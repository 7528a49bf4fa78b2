#include "regionstore/wal/wal_format.h"

#include "base/proto/wal.pb-c.h"
#include "base/protobuf.h"
#include "base/random.h"
#include "base/wire.h"
#include "regionstore/wal/wal.h"
#include "regionstore/wal/wal_names.h"
#include "tests/regionstore/wal/sample_wal.h"

#define SEAL_FIELD_BYTES 19

static uint64_t number_of_any_width(struct random *random)
{
    return random_next(random) >> random_below(random, 64);
}

static struct wal_entry random_entry(struct random *random)
{
    static const char text[] = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
                               "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef!";
    struct wal_entry entry = { 0 };
    entry.encoded_region_name = span_of(text, random_below(random, sizeof text));
    entry.table_name = span_of(text + 1, random_below(random, sizeof text - 1));
    entry.sequence_id = number_of_any_width(random);
    entry.write_time_ms = (int64_t)number_of_any_width(random);
    entry.advanced_stamp_ms = random_below(random, 2) ? (int64_t)number_of_any_width(random) : 0;
    entry.cell_count = (uint32_t)number_of_any_width(random);
    return entry;
}

static struct span pack_with_protobuf_c(const struct wal_entry *entry, struct span seal,
                                        struct arena *arena)
{
    Pb__WALKey key = PB__WALKEY__INIT;
    key.encoded_region_name = binary_of_span(entry->encoded_region_name);
    key.table_name = binary_of_span(entry->table_name);
    key.log_sequence_number = entry->sequence_id;
    key.write_time = (uint64_t)entry->write_time_ms;
    key.has_following_kv_count = true;
    key.following_kv_count = entry->cell_count;
    key.has_dorsal_advanced_stamp = entry->advanced_stamp_ms != 0;
    key.dorsal_advanced_stamp = (uint64_t)entry->advanced_stamp_ms;
    key.has_dorsal_seal = true;
    key.dorsal_seal = binary_of_span(seal);
    return protobuf_pack(&key.base, arena);
}

static bool key_agrees_with_protobuf_c(const struct wal_entry *entry, struct buffer *out,
                                       struct arena *arena)
{
    wal_encode_entry(out, entry);
    wal_seal_entries(out->block, buffer_length(out), 0);
    struct span rest = buffer_span(out);
    struct span ours;
    require(span_take_delimited(&rest, &ours) && rest.len == 0);
    const Pb__WALKey *key = protobuf_unpack(&pb__walkey__descriptor, ours, arena);
    require(key != NULL);

    /* The bytes are the same, except that protobuf-c puts the seal last. */
    const struct span seal = span_of_binary(key->dorsal_seal);
    const struct span theirs = pack_with_protobuf_c(entry, seal, arena);
    const struct span fields = span_of(theirs.ptr, theirs.len - SEAL_FIELD_BYTES);
    struct wal_entry decoded;
    return span_starts_with(ours, span_after(theirs, fields.len)) &&
           span_equal(span_after(ours, SEAL_FIELD_BYTES), fields) &&
           wal_decode_key(fields, &decoded) &&
           span_equal(pack_with_protobuf_c(&decoded, seal, arena), theirs);
}

TEST(keys_are_encoded_and_decoded_as_protobuf_c_does)
{
    for (uint64_t seed = 0; seed < 20000; seed++) {
        struct arena arena = { 0 };
        struct buffer out = { 0 };
        const struct wal_entry entry = random_entry(&(struct random){ seed });
        if (!key_agrees_with_protobuf_c(&entry, &out, &arena))
            fail_msg("seed %lu", seed);
        buffer_release(&out);
        arena_release(&arena);
    }
}

TEST(the_checksum_is_standard_crc32c)
{
    const struct wal_head head = { .body_checksum = 0xE3069283 };
    assert_true(wal_body_is_intact(&head, SPAN_LITERAL("123456789")));
}

TEST(a_head_is_sound_only_at_its_own_offset)
{
    struct buffer out = { 0 };
    struct wal_head head;
    wal_encode_entry(&out, &(struct wal_entry){ .sequence_id = 1 });
    wal_seal_entries(out.block, buffer_length(&out), 500);
    assert_int_equal(wal_decode_head(buffer_span(&out), 500, &head), WAL_HEAD_OK);
    assert_int_equal(wal_decode_head(buffer_span(&out), 501, &head), WAL_HEAD_BAD);
    buffer_release(&out);
}

TEST(files_are_named_as_hbase_names_them)
{
    struct arena arena = { 0 };
    const char *data = wal_file_name("a-b.c,16020,7", 3, 99, &arena);
    const char *meta = wal_file_name("a-b.c,16020,7", WAL_GROUP_META, 98, &arena);
    assert_string_equal(data, "a-b.c%2C16020%2C7.a-b.c%2C16020%2C7.regiongroup-3.99");
    assert_string_equal(meta, "a-b.c%2C16020%2C7.meta.98.meta");
    assert_false(wal_name_is_meta(data));
    assert_true(wal_name_is_meta(meta));
    assert_false(wal_name_is_meta(wal_file_name("db.meta.example,1,2", 0, 1, &arena)));
    assert_int_equal(wal_name_time_ms(data), 99);
    assert_int_equal(wal_name_time_ms(meta), 98);
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_encoded_and_decoded_as_protobuf_c_does),
        cmocka_unit_test(the_checksum_is_standard_crc32c),
        cmocka_unit_test(a_head_is_sound_only_at_its_own_offset),
        cmocka_unit_test(files_are_named_as_hbase_names_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
