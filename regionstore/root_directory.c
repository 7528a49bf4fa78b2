/* Claims the root directory, and keeps hbase.version and hbase.id. */
#include "regionstore/root_directory.h"

#include <stdlib.h>
#include <uuid/uuid.h>

#include "base/proto/cluster.pb-c.h"
#include "base/protobuf.h"
#include "regionstore/files/file_work.h"

#define LAYOUT_VERSION "8"
#define SMALL_FILE_BYTES_MAX (4 * KIB)

/* *message is NULL if the file does not exist. */
static bool read_message(struct file_work *work, const char *name,
                         const ProtobufCMessageDescriptor *type, void **message)
{
    const char *path = work_join(work, work->root, name);
    struct file_status status;
    struct span content;
    *message = NULL;
    if (!work_stat(work, path, &status))
        return false;
    if (status.kind == FILE_ABSENT)
        return true;
    if (!file_system_read_whole(work->fs, path, SMALL_FILE_BYTES_MAX, &work->arena, &content,
                                work->error))
        return false;
    *message = protobuf_unpack_with_magic(type, content, &work->arena);
    return *message != NULL || error_set(work->error, ERROR_IO, "%s is damaged", path);
}

static bool check_version(struct file_work *work)
{
    void *found;
    if (!read_message(work, "hbase.version", &pb__hbase_version_file_content__descriptor, &found))
        return false;
    const Pb__HBaseVersionFileContent *content = found;
    return content == NULL || strcmp(content->version, LAYOUT_VERSION) == 0 ||
           error_set(work->error, ERROR_IO, "cannot use %s: its hbase.version is %s, not %s",
                     work->root, content->version, LAYOUT_VERSION);
}

static bool choose_cluster_id(struct file_work *work, char **cluster_id)
{
    void *found;
    if (!read_message(work, "hbase.id", &pb__cluster_id__descriptor, &found))
        return false;
    uuid_t uuid;
    char fresh[UUID_STR_LEN];
    uuid_generate_random(uuid);
    uuid_unparse_lower(uuid, fresh);
    const Pb__ClusterId *id = found;
    *cluster_id = memory_copy(span_of_text(id != NULL ? id->cluster_id : fresh));
    return true;
}

static bool write_if_missing(struct file_work *work, const char *name,
                             const ProtobufCMessage *message)
{
    const char *path = work_join(work, work->root, name);
    bool exists;
    return work_exists(work, path, &exists) &&
           (exists ||
            file_system_replace(work->fs, path, protobuf_pack_with_magic(message, &work->arena),
                                work->error));
}

bool root_directory_establish(const struct root_directory *root, struct error *error)
{
    Pb__HBaseVersionFileContent version = PB__HBASE_VERSION_FILE_CONTENT__INIT;
    version.version = LAYOUT_VERSION;
    Pb__ClusterId id = PB__CLUSTER_ID__INIT;
    id.cluster_id = root->cluster_id;
    struct file_work work = { .fs = root->fs, .root = root->path, .error = error };
    const bool is_written = write_if_missing(&work, "hbase.version", &version.base) &&
                            write_if_missing(&work, "hbase.id", &id.base);
    return work_end(&work, is_written);
}

static bool check_established(struct file_work *work)
{
    static const char *const names[] = { "hbase.version", "hbase.id" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct file_status status;
        if (!work_stat(work, work_join(work, work->root, names[i]), &status))
            return false;
        if (status.kind != FILE_REGULAR)
            return error_set(work->error, ERROR_IO,
                             "%s is not a cluster's root directory: it has no %s", work->root,
                             names[i]);
    }
    return true;
}

static struct root_directory *claim(struct file_system *fs, const char *path, enum lock_kind kind,
                                    struct error *error)
{
    struct file *lock = fs->lock_directory(fs, path, kind, error);
    if (lock == NULL)
        return NULL;
    struct root_directory *root = memory_alloc(1, sizeof *root);
    *root = (struct root_directory){ fs, memory_copy(span_of_text(path)), NULL, lock };

    struct file_work work = { .fs = root->fs, .root = root->path, .error = error };
    const bool is_usable = (kind == LOCK_ALONE || check_established(&work)) &&
                           check_version(&work) && choose_cluster_id(&work, &root->cluster_id);
    arena_release(&work.arena);
    if (is_usable)
        return root;
    root_directory_close(root);
    return NULL;
}

struct root_directory *root_directory_open(struct file_system *fs, const char *path,
                                           struct error *error)
{
    struct file_status status;
    if (!fs->stat(fs, path, &status, error) ||
        (status.kind != FILE_DIRECTORY && !file_system_make_path(fs, path, error)))
        return NULL;
    return claim(fs, path, LOCK_ALONE, error);
}

struct root_directory *root_directory_open_shared(struct file_system *fs, const char *path,
                                                  struct error *error)
{
    return claim(fs, path, LOCK_SHARED, error);
}

void root_directory_close(struct root_directory *root)
{
    file_close(root->lock);
    free(root->cluster_id);
    free(root->path);
    free(root);
}
