#include "regionstore/wal/wal.h"

#include <stdatomic.h>
#include <sys/wait.h>

#include "base/worker.h"
#include "regionstore/wal/wal_file.h"
#include "regionstore/wal/wal_format.h"
#include "tests/regionstore/wal/sample_wal.h"
#include "tests/support/eventually.h"
#include "tests/support/memory_file_system.h"

#define WRITES_MAX 30000

struct write {
    struct task task;
    struct bench *bench;
    uint64_t number;
    enum durability durability;
};

/* A group whose owner is a worker. */
struct bench {
    struct file_system *fs;
    struct worker *owner;
    struct wal *wal;
    struct write writes[WRITES_MAX];
    uint64_t write_count;
    _Atomic uint64_t acknowledged;
    atomic_bool was_out_of_order;
    bool is_backlogged;
};

static struct wal_options options_for(const struct bench *bench)
{
    return (struct wal_options){
        .file_system = bench->fs,
        .root = "/",
        .server_name = "host,1,1",
        .owner = worker_executor(bench->owner),
    };
}

static struct bench *make_bench(void)
{
    /* Shared, so that a test can see how far a child process came before it died. */
    struct bench *bench =
        mmap(NULL, sizeof *bench, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(bench != MAP_FAILED);
    return bench;
}

static struct bench *start(struct bench *bench, bool always_syncs, unsigned held_actions)
{
    struct error error;
    bench->fs = memory_file_system_create();
    memory_file_system_hold(bench->fs, held_actions);
    bench->owner = worker_start(&(struct worker_options){ .name = "owner" });
    struct wal_options options = options_for(bench);
    options.always_syncs = always_syncs;
    bench->wal = wal_open(&options, &error);
    require(bench->wal != NULL);
    return bench;
}

static void close_wal(struct bench *bench)
{
    memory_file_system_hold(bench->fs, 0);
    if (bench->wal != NULL)
        wal_close(bench->wal);
    bench->wal = NULL;
}

static void finish(struct bench *bench)
{
    close_wal(bench);
    assert_false(bench->was_out_of_order);
    worker_stop(bench->owner);
    memory_file_system_destroy(bench->fs);
    munmap(bench, sizeof *bench);
}

static void acknowledge(struct task *task)
{
    struct write *write = CONTAINER_OF(task, struct write, task);
    if (atomic_exchange(&write->bench->acknowledged, write->number) >= write->number)
        write->bench->was_out_of_order = true;
}

static void append(struct task *task)
{
    struct write *write = CONTAINER_OF(task, struct write, task);
    struct wal *wal = write->bench->wal;
    struct arena arena = { 0 };
    const struct wal_entry entry = sample_entry(write->number, &arena);
    span_put(wal_append(wal, &entry), entry.cells);
    arena_release(&arena);
    if (write->durability != DURABILITY_ASYNC_WAL)
        wal_await(wal, write->durability, task, acknowledge);
}

static void post_write(struct bench *bench, enum durability durability)
{
    struct write *write = &bench->writes[bench->write_count++];
    *write =
        (struct write){ .bench = bench, .number = bench->write_count, .durability = durability };
    executor_post(worker_executor(bench->owner), &write->task, append);
}

static void note_backlog(void *argument)
{
    struct bench *bench = argument;
    bench->is_backlogged = wal_is_backlogged(bench->wal);
}

/* Also waits until the owner has taken every write that was posted. */
static bool is_backlogged(struct bench *bench)
{
    executor_call(worker_executor(bench->owner), note_backlog, bench);
    return bench->is_backlogged;
}

static size_t entries_in(struct file_system *fs)
{
    struct replayed replayed;
    sample_replay((struct wal_replay_options){ .file_system = fs }, false, &replayed);
    assert_true(replayed.is_done);
    assert_int_equal(replayed.altered_count, 0);
    return replayed.count;
}

static size_t entries_after_power_loss(struct bench *bench)
{
    struct file_system *after = memory_file_system_after_power_loss(bench->fs);
    const size_t count = entries_in(after);
    memory_file_system_destroy(after);
    return count;
}

static unsigned count_of(struct bench *bench, enum file_action action)
{
    return memory_file_system_count(bench->fs, action);
}

TEST(writes_of_mixed_durability_are_acknowledged_in_order)
{
    struct bench *bench = start(make_bench(), false, 0);
    for (int i = 1; i <= WRITES_MAX; i++) {
        const enum durability usual = i % 2 == 0 ? DURABILITY_SYNC_WAL : DURABILITY_ASYNC_WAL;
        post_write(bench, i % 100 == 0 ? DURABILITY_FSYNC_WAL : usual);
    }
    assert_eventually(bench->acknowledged == WRITES_MAX);
    assert_int_equal(entries_after_power_loss(bench), WRITES_MAX);
    finish(bench);
}

TEST(what_gathers_during_a_write_goes_out_in_one_more)
{
    struct bench *bench = start(make_bench(), false, 0);
    const unsigned appends = count_of(bench, FILE_ACTION_APPEND);
    memory_file_system_hold(bench->fs, FILE_ACTION_APPEND);
    post_write(bench, DURABILITY_SYNC_WAL);
    assert_eventually(count_of(bench, FILE_ACTION_APPEND) == appends + 1);
    while (bench->write_count < 100)
        post_write(bench, DURABILITY_SYNC_WAL);
    assert_false(is_backlogged(bench));
    while (bench->write_count < WRITES_MAX)
        post_write(bench, DURABILITY_SYNC_WAL);
    assert_true(is_backlogged(bench));
    assert_int_equal(bench->acknowledged, 0);

    memory_file_system_hold(bench->fs, 0);
    assert_eventually(bench->acknowledged == WRITES_MAX);
    assert_int_equal(count_of(bench, FILE_ACTION_APPEND), appends + 2);
    assert_false(is_backlogged(bench));
    finish(bench);
}

TEST(a_sync_follows_unasked_and_holds_up_no_write)
{
    struct bench *bench = start(make_bench(), false, FILE_ACTION_SYNC);
    post_write(bench, DURABILITY_SYNC_WAL);
    assert_eventually(count_of(bench, FILE_ACTION_SYNC) == 1);
    post_write(bench, DURABILITY_SYNC_WAL);
    assert_eventually(bench->acknowledged == 2);
    assert_int_equal(entries_after_power_loss(bench), 0);

    memory_file_system_hold(bench->fs, 0);
    assert_eventually(entries_after_power_loss(bench) == 2);
    finish(bench);
}

TEST(a_file_leaves_the_kernels_cache_as_it_is_synced_and_when_it_is_closed)
{
    struct bench *bench = start(make_bench(), false, 0);
    post_write(bench, DURABILITY_SYNC_WAL);
    assert_eventually(memory_file_system_uncache_count(bench->fs) == 1);
    close_wal(bench);
    assert_int_equal(memory_file_system_uncache_count(bench->fs), 2);
    finish(bench);
}

TEST(a_file_that_replication_reads_stays_cached)
{
    struct error error;
    struct file_system *fs = memory_file_system_create();
    struct wal_file *file = wal_file_create(fs, "/log", &error);
    require(file != NULL);
    file->was_announced = true;
    wal_file_uncache(file);
    free(wal_file_close(file));
    assert_int_equal(memory_file_system_uncache_count(fs), 0);
    memory_file_system_destroy(fs);
}

TEST(an_fsync_waits_for_the_files_name_and_data)
{
    for (int always_syncs = 0; always_syncs <= 1; always_syncs++) {
        struct bench *bench = start(make_bench(), always_syncs, FILE_ACTION_SYNC_DIRECTORY);
        post_write(bench, always_syncs ? DURABILITY_SYNC_WAL : DURABILITY_FSYNC_WAL);
        assert_eventually(count_of(bench, FILE_ACTION_APPEND) == 2);
        usleep(20000); /* Time for a wrong acknowledgement to arrive. */
        assert_int_equal(bench->acknowledged, 0);

        memory_file_system_hold(bench->fs, 0);
        assert_eventually(bench->acknowledged == 1);
        assert_int_equal(entries_after_power_loss(bench), 1);
        finish(bench);
    }
}

TEST(a_batch_that_a_full_disk_cuts_is_logged_exactly_once)
{
    struct bench *bench = start(make_bench(), false, 0);
    memory_file_system_set_capacity(bench->fs, 4 * KIB);
    memory_file_system_hold(bench->fs, FILE_ACTION_APPEND);
    post_write(bench, DURABILITY_SYNC_WAL);
    assert_eventually(count_of(bench, FILE_ACTION_APPEND) == 2);
    while (bench->write_count < 500)
        post_write(bench, DURABILITY_FSYNC_WAL);
    is_backlogged(bench);
    memory_file_system_hold(bench->fs, 0);
    assert_eventually(wal_is_stalled(bench->wal));

    memory_file_system_set_capacity(bench->fs, 8 * KIB);
    assert_eventually(wal_file_number(bench->wal) > 0);
    assert_in_range(bench->acknowledged, 0, 1);
    memory_file_system_set_capacity(bench->fs, GIB);
    assert_eventually(bench->acknowledged == 500);
    assert_int_equal(entries_after_power_loss(bench), 500);
    finish(bench);
}

static struct file_names list_files(struct bench *bench, struct arena *arena)
{
    struct error error;
    struct file_names files;
    require(bench->fs->list(bench->fs, "/WALs/host,1,1", arena, &files, &error));
    return files;
}

TEST(closing_writes_what_is_left_and_the_trailer_and_syncs)
{
    struct bench *bench = start(make_bench(), false, 0);
    post_write(bench, DURABILITY_SYNC_WAL);
    while (bench->write_count < 1000)
        post_write(bench, DURABILITY_ASYNC_WAL);
    is_backlogged(bench);
    close_wal(bench);
    assert_int_equal(bench->acknowledged, 1);
    assert_int_equal(entries_after_power_loss(bench), 1000);

    struct arena arena = { 0 };
    struct error error;
    struct span content;
    const char *path =
        arena_format(&arena, "/WALs/host,1,1/%s", list_files(bench, &arena).names[0]);
    require(file_system_read_whole(bench->fs, path, MIB, &arena, &content, &error));
    assert_span_equal(span_after(content, content.len - WAL_TRAILER.len), WAL_TRAILER);
    arena_release(&arena);
    finish(bench);
}

TEST(an_unused_group_syncs_no_data_and_leaves_no_file)
{
    struct bench *bench = start(make_bench(), false, 0);
    struct arena arena = { 0 };
    assert_int_equal(list_files(bench, &arena).count, 1);
    close_wal(bench);
    assert_int_equal(list_files(bench, &arena).count, 0);
    assert_int_equal(count_of(bench, FILE_ACTION_SYNC), 0);
    arena_release(&arena);
    finish(bench);
}

TEST(a_failure_to_open_is_reported)
{
    struct bench *bench = start(make_bench(), false, 0);
    close_wal(bench);
    const struct wal_options options = options_for(bench);
    for (unsigned successes = 0; successes < 4; successes++) {
        struct error error;
        memory_file_system_fail(bench->fs, FILE_ACTION_CREATE | FILE_ACTION_APPEND, successes);
        assert_null(wal_open(&options, &error));
        assert_error(&error, ERROR_IO, "injected failure");
    }
    finish(bench);
}

/* In a child process, acknowledges one write and then makes another, with an action failing. */
static uint64_t acknowledged_before_death(enum file_action action, enum durability durability)
{
    struct bench *bench = make_bench();
    struct captured_log log;
    captured_log_begin(&log);
    const pid_t child = fork();
    if (child == 0) {
        start(bench, false, 0);
        post_write(bench, DURABILITY_FSYNC_WAL);
        while (bench->acknowledged == 0)
            usleep(1000);
        memory_file_system_fail(bench->fs, action, 0);
        post_write(bench, durability);
        sleep(EVENTUALLY_SECONDS);
        _exit(EXIT_SUCCESS);
    }
    int status;
    waitpid(child, &status, 0);
    captured_log_end(&log);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
    assert_contains(log.text, "stopping because the WAL failed: //WALs/host,1,1/host%2C1%2C1");
    const uint64_t acknowledged = bench->acknowledged;
    munmap(bench, sizeof *bench);
    return acknowledged;
}

TEST(a_failed_write_or_sync_ends_the_process_unacknowledged)
{
    assert_int_equal(acknowledged_before_death(FILE_ACTION_APPEND, DURABILITY_SYNC_WAL), 1);
    assert_int_equal(acknowledged_before_death(FILE_ACTION_SYNC, DURABILITY_FSYNC_WAL), 1);
}

TEST(a_failed_sync_in_the_background_ends_the_process)
{
    assert_in_range(acknowledged_before_death(FILE_ACTION_SYNC, DURABILITY_SYNC_WAL), 1, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_of_mixed_durability_are_acknowledged_in_order),
        cmocka_unit_test(what_gathers_during_a_write_goes_out_in_one_more),
        cmocka_unit_test(a_sync_follows_unasked_and_holds_up_no_write),
        cmocka_unit_test(a_file_leaves_the_kernels_cache_as_it_is_synced_and_when_it_is_closed),
        cmocka_unit_test(a_file_that_replication_reads_stays_cached),
        cmocka_unit_test(an_fsync_waits_for_the_files_name_and_data),
        cmocka_unit_test(a_batch_that_a_full_disk_cuts_is_logged_exactly_once),
        cmocka_unit_test(closing_writes_what_is_left_and_the_trailer_and_syncs),
        cmocka_unit_test(an_unused_group_syncs_no_data_and_leaves_no_file),
        cmocka_unit_test(a_failure_to_open_is_reported),
        cmocka_unit_test(a_failed_write_or_sync_ends_the_process_unacknowledged),
        cmocka_unit_test(a_failed_sync_in_the_background_ends_the_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
