#include "control/master/switches.h"

#define SWITCHES_FILE "%s/.switches"

static const char *const saved_lines[] = {
    [SWITCH_BALANCER] = "balancer off\n",      [SWITCH_SPLITS] = "splits off\n",
    [SWITCH_MERGES] = "merges off\n",          [SWITCH_SNAPSHOT_CLEANUP] = "snapshot cleanup off\n",
    [SWITCH_RPC_THROTTLE] = "throttles off\n", [SWITCH_PEER_CHANGES] = "peer changes off\n",
};

bool switches_load(struct master *master, struct error *error)
{
    struct file_system *fs = master->host->options.root->fs;
    struct arena arena = { 0 };
    const char *path = arena_format(&arena, SWITCHES_FILE, master->host->options.root->path);
    struct file_status status;
    struct span content = SPAN_LITERAL("");
    const bool is_read = fs->stat(fs, path, &status, error) &&
                         (status.kind == FILE_ABSENT ||
                          file_system_read_whole(fs, path, KIB, &arena, &content, error));
    for (unsigned i = 0; i < COUNT_OF(saved_lines); i++)
        if (memmem(content.ptr, content.len, saved_lines[i], strlen(saved_lines[i])) != NULL)
            master->switches_off |= 1U << i;
    arena_release(&arena);
    return is_read;
}

bool switch_set(struct master *master, enum master_switch which, bool is_on, struct error *error)
{
    if (is_on == switch_is_on(master, which))
        return true;
    const unsigned off = master->switches_off ^ 1U << which;
    struct arena arena = { 0 };
    const char *lines = "";
    for (unsigned i = 0; i < COUNT_OF(saved_lines); i++)
        if (off >> i & 1U)
            lines = arena_format(&arena, "%s%s", lines, saved_lines[i]);
    const struct root_directory *root = master->host->options.root;
    const bool is_saved = file_system_replace(
        root->fs, arena_format(&arena, SWITCHES_FILE, root->path), span_of_text(lines), error);
    arena_release(&arena);
    if (is_saved)
        master->switches_off = off;
    return is_saved;
}
