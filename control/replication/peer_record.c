#include "control/replication/peer_record.h"

#include "base/buffer.h"
#include "base/printable.h"

#define RECORD_PATH "%s/.replication-peers"

static bool is_among(const struct name_list *ids, const char *id)
{
    for (size_t i = 0; ids != NULL && i < ids->count; i++)
        if (strcmp(ids->names[i], id) == 0)
            return true;
    return false;
}

bool peer_record_check(const struct root_directory *root, const struct name_list *ids,
                       struct error *error)
{
    struct arena arena = { 0 };
    const char *path = arena_format(&arena, RECORD_PATH, root->path);
    struct file_status status;
    struct span content = SPAN_LITERAL("");
    bool is_well = root->fs->stat(root->fs, path, &status, error) &&
                   (status.kind == FILE_ABSENT ||
                    file_system_read_whole(root->fs, path, MIB, &arena, &content, error));
    char *rest = arena_format(&arena, "%.*s", (int)content.len, (const char *)content.ptr);
    while (is_well && rest != NULL) {
        const char *id = strsep(&rest, "\r\n");
        is_well =
            id[0] == '\0' || is_among(ids, id) ||
            error_set(error, ERROR_IO,
                      "this directory replicates to the peer %s, %s; start with the "
                      "--zookeeper that has it or, to give up what it has not received, "
                      "delete %s",
                      printable(span_of_text(id)).text,
                      ids == NULL ? "which needs ZooKeeper" : "which this ZooKeeper lacks", path);
    }
    arena_release(&arena);
    return is_well;
}

bool peer_record_write(const struct root_directory *root, const struct name_list *ids,
                       struct error *error)
{
    struct arena arena = { 0 };
    struct buffer lines = { 0 };
    const char *path = arena_format(&arena, RECORD_PATH, root->path);
    for (size_t i = 0; i < ids->count; i++)
        buffer_append(&lines, span_of_text(arena_format(&arena, "%s\n", ids->names[i])));
    const bool is_written = ids->count == 0
                                ? file_system_delete_tree(root->fs, path, error)
                                : file_system_replace(root->fs, path, buffer_span(&lines), error);
    buffer_release(&lines);
    arena_release(&arena);
    return is_written;
}
