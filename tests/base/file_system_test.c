#include "base/file_system.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "tests/support/memory_file_system.h"
#include "tests/support/unit.h"

static struct arena arena;
static struct error error;
static const char *scratch;

static const char *at(const char *name)
{
    return arena_format(&arena, "%s/%s", scratch, name);
}

static enum file_kind kind_of(struct file_system *fs, const char *path)
{
    struct file_status status;
    require(fs->stat(fs, path, &status, &error));
    return status.kind;
}

static struct span content_of(struct file_system *fs, const char *path)
{
    struct span content;
    require(file_system_read_whole(fs, path, 100, &arena, &content, &error));
    return content;
}

static void check_files(struct file_system *fs)
{
    struct file *file = fs->create(fs, at("a"), &error);
    require(file != NULL && file_append(file, SPAN_LITERAL("one"), &error) &&
            file_append(file, SPAN_LITERAL("two"), &error) && file_sync(file, &error));
    file_close(file);
    assert_null(fs->create(fs, at("a"), &error));
    require(fs->rename(fs, at("a"), at("b"), &error));
    assert_int_equal(kind_of(fs, at("a")), FILE_ABSENT);
    assert_span_equal(content_of(fs, at("b")), SPAN_LITERAL("onetwo"));

    uint8_t bytes[3];
    file = fs->open(fs, at("b"), &error);
    require(file != NULL && file_read(file, 2, bytes, sizeof bytes, &error));
    assert_memory_equal(bytes, "etw", sizeof bytes);
    assert_false(file_read(file, 4, bytes, sizeof bytes, &error));
    assert_error(&error, ERROR_IO, "/b: it ends too soon");
    file_close(file);

    struct span content;
    assert_false(file_system_read_whole(fs, at("b"), 5, &arena, &content, &error));
    assert_error(&error, ERROR_IO, "longer than 5 bytes");
}

static void check_directories(struct file_system *fs)
{
    struct file_names names;
    require(file_system_make_path(fs, at("d/e//f/"), &error));
    require(fs->make_directory(fs, at("d"), &error));
    require(file_system_replace(fs, at("d/e/f/g"), SPAN_LITERAL("old"), &error));
    require(file_system_replace(fs, at("d/e/f/g"), SPAN_LITERAL(""), &error));
    assert_span_equal(content_of(fs, at("d/e/f/g")), SPAN_LITERAL(""));
    require(fs->list(fs, at("d/e/f"), &arena, &names, &error) && names.count == 1);
    assert_string_equal(names.names[0], "g");

    assert_false(fs->make_directory(fs, at("d/e/f/g"), &error));
    assert_false(fs->remove(fs, at("d"), &error));
    require(file_system_delete_tree(fs, at("d"), &error));
    assert_int_equal(kind_of(fs, at("d")), FILE_ABSENT);
    assert_true(file_system_delete_tree(fs, at("d"), &error));
}

static void check_lock(struct file_system *fs)
{
    for (int round = 0; round < 4; round++) {
        const enum lock_kind first = round & 1 ? LOCK_SHARED : LOCK_ALONE;
        const enum lock_kind second = round & 2 ? LOCK_SHARED : LOCK_ALONE;
        struct file *lock = fs->lock_directory(fs, scratch, first, &error);
        require(lock != NULL);
        struct file *other = fs->lock_directory(fs, scratch, second, &error);
        assert_int_equal(other != NULL, first == LOCK_SHARED && second == LOCK_SHARED);
        if (other != NULL)
            file_close(other);
        else
            assert_error(&error, ERROR_IO, "is locked");
        file_close(lock);
    }
}

static void check_detour(struct file_system *fs)
{
    require(fs->make_directory(fs, at("gate"), &error));
    require(fs->make_directory(fs, at("gate/../beyond"), &error));
    require(fs->remove(fs, at("gate"), &error));
    assert_false(fs->remove(fs, at("gate/../beyond"), &error));
    assert_true(fs->remove(fs, at("beyond"), &error));
}

TEST(both_file_systems_keep_the_contract)
{
    struct file_system *both[] = { posix_file_system(), memory_file_system_create() };
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        require(file_system_make_path(both[i], scratch, &error));
        check_files(both[i]);
        check_directories(both[i]);
        check_lock(both[i]);
        check_detour(both[i]);
    }
    memory_file_system_destroy(both[1]);
}

TEST(errors_name_the_path_and_the_cause)
{
    struct file_system *fs = posix_file_system();
    assert_null(fs->create(fs, at("no/such"), &error));
    assert_error(&error, ERROR_IO, at("no/such: No such file or directory"));
    require(file_system_replace(fs, at("plain"), SPAN_LITERAL(""), &error));
    assert_false(file_system_make_path(fs, at("plain/below"), &error));
    assert_error(&error, ERROR_IO, at("plain: Not a directory"));
}

TEST(deleting_a_tree_does_not_follow_links_out_of_it)
{
    struct file_system *fs = posix_file_system();
    require(file_system_make_path(fs, at("kept/child"), &error));
    require(file_system_make_path(fs, at("doomed"), &error));
    require(symlink(at("kept"), at("doomed/link")) == 0);
    require(symlink(at("nowhere"), at("doomed/dangling")) == 0);
    require(file_system_delete_tree(fs, at("doomed"), &error));
    assert_int_equal(kind_of(fs, at("kept/child")), FILE_DIRECTORY);
}

TEST(a_power_loss_keeps_only_what_was_synced)
{
    struct file_system *fs = memory_file_system_create();
    struct file *named = fs->create(fs, "/named", &error);
    require(named != NULL && fs->sync_directory(fs, "/", &error));
    require(file_append(named, SPAN_LITERAL("kept"), &error) && file_sync(named, &error) &&
            file_append(named, SPAN_LITERAL("lost"), &error));
    struct file *unnamed = fs->create(fs, "/unnamed", &error);
    require(unnamed != NULL && file_sync(unnamed, &error));

    struct file_system *after = memory_file_system_after_power_loss(fs);
    assert_span_equal(content_of(after, "/named"), SPAN_LITERAL("kept"));
    assert_int_equal(kind_of(after, "/unnamed"), FILE_ABSENT);
    file_close(named);
    file_close(unnamed);
    memory_file_system_destroy(after);
    memory_file_system_destroy(fs);
}

TEST(a_replacement_that_fails_at_any_step_leaves_the_old_file_and_can_be_repeated)
{
    bool is_replaced = false;
    for (unsigned successes = 0; !is_replaced; successes++) {
        struct file_system *fs = memory_file_system_create();
        require(file_system_make_path(fs, "/a/b", &error));
        require(file_system_replace(fs, "/a/b/c", SPAN_LITERAL("old"), &error));
        memory_file_system_fail(fs, FILE_ACTION_ANY, successes);
        is_replaced = file_system_replace(fs, "/a/b/c", SPAN_LITERAL("new"), &error);
        assert_true(successes > 0 || !is_replaced);

        struct file_system *after = memory_file_system_after_power_loss(fs);
        assert_span_equal(content_of(after, "/a/b/c"), span_of_text(is_replaced ? "new" : "old"));
        memory_file_system_fail(fs, 0, 0);
        assert_true(file_system_replace(fs, "/a/b/c", SPAN_LITERAL("again"), &error));
        memory_file_system_destroy(after);
        memory_file_system_destroy(fs);
    }
}

TEST(a_deleted_tree_stays_deleted_after_a_power_loss)
{
    struct file_system *fs = memory_file_system_create();
    require(file_system_make_path(fs, "/a/b/c", &error));
    require(file_system_delete_tree(fs, "/a/b", &error));
    struct file_system *after = memory_file_system_after_power_loss(fs);
    assert_int_equal(kind_of(after, "/a"), FILE_DIRECTORY);
    assert_int_equal(kind_of(after, "/a/b"), FILE_ABSENT);
    memory_file_system_destroy(after);
    memory_file_system_destroy(fs);
}

static bool is_cached(const char *path, size_t offset)
{
    const int fd = open(path, O_RDONLY);
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, (off_t)offset);
    unsigned char state = 0;
    require(page != MAP_FAILED && mincore(page, 1, &state) == 0);
    munmap(page, 1);
    close(fd);
    return state & 1;
}

TEST(uncaching_drops_only_what_was_synced_and_loses_nothing)
{
    struct file_system *fs = posix_file_system();
    const size_t half_bytes = 5 * MIB;
    uint8_t *bytes = arena_alloc(&arena, 2 * half_bytes);
    for (size_t i = 0; i < 2 * half_bytes; i++)
        bytes[i] = (uint8_t)(i % 251);
    struct file *file = fs->create(fs, at("log"), &error);
    require(file != NULL && file_append(file, span_of(bytes, half_bytes), &error) &&
            file_sync(file, &error) &&
            file_append(file, span_of(bytes + half_bytes, half_bytes), &error));
    file_uncache(file);
    file_close(file);

    struct statfs volume;
    require(statfs(scratch, &volume) == 0);
    assert_int_equal(is_cached(at("log"), 0), volume.f_type == TMPFS_MAGIC);
    assert_true(is_cached(at("log"), half_bytes));
    struct span content;
    require(file_system_read_whole(fs, at("log"), 2 * half_bytes, &arena, &content, &error));
    assert_span_equal(content, span_of(bytes, 2 * half_bytes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_file_systems_keep_the_contract),
        cmocka_unit_test(errors_name_the_path_and_the_cause),
        cmocka_unit_test(deleting_a_tree_does_not_follow_links_out_of_it),
        cmocka_unit_test(a_power_loss_keeps_only_what_was_synced),
        cmocka_unit_test(
            a_replacement_that_fails_at_any_step_leaves_the_old_file_and_can_be_repeated),
        cmocka_unit_test(a_deleted_tree_stays_deleted_after_a_power_loss),
        cmocka_unit_test(uncaching_drops_only_what_was_synced_and_loses_nothing),
    };
    scratch = mkdtemp(arena_format(&arena, P_tmpdir "/dorsal-XXXXXX"));
    require(scratch != NULL);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    require(file_system_delete_tree(posix_file_system(), scratch, &error));
    arena_release(&arena);
    return failures;
}
