#include <stdio.h>

#include "base/cell_codec.h"
#include "base/proto/wal.pb-c.h"
#include "base/protobuf.h"
#include "regionstore/wal/wal_format.h"
#include "regionstore/wal/wal_tail.h"
#include "tests/regionstore/wal/sample_wal.h"
#include "tests/support/memory_file_system.h"

#define ENTRY_COUNT 3
#define DIRECTORY "/WALs/old,1,1"
#define PATH DIRECTORY "/log.1"

enum writer {
    DORSAL,
    STOCK
};

/* A file of the entries numbered from 1. ends[0] is the end of the header. */
struct image {
    struct buffer bytes;
    size_t ends[ENTRY_COUNT + 1];
};

static void add_entry(struct buffer *out, enum writer writer, const struct wal_entry *entry)
{
    const size_t start = buffer_length(out);
    if (writer == DORSAL) {
        span_put(wal_encode_entry(out, entry), entry->cells);
        wal_seal_entries(out->block + start, buffer_length(out) - start, start);
        return;
    }
    Pb__WALKey key = PB__WALKEY__INIT;
    key.encoded_region_name = binary_of_span(entry->encoded_region_name);
    key.table_name = binary_of_span(entry->table_name);
    key.log_sequence_number = entry->sequence_id;
    key.write_time = (uint64_t)entry->write_time_ms;
    key.has_following_kv_count = true;
    key.following_kv_count = entry->cell_count;
    protobuf_append_delimited(out, &key.base);
    buffer_append(out, entry->cells);
}

static void add_sample(struct buffer *out, enum writer writer, uint64_t number)
{
    struct arena arena = { 0 };
    const struct wal_entry entry = sample_entry(number, &arena);
    add_entry(out, writer, &entry);
    arena_release(&arena);
}

static void add_stock_header(struct buffer *out, Pb__WALHeader header)
{
    header.has_has_compression = true;
    header.writer_cls_name = "AsyncProtobufLogWriter";
    if (header.cell_codec_cls_name == NULL)
        header.cell_codec_cls_name = WAL_CELL_CODEC;
    buffer_append(out, WAL_MAGIC);
    protobuf_append_delimited(out, &header.base);
}

static struct image make_image(enum writer writer, bool is_closed)
{
    struct image image = { 0 };
    if (writer == DORSAL)
        wal_encode_header(&image.bytes);
    else
        add_stock_header(&image.bytes, (Pb__WALHeader)PB__WALHEADER__INIT);
    image.ends[0] = buffer_length(&image.bytes);
    for (uint64_t number = 1; number <= ENTRY_COUNT; number++) {
        add_sample(&image.bytes, writer, number);
        image.ends[number] = buffer_length(&image.bytes);
    }
    if (is_closed)
        buffer_append(&image.bytes, WAL_TRAILER);
    return image;
}

static size_t entries_before(const struct image *image, size_t offset)
{
    size_t count = 0;
    while (count < ENTRY_COUNT && image->ends[count + 1] <= offset)
        count++;
    return count;
}

static void put_file(struct file_system *fs, const char *directory, const char *name,
                     struct span bytes)
{
    struct error error;
    char *path = memory_format("%s/%s", directory, name);
    require(file_system_make_path(fs, directory, &error));
    struct file *file = fs->create(fs, path, &error);
    require(file != NULL && file_append(file, bytes, &error));
    require(fs->sync_directory(fs, directory, &error));
    file_close(file);
    free(path);
}

static struct replayed *replay_in(struct file_system *fs, bool is_meta)
{
    static struct replayed replayed;
    sample_replay((struct wal_replay_options){ .file_system = fs }, is_meta, &replayed);
    return &replayed;
}

static struct replayed *replay_bytes(struct span bytes, bool skips_errors)
{
    static struct replayed replayed;
    struct file_system *fs = memory_file_system_create();
    put_file(fs, DIRECTORY, "log.1", bytes);
    sample_replay((struct wal_replay_options){ .file_system = fs, .skips_errors = skips_errors },
                  false, &replayed);
    memory_file_system_destroy(fs);
    return &replayed;
}

static void expect_entries(const struct replayed *replayed, size_t count, size_t offset)
{
    if (!replayed->is_done || replayed->count != count || replayed->altered_count > 0)
        fail_msg("at byte %zu: %zu entries for %zu, %zu altered; %s", offset, replayed->count,
                 count, replayed->altered_count, replayed->error.message);
}

static void expect_damage_at(const struct replayed *replayed, size_t offset)
{
    char text[100];
    snprintf(text, sizeof text, "log.1 is damaged at offset %zu:", offset);
    assert_false(replayed->is_done);
    assert_error(&replayed->error, ERROR_IO, text);
}

TEST(a_file_cut_at_any_byte_keeps_its_whole_entries)
{
    for (enum writer writer = DORSAL; writer <= STOCK; writer++) {
        struct image image = make_image(writer, true);
        const size_t length = buffer_length(&image.bytes);
        for (size_t cut = 0; cut <= length; cut++) {
            const size_t count = entries_before(&image, cut);
            /* The last entry ends in zeros, and so does a trailer that is cut early. */
            const size_t trailer_bytes = cut - MIN(cut, image.ends[ENTRY_COUNT]);
            const bool is_doubtful = writer == STOCK && trailer_bytes >= 1 && trailer_bytes <= 4;
            const struct replayed *replayed = replay_bytes(span_of(image.bytes.block, cut), false);
            expect_entries(replayed, count - is_doubtful, cut);
            if (cut == 0 || cut == image.ends[count] || cut == length)
                assert_string_equal(replayed->log.text, "");
            else
                assert_contains(replayed->log.text, "log.1 has a cut or zeroed tail");
        }
        buffer_release(&image.bytes);
    }
}

TEST(zeros_from_any_byte_to_the_end_are_dropped)
{
    for (enum writer writer = DORSAL; writer <= STOCK; writer++) {
        for (size_t added = writer == DORSAL ? 0 : 5000; added <= 10000; added += 5000) {
            struct image image = make_image(writer, true);
            const size_t length = buffer_length(&image.bytes);
            memset(buffer_extend(&image.bytes, added), 0, added);
            for (size_t from = length; from-- > 0;) {
                image.bytes.block[from] = 0;
                /* Only a seal can show that the last entry's own three zeros are sound. */
                const size_t last_sound = image.ends[ENTRY_COUNT] + (writer == DORSAL ? -3UL : 5);
                const size_t count = from >= last_sound
                                         ? ENTRY_COUNT
                                         : MIN(entries_before(&image, from), ENTRY_COUNT - 1);
                const struct replayed *replayed = replay_bytes(buffer_span(&image.bytes), false);
                expect_entries(replayed, count, from);
                assert_contains(replayed->log.text, "log.1 has a cut or zeroed tail");
            }
            buffer_release(&image.bytes);
        }
    }
}

static void check_changed_byte(const struct image *image, size_t at)
{
    const bool is_in_header = at < image->ends[0];
    const size_t count = entries_before(image, at);
    const struct replayed *replayed = replay_bytes(buffer_span(&image->bytes), false);
    if (replayed->is_done)
        fail_msg("byte %zu became %d unnoticed", at, image->bytes.block[at]);
    expect_damage_at(replayed, is_in_header ? 0 : image->ends[count]);

    replayed = replay_bytes(buffer_span(&image->bytes), true);
    expect_entries(replayed, is_in_header || count == ENTRY_COUNT ? ENTRY_COUNT : ENTRY_COUNT - 1,
                   at);
    assert_contains(replayed->log.text, "log.1 is damaged at offset");
}

TEST(any_changed_byte_stops_the_replay_or_costs_only_its_entry)
{
    for (int is_closed = 0; is_closed <= 1; is_closed++) {
        struct image image = make_image(DORSAL, is_closed);
        const size_t data_bytes = wal_without_final_zeros(buffer_span(&image.bytes)).len;
        for (size_t at = 0; at < buffer_length(&image.bytes); at++) {
            const uint8_t sound = image.bytes.block[at];
            /* Each bit, all bits, zero, and the tag with which HBase's keys start. */
            const int changes[] = { 1, 2, 4, 8, 16, 32, 64, 128, 255, sound, sound ^ 0x0A };
            for (size_t i = 0; i < COUNT_OF(changes); i++) {
                image.bytes.block[at] = (uint8_t)(sound ^ changes[i]);
                const bool is_zeroed_tail = at == data_bytes - 1 && image.bytes.block[at] == 0;
                if (changes[i] != 0 && !is_zeroed_tail)
                    check_changed_byte(&image, at);
            }
            image.bytes.block[at] = sound;
        }
        buffer_release(&image.bytes);
    }
}

TEST(zeros_that_data_follows_are_damage)
{
    for (enum writer writer = DORSAL; writer <= STOCK; writer++) {
        struct image image = make_image(writer, false);
        memset(image.bytes.block + image.ends[1], 0, image.ends[2] - image.ends[1]);
        expect_damage_at(replay_bytes(buffer_span(&image.bytes), false), image.ends[1]);
        expect_entries(replay_bytes(buffer_span(&image.bytes), true), writer == DORSAL ? 2 : 1, 0);
        buffer_release(&image.bytes);
    }
}

TEST(an_overwritten_start_is_damage_even_if_it_looks_like_a_cut_header)
{
    struct image image = make_image(DORSAL, false);
    memset(image.bytes.block + WAL_MAGIC.len, 0x20, image.ends[1] - WAL_MAGIC.len);
    image.bytes.block[WAL_MAGIC.len] = 0x80; /* With the next byte, a length of 4,096. */
    expect_damage_at(replay_bytes(buffer_span(&image.bytes), false), 0);
    expect_entries(replay_bytes(buffer_span(&image.bytes), true), 2, 0);
    buffer_release(&image.bytes);
}

TEST(sealed_and_unsealed_entries_do_not_mix)
{
    for (enum writer writer = DORSAL; writer <= STOCK; writer++) {
        struct image image = make_image(writer, false);
        add_sample(&image.bytes, writer == DORSAL ? STOCK : DORSAL, 4);
        expect_damage_at(replay_bytes(buffer_span(&image.bytes), false), image.ends[ENTRY_COUNT]);
        buffer_release(&image.bytes);
    }
}

TEST(a_damaged_cell_length_of_stock_is_not_taken_for_a_cut)
{
    struct image image = make_image(STOCK, false);
    const size_t first_cell = image.ends[0] + 1 + image.bytes.block[image.ends[0]];
    image.bytes.block[first_cell] = 1;
    expect_damage_at(replay_bytes(buffer_span(&image.bytes), false), image.ends[0]);
    buffer_release(&image.bytes);
}

TEST(stocks_markers_are_left_out)
{
    struct image image = make_image(STOCK, false);
    const struct cell marker = { .row = SPAN_LITERAL("\0"), .family = SPAN_LITERAL("METAFAMILY") };
    uint8_t cells[100];
    const size_t bytes = (size_t)(cell_encode(cells, &marker) - cells);
    add_entry(&image.bytes, STOCK,
              &(struct wal_entry){ .cell_count = 1, .cells = span_of(cells, bytes) });
    add_sample(&image.bytes, STOCK, 4);
    expect_entries(replay_bytes(buffer_span(&image.bytes), false), 4, 0);
    buffer_release(&image.bytes);
}

TEST(compressed_and_encrypted_files_are_refused_by_name)
{
    Pb__WALHeader headers[] = { PB__WALHEADER__INIT, PB__WALHEADER__INIT, PB__WALHEADER__INIT };
    const char *names[] = { "WAL compression", "WAL encryption", "cell codec my.Codec" };
    headers[0].has_compression = true;
    headers[1].has_encryption_key = true;
    headers[2].cell_codec_cls_name = "my.Codec";
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        struct buffer bytes = { 0 };
        add_stock_header(&bytes, headers[i]);
        add_sample(&bytes, STOCK, 1);
        const struct replayed *replayed = replay_bytes(buffer_span(&bytes), true);
        assert_false(replayed->is_done);
        assert_error(&replayed->error, ERROR_DO_NOT_RETRY, names[i]);
        buffer_release(&bytes);
    }
}

TEST(entries_are_read_across_and_beyond_the_window)
{
    for (enum writer writer = DORSAL; writer <= STOCK; writer++) {
        struct image image = make_image(writer, false);
        struct arena arena = { 0 };
        struct wal_entry big = sample_entry(4, &arena);
        struct buffer cells = { 0 };
        for (big.cell_count = 0; buffer_length(&cells) < 2 * MIB; big.cell_count++)
            buffer_append(&cells, big.cells);
        big.cells = buffer_span(&cells);
        add_entry(&image.bytes, writer, &big);
        for (uint64_t number = 5; number <= 10000; number++)
            add_sample(&image.bytes, writer, number);

        const struct replayed *replayed = replay_bytes(buffer_span(&image.bytes), false);
        assert_true(replayed->is_done);
        assert_int_equal(replayed->count, 10000);
        assert_int_equal(replayed->altered_count, 1); /* The big one. */
        buffer_release(&cells);
        buffer_release(&image.bytes);
        arena_release(&arena);
    }
}

static void put_wal(struct file_system *fs, const char *directory, const char *name,
                    uint64_t number)
{
    struct buffer bytes = { 0 };
    wal_encode_header(&bytes);
    if (number > 0)
        add_sample(&bytes, DORSAL, number);
    put_file(fs, directory, name, buffer_span(&bytes));
    buffer_release(&bytes);
}

TEST(earlier_servers_are_replayed_oldest_first_and_meta_apart)
{
    struct file_system *fs = memory_file_system_create();
    expect_entries(replay_in(fs, false), 0, 0);
    put_wal(fs, "/WALs/a,1,1", "a.regiongroup-0.100", 2);
    put_wal(fs, "/WALs/b,1,1-splitting", "b.regiongroup-7.99", 1);
    put_wal(fs, "/WALs/a,1,1", "a.regiongroup-1.101", 3);
    put_wal(fs, "/WALs/a,1,1", "a.meta.100.meta", 4);
    put_wal(fs, "/WALs/next,1,2", "next.regiongroup-0.200", 5);
    put_file(fs, "/WALs/a,1,1", ".a.regiongroup-0.100.crc", SPAN_LITERAL("crc"));

    const struct replayed *replayed = replay_in(fs, false);
    expect_entries(replayed, 3, 0);
    assert_memory_equal(replayed->numbers, ((uint64_t[]){ 1, 2, 3 }), 3 * sizeof(uint64_t));
    expect_entries(replay_in(fs, true), 1, 0);
    assert_int_equal(replayed->numbers[0], 4);
    memory_file_system_destroy(fs);
}

static bool exists(struct file_system *fs, const char *path)
{
    struct error error;
    struct file_status status;
    require(fs->stat(fs, path, &status, &error));
    return status.kind != FILE_ABSENT;
}

TEST(former_logs_move_to_this_server_and_then_to_the_archive)
{
    struct file_system *fs = memory_file_system_create();
    put_wal(fs, "/WALs/idle,1,1", "log.1", 0);
    put_wal(fs, "/WALs/busy,1,1-splitting", "log.2", 1);
    put_wal(fs, "/WALs/busy,1,1-splitting", "log.3.meta", 2);
    put_wal(fs, "/WALs/next,1,2", "log.4", 0);
    struct former_wals former = { .fs = fs, .root = "/", .server_name = "next,1,2" };
    struct error error;
    require(former_wals_find(&former, &error) && former_wals_adopt(&former, &error));
    struct file_system *after = memory_file_system_after_power_loss(fs);
    assert_true(exists(after, "/WALs/next,1,2/log.2"));
    assert_true(exists(after, "/WALs/busy,1,1-splitting/log.3.meta"));
    memory_file_system_destroy(after);

    require(former_wals_archive(&former, false, &error));
    assert_true(exists(fs, "/oldWALs/log.2") && !exists(fs, "/oldWALs/log.3.meta"));
    require(former_wals_archive(&former, true, &error));
    require(former_wals_remove_directories(&former, &error));
    assert_true(exists(fs, "/oldWALs/log.3.meta") && exists(fs, "/WALs/next,1,2/log.4"));
    assert_false(exists(fs, "/WALs/idle,1,1") || exists(fs, "/WALs/busy,1,1-splitting"));
    former_wals_release(&former);
    memory_file_system_destroy(fs);
}

TEST(what_was_replayed_survives_a_later_power_loss)
{
    struct file_system *fs = memory_file_system_create();
    put_wal(fs, DIRECTORY, "log.1", 1);
    expect_entries(replay_in(fs, false), 1, 0);
    struct file_system *after = memory_file_system_after_power_loss(fs);
    expect_entries(replay_in(after, false), 1, 0);
    memory_file_system_destroy(after);
    memory_file_system_destroy(fs);
}

TEST(a_failed_read_is_an_error_and_deletes_nothing)
{
    struct file_system *fs = memory_file_system_create();
    struct buffer bytes = { 0 };
    wal_encode_header(&bytes);
    for (uint64_t number = 1; number <= 5000; number++)
        add_sample(&bytes, DORSAL, number);
    put_file(fs, DIRECTORY, "log.1", buffer_span(&bytes));
    expect_entries(replay_in(fs, false), 5000, 0);

    const unsigned reads = memory_file_system_count(fs, FILE_ACTION_READ);
    for (unsigned successes = 0; successes < reads; successes++) {
        struct replayed replayed;
        memory_file_system_fail(fs, FILE_ACTION_READ, successes);
        sample_replay((struct wal_replay_options){ .file_system = fs, .skips_errors = true }, false,
                      &replayed);
        assert_false(replayed.is_done);
        assert_error(&replayed.error, ERROR_IO, "log.1: injected failure");
        assert_true(exists(fs, PATH));
    }
    buffer_release(&bytes);
    memory_file_system_destroy(fs);
}

/* Reads to the end, and returns the number of the last entry. */
static uint64_t read_tail(struct file_system *fs, const struct image *image, uint64_t last)
{
    struct error error;
    bool is_missing;
    struct wal_tail *tail = wal_tail_open(
        &(struct wal_tail_options){ fs, "", "log", last == 0 ? 0 : image->ends[last], false },
        &is_missing, &error);
    require(tail != NULL);
    struct wal_entry entry;
    enum wal_tail_step step;
    while ((step = wal_tail_next(tail, WAL_TAIL_WHOLE_FILE, &entry, &error)) == WAL_TAIL_ENTRY) {
        assert_int_equal(entry.sequence_id, ++last);
        assert_int_equal(wal_tail_offset(tail), image->ends[last]);
    }
    assert_int_equal(step, WAL_TAIL_END);
    wal_tail_close(tail);
    return last;
}

TEST(a_tail_gives_the_whole_entries_after_any_saved_offset_wherever_the_file_is)
{
    static const char *const places[] = { "/WALs/a,1,1/log", "/WALs/b,1,1-splitting/log",
                                          "/oldWALs/log", "/oldWALs/c,1,1/log" };
    struct error error;
    struct file_system *fs = memory_file_system_create();
    require(file_system_make_path(fs, "/WALs/a,1,1", &error) &&
            file_system_make_path(fs, "/WALs/b,1,1-splitting", &error) &&
            file_system_make_path(fs, "/oldWALs/c,1,1", &error));
    struct captured_log log;
    captured_log_begin(&log);
    for (enum writer writer = DORSAL; writer <= STOCK; writer++) {
        struct image image = make_image(writer, true);
        for (size_t length = 0; length <= buffer_length(&image.bytes); length++) {
            const char *path = places[length % COUNT_OF(places)];
            require(file_system_replace(fs, path, span_of(image.bytes.block, length), &error));
            /* The last entry ends in zeros, and so does a trailer that is cut early. */
            const bool is_doubtful = writer == STOCK && length > image.ends[ENTRY_COUNT] &&
                                     length <= image.ends[ENTRY_COUNT] + 4;
            const uint64_t whole_count = entries_before(&image, length) - is_doubtful;
            for (uint64_t shipped = 0; shipped <= ENTRY_COUNT; shipped++)
                assert_int_equal(read_tail(fs, &image, shipped), MAX(shipped, whole_count));
            require(fs->remove(fs, path, &error));
        }
        buffer_release(&image.bytes);
    }
    captured_log_end(&log);
    memory_file_system_destroy(fs);
}

TEST(a_tail_tells_a_missing_file_from_a_damaged_one)
{
    struct error error;
    struct file_system *fs = memory_file_system_create();
    const struct wal_tail_options options = { .file_system = fs, .root = "", .name = "log" };
    bool is_missing = false;
    assert_null(wal_tail_open(&options, &is_missing, &error));
    assert_true(is_missing);

    struct image image = make_image(DORSAL, true);
    image.bytes.block[image.ends[1] - 1] ^= 1;
    require(file_system_make_path(fs, "/oldWALs", &error) &&
            file_system_replace(fs, "/oldWALs/log", buffer_span(&image.bytes), &error));
    struct wal_tail *tail = wal_tail_open(&options, &is_missing, &error);
    require(tail != NULL);
    struct wal_entry entry;
    assert_int_equal(wal_tail_next(tail, WAL_TAIL_WHOLE_FILE, &entry, &error), WAL_TAIL_FAILED);
    assert_error(&error, ERROR_IO, "/oldWALs/log is damaged");
    wal_tail_close(tail);
    buffer_release(&image.bytes);
    memory_file_system_destroy(fs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_tail_gives_the_whole_entries_after_any_saved_offset_wherever_the_file_is),
        cmocka_unit_test(a_tail_tells_a_missing_file_from_a_damaged_one),
        cmocka_unit_test(a_file_cut_at_any_byte_keeps_its_whole_entries),
        cmocka_unit_test(zeros_from_any_byte_to_the_end_are_dropped),
        cmocka_unit_test(any_changed_byte_stops_the_replay_or_costs_only_its_entry),
        cmocka_unit_test(zeros_that_data_follows_are_damage),
        cmocka_unit_test(an_overwritten_start_is_damage_even_if_it_looks_like_a_cut_header),
        cmocka_unit_test(sealed_and_unsealed_entries_do_not_mix),
        cmocka_unit_test(a_damaged_cell_length_of_stock_is_not_taken_for_a_cut),
        cmocka_unit_test(stocks_markers_are_left_out),
        cmocka_unit_test(compressed_and_encrypted_files_are_refused_by_name),
        cmocka_unit_test(entries_are_read_across_and_beyond_the_window),
        cmocka_unit_test(earlier_servers_are_replayed_oldest_first_and_meta_apart),
        cmocka_unit_test(former_logs_move_to_this_server_and_then_to_the_archive),
        cmocka_unit_test(what_was_replayed_survives_a_later_power_loss),
        cmocka_unit_test(a_failed_read_is_an_error_and_deletes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
