#include "control/machine.h"

#include "base/file_system.h"
#include "tests/support/unit.h"

/* files has a path and then its content, for each file, and ends with NULL. */
static uint64_t limit_with(const char *const *files)
{
    char root[] = "/tmp/dorsal-cgroup-XXXXXX";
    require(mkdtemp(root) != NULL);
    struct file_system *fs = posix_file_system();
    struct arena arena = { 0 };
    struct error error;
    for (; files[0] != NULL; files += 2) {
        const char *path = arena_format(&arena, "%s%s", root, files[0]);
        const int directory_bytes = (int)(strrchr(path, '/') - path);
        require(
            file_system_make_path(fs, arena_format(&arena, "%.*s", directory_bytes, path), &error));
        require(file_system_replace(fs, path, span_of_text(files[1]), &error));
    }
    const uint64_t limit = machine_cgroup_memory_limit(root);
    require(file_system_delete_tree(fs, root, &error));
    arena_release(&arena);
    return limit;
}

#define LIMIT_WITH(...) limit_with((const char *const[]){ __VA_ARGS__, NULL })

TEST(tightest_ancestor_sets_the_limit)
{
    assert_int_equal(LIMIT_WITH("/proc/self/cgroup", "0::/a/b/c\n",
                                "/sys/fs/cgroup/a/b/c/memory.max", "max\n",
                                "/sys/fs/cgroup/a/b/memory.max", "9000\n",
                                "/sys/fs/cgroup/a/memory.max", "7000\n"),
                     7000);
}

TEST(container_sees_its_limit_at_the_mount_point)
{
    assert_int_equal(
        LIMIT_WITH("/proc/self/cgroup", "0::/\n", "/sys/fs/cgroup/memory.max", "5000\n"), 5000);
    assert_int_equal(LIMIT_WITH("/proc/self/cgroup", "5:cpu,cpuacct:/x\n4:memory:/docker/1\n",
                                "/sys/fs/cgroup/memory/memory.limit_in_bytes", "6000\n"),
                     6000);
}

TEST(without_a_limit_there_is_none)
{
    assert_int_equal(LIMIT_WITH("/proc/self/cgroup", "0::/a\n"), UINT64_MAX);
    assert_int_equal(LIMIT_WITH("/other", ""), UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tightest_ancestor_sets_the_limit),
        cmocka_unit_test(container_sees_its_limit_at_the_mount_point),
        cmocka_unit_test(without_a_limit_there_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
