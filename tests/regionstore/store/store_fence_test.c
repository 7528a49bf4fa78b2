/* A member that the master declares dead. It ends its process, so each case runs in a child. */
#include <sys/wait.h>

#include "regionstore/condition.h"
#include "regionstore/files/archiving.h"
#include "tests/regionstore/store/fixture.h"
#include "tests/support/captured_log.h"

enum {
    EXIT_NEVER_FENCED = 10,
    EXIT_ANSWERED,
};

#define ROWS 3

static struct error error;
static struct file_system unhooked;
static bool holds_every_check;
static atomic_bool has_noticed;

/* Holds for good the watching thread, or any, that is about to learn of the fence. */
static bool stat_or_hold(struct file_system *fs, const char *path, struct file_status *status,
                         struct error *failure)
{
    const bool is_known = unhooked.stat(fs, path, status, failure);
    const char *last = strrchr(path, '/') + 1;
    char thread[16];
    pthread_getname_np(pthread_self(), thread, sizeof thread);
    if (status->kind != FILE_ABSENT || strcmp(last, test.server_name) != 0 ||
        !(holds_every_check || strcmp(thread, "fence") == 0))
        return is_known;
    has_noticed = has_noticed || strcmp(thread, "fence") != 0;
    /* An heir, as another process, would not wait for this. It unlocks only for its owner. */
    pthread_mutex_unlock(&archive_lock);
    for (;;)
        pause();
}

static struct region *join(bool is_hooked)
{
    archive_lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    test_store_init(&test);
    test.is_member = true;
    test.settings.compaction_files_min = 10;
    unhooked = *test.fs;
    struct region *region = start();
    if (is_hooked)
        test.fs->stat = stat_or_hold;
    return region;
}

static int exit_status_of(void (*run)(unsigned), unsigned argument, struct captured_log *log)
{
    captured_log_begin(log);
    const pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        alarm(EVENTUALLY_SECONDS);
        run(argument);
        _exit(EXIT_SUCCESS);
    }
    int status;
    waitpid(child, &status, 0);
    captured_log_end(log);
    if (!WIFEXITED(status))
        fail_msg("case %u crashed: %s", argument, log->text);
    return WEXITSTATUS(status);
}

static void assert_ends_fenced(void (*run)(unsigned), unsigned argument)
{
    struct captured_log log;
    assert_int_equal(exit_status_of(run, argument, &log), EXIT_FAILURE);
    assert_contains(log.text, "stopping because this server is fenced");
}

static void put_after_fence(unsigned durability)
{
    struct region *region = join(true);
    test_store_fence(&test, test.fs);
    try_put(region, "row", SPAN_LITERAL("value"), (enum durability)durability, &error);
}

static void answer(struct region_write *write)
{
    (void)write;
    _exit(EXIT_ANSWERED);
}

static void start_write(void *write)
{
    region_write(test.regions[0], write, 1);
}

static void check_condition_after_fence(unsigned unused)
{
    (void)unused;
    struct region *region = join(true);
    struct condition condition = { .row = SPAN_LITERAL("row"),
                                   .family = SPAN_LITERAL("a"),
                                   .names_column = true,
                                   .op = PB__COMPARE_TYPE__EQUAL,
                                   .operand = SPAN_LITERAL("other"),
                                   .times.max = TIMESTAMP_LATEST };
    struct region_write write = { .arena = &test.arena,
                                  .finished = answer,
                                  .is_atomic = true,
                                  .conditions = &condition,
                                  .condition_count = 1 };
    test_store_fence(&test, test.fs);
    executor_call(region->owner, start_write, &write);
    pause();
}

static void read_after_pause(unsigned unused)
{
    (void)unused;
    const struct region *region = join(true);
    test_store_fence(&test, test.fs);
    usleep(600 * 1000);
    region_check_serving(region, &error);
}

static void idle_after_fence(unsigned unused)
{
    (void)unused;
    join(false);
    test_store_fence(&test, test.fs);
    pause();
}

TEST(a_fenced_member_exits_without_answering)
{
    for (unsigned durability = DURABILITY_SKIP_WAL; durability <= DURABILITY_FSYNC_WAL;
         durability++)
        assert_ends_fenced(put_after_fence, durability);
    assert_ends_fenced(check_condition_after_fence, 0);
    assert_ends_fenced(read_after_pause, 0);
    assert_ends_fenced(idle_after_fence, 0);
}

/* A region's life, with the fence coming down just before one of its file operations. */
static struct {
    unsigned steps_left;
    bool is_fenced;
    _Atomic(struct file_system *) disk_at_fence;
    const char *wal_directory;
    _Atomic unsigned acknowledged;
    atomic_bool is_over;
} life;

static bool fence_at_step(void *context, enum file_action action)
{
    (void)context;
    const unsigned changes =
        FILE_ACTION_CREATE | FILE_ACTION_APPEND | FILE_ACTION_RENAME | FILE_ACTION_REMOVE;
    if (life.is_fenced || !(action & changes) || life.steps_left-- > 0)
        return false;
    life.is_fenced = true;
    life.wal_directory = test_store_fence(&test, test.fs);
    life.disk_at_fence = memory_file_system_after_kill(test.fs);
    return false;
}

static void *live(void *argument)
{
    struct region *region = argument;
    for (unsigned row = 0; row < ROWS; row++) {
        put_rows(region, row, 1);
        life.acknowledged++;
        if (row == 0)
            require(store_roll_wals(test.store, &error));
        if (row < 2)
            flush(region);
    }
    store_request_compaction(test.store, region, EVERY_FAMILY, true);
    assert_eventually(store_compaction_state(test.store, region) == COMPACTION_NONE);

    const struct cell cell = { .row = SPAN_LITERAL("000000"),
                               .family = SPAN_LITERAL("a"),
                               .type = CELL_PUT };
    struct staged_file staged;
    memory_file_system_observe(test.fs, (struct file_observer){ 0 });
    if (life.disk_at_fence == NULL)
        require(test_store_stage(&test, region, &cell, &staged, &error));
    memory_file_system_observe(test.fs, (struct file_observer){ fence_at_step, NULL });
    if (life.disk_at_fence == NULL)
        require(store_add_files(test.store, region, &staged, 1, &error));
    require(store_close_region(test.store, region, &error));
    life.is_over = true;
    return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree is a few levels deep. */
static void assert_same_names(struct file_system *before, const char *path, struct arena *arena)
{
    struct error failure;
    struct file_names then;
    struct file_names now;
    if (!before->list(before, path, arena, &then, &failure))
        return;
    require(test.fs->list(test.fs, path, arena, &now, &failure));
    assert_int_equal(now.count, then.count);
    for (size_t i = 0; i < then.count; i++) {
        assert_string_equal(now.names[i], then.names[i]);
        assert_same_names(before, arena_format(arena, "%s/%s", path, then.names[i]), arena);
    }
}

static void pause_at_step(unsigned step)
{
    pthread_t thread;
    holds_every_check = true;
    struct region *region = join(true);
    life.steps_left = step;
    memory_file_system_observe(test.fs, (struct file_observer){ fence_at_step, NULL });
    pthread_create(&thread, NULL, live, region);
    assert_eventually(has_noticed || life.is_over);
    struct file_system *disk = life.disk_at_fence;
    if (disk == NULL)
        _exit(EXIT_NEVER_FENCED);

    struct test_store heir;
    test_store_init(&heir);
    assert_same_names(disk, TEST_ROOT, &heir.arena);
    struct error failure;
    require(test_store_split((struct wal_split_options){ .file_system = disk }, life.wal_directory,
                             &failure));
    test_store_move_to(&heir, disk);
    heir.is_member = true;
    test_store_start(&heir);
    assert_in_range(count_cells(heir.regions[0]), life.acknowledged, ROWS);
}

TEST(a_member_that_resumes_at_any_step_changes_no_name_and_loses_no_acknowledged_write)
{
    struct captured_log log;
    unsigned step = 0;
    for (int status; (status = exit_status_of(pause_at_step, step, &log)) != EXIT_NEVER_FENCED;
         step++)
        if (status != EXIT_SUCCESS)
            fail_msg("at step %u: %s", step, log.text);
    assert_true(step > 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fenced_member_exits_without_answering),
        cmocka_unit_test(
            a_member_that_resumes_at_any_step_changes_no_name_and_loses_no_acknowledged_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
