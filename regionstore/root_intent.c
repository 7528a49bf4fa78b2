/* The root directory's record of intent. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "regionstore/root_directory.h"

#define INTENT_FILE ".schema-change"
#define INTENT_DESCRIPTOR "descriptor after "
#define INTENT_BYTES_MAX (16 * MIB)

/* The record is lines of text: the table, each region, and one that any descriptor follows. */
bool root_directory_write_intent(const struct root_directory *root, const struct intent *intent,
                                 struct error *error)
{
    struct buffer lines = { 0 };
    for (size_t i = 0; i <= intent->region_count; i++) {
        buffer_append(&lines, i == 0 ? intent->table : intent->regions[i - 1]);
        buffer_append(&lines, SPAN_LITERAL("\n"));
    }
    if (intent->descriptor.len > 0) {
        char *heading = memory_format(INTENT_DESCRIPTOR "%" PRIu64 "\n", intent->former_sequence);
        buffer_append(&lines, span_of_text(heading));
        buffer_append(&lines, intent->descriptor);
        free(heading);
    }
    char *path = memory_format("%s/" INTENT_FILE, root->path);
    const bool is_written = file_system_replace(root->fs, path, buffer_span(&lines), error);
    free(path);
    buffer_release(&lines);
    return is_written;
}

bool root_directory_read_intent(const struct root_directory *root, struct arena *arena,
                                struct intent *intent, struct error *error)
{
    const char *path = arena_format(arena, "%s/" INTENT_FILE, root->path);
    struct file_status status;
    struct span content;
    *intent = (struct intent){ 0 };
    if (!root->fs->stat(root->fs, path, &status, error))
        return false;
    if (status.kind == FILE_ABSENT)
        return true;
    if (!file_system_read_whole(root->fs, path, INTENT_BYTES_MAX, arena, &content, error))
        return false;

    struct span *regions = ARENA_NEW(arena, struct span, content.len / ENCODED_NAME_BYTES);
    char *rest = arena_format(arena, "%.*s", (int)content.len, content.ptr);
    const char *text = rest;
    intent->table = span_of_text(strsep(&rest, "\n"));
    intent->regions = regions;
    while (rest != NULL && rest[0] != '\0') {
        const char *name = strsep(&rest, "\n");
        if (rest != NULL && span_starts_with(span_of_text(name), SPAN_LITERAL(INTENT_DESCRIPTOR))) {
            intent->former_sequence = strtoul(name + strlen(INTENT_DESCRIPTOR), NULL, 10);
            intent->descriptor = span_after(content, (size_t)(rest - text));
            break;
        }
        if (strlen(name) != ENCODED_NAME_BYTES || name[strspn(name, "0123456789abcdef")] != '\0')
            return error_set(error, ERROR_IO, "%s is damaged", path);
        regions[intent->region_count++] = span_of_text(name);
    }
    return true;
}

bool root_directory_clear_intent(const struct root_directory *root, struct error *error)
{
    char *path = memory_format("%s/" INTENT_FILE, root->path);
    const bool is_cleared = file_system_delete_tree(root->fs, path, error);
    free(path);
    return is_cleared;
}
