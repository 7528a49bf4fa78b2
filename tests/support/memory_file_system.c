#include "tests/support/memory_file_system.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/clock.h"

#define NODES_MAX 8192
#define LINKS_MAX 16384
#define DEPTH_MAX 32
#define NO_NODE (-1)
#define ROOT_NODE 0

static const char no_space[] = "No space left on device";

struct node {
    bool is_directory;
    unsigned claims;
    enum lock_kind claim_kind;
    struct buffer content;
    size_t synced_bytes;
    int64_t modified_ms;
    int newest_link; /* Of a directory; 0 if it has none. */
};

/* A name in a directory: what it means now, and what it meant at the directory's last sync. */
struct link {
    int directory;
    const char *name;
    int node;
    int synced_node;
    int older_link; /* In the same directory. */
};

struct memory_fs {
    struct file_system fs;
    pthread_mutex_t lock;
    pthread_cond_t hold_changed;
    struct arena names;
    struct node *nodes;
    int node_count;
    struct link *links;
    int link_count;

    uint64_t capacity_bytes;
    struct file_observer observer;
    const char *observed_path;
    unsigned failing_actions;
    unsigned successes_left;
    unsigned held_actions;
    const char *held_thread;
    unsigned counts[__builtin_popcount(FILE_ACTION_ANY)];
    unsigned uncache_count;
};

struct memory_file {
    struct file file;
    struct memory_fs *memory;
    struct node *node;
    char *path;
    bool is_claim;
};

static struct memory_fs *enter(struct file_system *fs)
{
    struct memory_fs *memory = CONTAINER_OF(fs, struct memory_fs, fs);
    pthread_mutex_lock(&memory->lock);
    return memory;
}

/* Unlocks. Without a fault the call has succeeded. */
static bool leave(struct memory_fs *memory, const char *fault, const char *path,
                  struct error *error)
{
    pthread_mutex_unlock(&memory->lock);
    return fault == NULL ||
           error_set(error, fault == no_space ? ERROR_DISK_FULL : ERROR_IO, "%s: %s", path, fault);
}

static bool is_held_thread(const struct memory_fs *memory)
{
    char name[16];
    return memory->held_thread != NULL &&
           pthread_getname_np(pthread_self(), name, sizeof name) == 0 &&
           strcmp(name, memory->held_thread) == 0;
}

static const char *injected_fault(struct memory_fs *memory, enum file_action action,
                                  const char *path)
{
    memory->counts[__builtin_ctz(action)]++;
    while ((memory->held_actions & action) || is_held_thread(memory))
        pthread_cond_wait(&memory->hold_changed, &memory->lock);
    memory->observed_path = path;
    if (memory->observer.fails != NULL && memory->observer.fails(memory->observer.context, action))
        return "injected failure";
    if (!(memory->failing_actions & action))
        return NULL;
    if (memory->successes_left == 0)
        return "injected failure";
    memory->successes_left--;
    return NULL;
}

static struct link *link_in(struct memory_fs *memory, int directory, struct span name)
{
    int *newest = &memory->nodes[directory].newest_link;
    for (int i = *newest; i != 0; i = memory->links[i].older_link) {
        if (span_equal(span_of_text(memory->links[i].name), name))
            return &memory->links[i];
    }
    assert(memory->link_count < LINKS_MAX);
    struct link *link = &memory->links[memory->link_count++];
    const char *copy = arena_format(&memory->names, "%.*s", (int)name.len, name.ptr);
    *link = (struct link){ directory, copy, NO_NODE, NO_NODE, *newest };
    *newest = memory->link_count - 1;
    return link;
}

/* NULL if the path's directory is missing. */
static struct link *link_at(struct memory_fs *memory, const char *path)
{
    struct link *link = &memory->links[0];
    struct link *ancestors[DEPTH_MAX];
    size_t depth = 0;
    for (path += strspn(path, "/"); *path != '\0'; path += strspn(path, "/")) {
        if (link->node == NO_NODE || !memory->nodes[link->node].is_directory)
            return NULL;
        const struct span name = span_of(path, strcspn(path, "/"));
        if (span_equal(name, SPAN_LITERAL(".."))) {
            link = depth > 0 ? ancestors[--depth] : link;
        } else {
            assert(depth < DEPTH_MAX);
            ancestors[depth++] = link;
            link = link_in(memory, link->node, name);
        }
        path += name.len;
    }
    return link;
}

static int node_at(struct memory_fs *memory, const char *path)
{
    const struct link *link = link_at(memory, path);
    return link == NULL ? NO_NODE : link->node;
}

static const char *unless_directory(const struct memory_fs *memory, int node)
{
    return node != NO_NODE && memory->nodes[node].is_directory ? NULL : "no such directory";
}

static const char *add_node(struct memory_fs *memory, const char *path, bool is_directory)
{
    const char *fault = injected_fault(memory, FILE_ACTION_CREATE, path);
    struct link *link = link_at(memory, path);
    if (fault != NULL)
        return fault;
    if (link == NULL)
        return "no such directory";
    if (link->node != NO_NODE)
        return is_directory ? unless_directory(memory, link->node) : "it exists";
    assert(memory->node_count < NODES_MAX);
    link->node = memory->node_count++;
    memory->nodes[link->node] =
        (struct node){ .is_directory = is_directory, .modified_ms = clock_wall_ms() };
    return NULL;
}

static struct memory_file *enter_file(struct file *file)
{
    struct memory_file *opened = CONTAINER_OF(file, struct memory_file, file);
    pthread_mutex_lock(&opened->memory->lock);
    return opened;
}

static uint64_t free_bytes(const struct memory_fs *memory)
{
    uint64_t used_bytes = 0;
    for (int i = 0; memory->capacity_bytes != UINT64_MAX && i < memory->link_count; i++) {
        if (memory->links[i].node != NO_NODE)
            used_bytes += buffer_length(&memory->nodes[memory->links[i].node].content);
    }
    return memory->capacity_bytes - MIN(used_bytes, memory->capacity_bytes);
}

static bool append(struct file *file, struct span bytes, struct error *error)
{
    struct memory_file *opened = enter_file(file);
    const char *fault = injected_fault(opened->memory, FILE_ACTION_APPEND, opened->path);
    const size_t length =
        MIN(fault == NULL ? bytes.len : bytes.len / 2, free_bytes(opened->memory));
    if (fault == NULL && length < bytes.len)
        fault = no_space;
    buffer_append(&opened->node->content, span_of(bytes.ptr, length));
    opened->node->modified_ms = clock_wall_ms();
    return leave(opened->memory, fault, opened->path, error);
}

static bool sync_data(struct file *file, struct error *error)
{
    struct memory_file *opened = enter_file(file);
    /* A sync that is held does not cover what is appended meanwhile. */
    const size_t bytes = buffer_length(&opened->node->content);
    const char *fault = injected_fault(opened->memory, FILE_ACTION_SYNC, opened->path);
    if (fault == NULL)
        opened->node->synced_bytes = MAX(opened->node->synced_bytes, bytes);
    return leave(opened->memory, fault, opened->path, error);
}

static void uncache(struct file *file)
{
    struct memory_fs *memory = enter_file(file)->memory;
    memory->uncache_count++;
    pthread_mutex_unlock(&memory->lock);
}

static bool read_at(struct file *file, uint64_t offset, uint8_t *out, size_t bytes,
                    struct error *error)
{
    struct memory_file *opened = enter_file(file);
    const char *fault = injected_fault(opened->memory, FILE_ACTION_READ, opened->path);
    const struct span content = buffer_span(&opened->node->content);
    if (offset + bytes > content.len)
        fault = "it ends too soon";
    if (fault == NULL)
        span_put(out, span_of(span_after(content, offset).ptr, bytes));
    return leave(opened->memory, fault, opened->path, error);
}

static void close_file(struct file *file)
{
    struct memory_file *opened = enter_file(file);
    opened->node->claims -= opened->is_claim;
    pthread_mutex_unlock(&opened->memory->lock);
    free(opened->path);
    free(opened);
}

static struct file *leave_with_file(struct memory_fs *memory, const char *fault, const char *path,
                                    struct error *error)
{
    static const struct file_operations operations = {
        .append = append,
        .sync = sync_data,
        .read = read_at,
        .close = close_file,
        .uncache = uncache,
    };
    const int node = node_at(memory, path);
    if (!leave(memory, fault == NULL && node == NO_NODE ? "no such file" : fault, path, error))
        return NULL;
    struct memory_file *opened = memory_alloc(1, sizeof *opened);
    *opened = (struct memory_file){
        { &operations }, memory, &memory->nodes[node], memory_copy(span_of_text(path)), false
    };
    return &opened->file;
}

static struct file *create(struct file_system *fs, const char *path, struct error *error)
{
    struct memory_fs *memory = enter(fs);
    return leave_with_file(memory, add_node(memory, path, false), path, error);
}

static struct file *open_to_read(struct file_system *fs, const char *path, struct error *error)
{
    return leave_with_file(enter(fs), NULL, path, error);
}

static struct file *lock_directory(struct file_system *fs, const char *path, enum lock_kind kind,
                                   struct error *error)
{
    struct memory_fs *memory = enter(fs);
    const int index = node_at(memory, path);
    const char *fault = unless_directory(memory, index);
    if (fault != NULL)
        return leave_with_file(memory, fault, path, error);
    struct node *node = &memory->nodes[index];
    if (node->claims > 0 && (kind == LOCK_ALONE || node->claim_kind == LOCK_ALONE))
        return leave_with_file(memory, "it is locked", path, error);
    node->claims++;
    node->claim_kind = kind;
    struct file *file = leave_with_file(memory, NULL, path, error);
    CONTAINER_OF(file, struct memory_file, file)->is_claim = true;
    return file;
}

static bool stat_path(struct file_system *fs, const char *path, struct file_status *status,
                      struct error *error)
{
    struct memory_fs *memory = enter(fs);
    const int node = node_at(memory, path);
    *status = (struct file_status){ .kind = FILE_ABSENT };
    if (node != NO_NODE) {
        status->kind = memory->nodes[node].is_directory ? FILE_DIRECTORY : FILE_REGULAR;
        status->bytes = buffer_length(&memory->nodes[node].content);
        status->modified_ms = memory->nodes[node].modified_ms;
    }
    return leave(memory, NULL, path, error);
}

static bool make_directory(struct file_system *fs, const char *path, struct error *error)
{
    struct memory_fs *memory = enter(fs);
    return leave(memory, add_node(memory, path, true), path, error);
}

static bool sync_directory(struct file_system *fs, const char *path, struct error *error)
{
    struct memory_fs *memory = enter(fs);
    const char *fault = injected_fault(memory, FILE_ACTION_SYNC_DIRECTORY, path);
    const int directory = node_at(memory, path);
    if (fault == NULL)
        fault = unless_directory(memory, directory);
    for (int i = 0; fault == NULL && i < memory->link_count; i++) {
        if (memory->links[i].directory == directory)
            memory->links[i].synced_node = memory->links[i].node;
    }
    return leave(memory, fault, path, error);
}

static bool is_child(const struct link *link, int directory)
{
    return link->directory == directory && link->node != NO_NODE;
}

static bool list(struct file_system *fs, const char *path, struct arena *arena,
                 struct file_names *names, struct error *error)
{
    struct memory_fs *memory = enter(fs);
    const int directory = node_at(memory, path);
    *names =
        (struct file_names){ .names = ARENA_NEW(arena, const char *, (size_t)memory->link_count) };
    for (int i = memory->link_count - 1; i > 0; i--) {
        if (is_child(&memory->links[i], directory))
            names->names[names->count++] = arena_format(arena, "%s", memory->links[i].name);
    }
    return leave(memory, unless_directory(memory, directory), path, error);
}

static bool rename_path(struct file_system *fs, const char *from, const char *to,
                        struct error *error)
{
    struct memory_fs *memory = enter(fs);
    const char *fault = injected_fault(memory, FILE_ACTION_RENAME, from);
    struct link *source = link_at(memory, from);
    struct link *target = link_at(memory, to);
    if (source == NULL || source->node == NO_NODE || target == NULL)
        return leave(memory, "no such file", from, error);
    if (fault == NULL) {
        target->node = source->node;
        source->node = NO_NODE;
    }
    return leave(memory, fault, from, error);
}

static bool remove_path(struct file_system *fs, const char *path, struct error *error)
{
    struct memory_fs *memory = enter(fs);
    const char *fault = injected_fault(memory, FILE_ACTION_REMOVE, path);
    struct link *link = link_at(memory, path);
    if (link == NULL || link->node == NO_NODE)
        return leave(memory, "no such file", path, error);
    for (int i = 0; i < memory->link_count; i++) {
        if (is_child(&memory->links[i], link->node))
            fault = "it is not empty";
    }
    if (fault == NULL)
        link->node = NO_NODE;
    return leave(memory, fault, path, error);
}

static bool set_modified_time(struct file_system *fs, const char *path, int64_t time_ms,
                              struct error *error)
{
    struct memory_fs *memory = enter(fs);
    const int node = node_at(memory, path);
    if (node != NO_NODE)
        memory->nodes[node].modified_ms = time_ms;
    return leave(memory, node == NO_NODE ? "no such file" : NULL, path, error);
}

static bool free_space(struct file_system *fs, const char *path, uint64_t *bytes,
                       struct error *error)
{
    struct memory_fs *memory = enter(fs);
    *bytes = free_bytes(memory);
    return leave(memory, unless_directory(memory, node_at(memory, path)), path, error);
}

struct file_system *memory_file_system_create(void)
{
    struct memory_fs *memory = memory_alloc(1, sizeof *memory);
    memory->nodes = memory_resize(NULL, NODES_MAX, sizeof *memory->nodes);
    memory->links = memory_resize(NULL, LINKS_MAX, sizeof *memory->links);
    memory->capacity_bytes = UINT64_MAX;
    memory->fs = (struct file_system){
        .create = create,
        .open = open_to_read,
        .stat = stat_path,
        .make_directory = make_directory,
        .sync_directory = sync_directory,
        .list = list,
        .rename = rename_path,
        .remove = remove_path,
        .set_modified_time = set_modified_time,
        .free_space = free_space,
        .lock_directory = lock_directory,
    };
    pthread_mutexattr_t for_observer;
    pthread_mutexattr_init(&for_observer);
    pthread_mutexattr_settype(&for_observer, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&memory->lock, &for_observer);
    pthread_cond_init(&memory->hold_changed, NULL);
    memory->nodes[memory->node_count++] = (struct node){ .is_directory = true };
    memory->links[memory->link_count++] = (struct link){ NO_NODE, "", ROOT_NODE, ROOT_NODE, 0 };
    return &memory->fs;
}

void memory_file_system_destroy(struct file_system *fs)
{
    struct memory_fs *memory = CONTAINER_OF(fs, struct memory_fs, fs);
    for (int i = 0; i < memory->node_count; i++)
        buffer_release(&memory->nodes[i].content);
    arena_release(&memory->names);
    pthread_cond_destroy(&memory->hold_changed);
    pthread_mutex_destroy(&memory->lock);
    free(memory->nodes);
    free(memory->links);
    free(memory);
}

void memory_file_system_fail(struct file_system *fs, unsigned actions, unsigned successes)
{
    struct memory_fs *memory = enter(fs);
    memory->failing_actions = actions;
    memory->successes_left = successes;
    pthread_mutex_unlock(&memory->lock);
}

void memory_file_system_hold(struct file_system *fs, unsigned actions)
{
    struct memory_fs *memory = enter(fs);
    memory->held_actions = actions;
    pthread_cond_broadcast(&memory->hold_changed);
    pthread_mutex_unlock(&memory->lock);
}

void memory_file_system_hold_thread(struct file_system *fs, const char *name)
{
    struct memory_fs *memory = enter(fs);
    memory->held_thread = name;
    pthread_cond_broadcast(&memory->hold_changed);
    pthread_mutex_unlock(&memory->lock);
}

void memory_file_system_set_capacity(struct file_system *fs, uint64_t bytes)
{
    struct memory_fs *memory = enter(fs);
    memory->capacity_bytes = bytes;
    pthread_mutex_unlock(&memory->lock);
}

void memory_file_system_observe(struct file_system *fs, struct file_observer observer)
{
    struct memory_fs *memory = enter(fs);
    memory->observer = observer;
    pthread_mutex_unlock(&memory->lock);
}

const char *memory_file_system_observed_path(struct file_system *fs)
{
    return CONTAINER_OF(fs, struct memory_fs, fs)->observed_path;
}

unsigned memory_file_system_count(struct file_system *fs, enum file_action action)
{
    struct memory_fs *memory = enter(fs);
    const unsigned count = memory->counts[__builtin_ctz(action)];
    pthread_mutex_unlock(&memory->lock);
    return count;
}

unsigned memory_file_system_uncache_count(struct file_system *fs)
{
    struct memory_fs *memory = enter(fs);
    const unsigned count = memory->uncache_count;
    pthread_mutex_unlock(&memory->lock);
    return count;
}

static struct file_system *copy(struct file_system *fs, bool keeps_unsynced)
{
    struct memory_fs *after = CONTAINER_OF(memory_file_system_create(), struct memory_fs, fs);
    struct memory_fs *before = enter(fs);
    after->node_count = before->node_count;
    for (int i = 0; i < before->node_count; i++) {
        const struct node *node = &before->nodes[i];
        const struct span content = buffer_span(&node->content);
        after->nodes[i] = *node;
        after->nodes[i].claims = 0;
        after->nodes[i].content = (struct buffer){ 0 };
        buffer_append(&after->nodes[i].content,
                      keeps_unsynced ? content : span_of(content.ptr, node->synced_bytes));
    }
    after->link_count = before->link_count;
    for (int i = 0; i < before->link_count; i++) {
        after->links[i] = before->links[i];
        after->links[i].name = arena_format(&after->names, "%s", before->links[i].name);
        if (!keeps_unsynced)
            after->links[i].node = before->links[i].synced_node;
    }
    pthread_mutex_unlock(&before->lock);
    return &after->fs;
}

struct file_system *memory_file_system_after_power_loss(struct file_system *fs)
{
    return copy(fs, false);
}

struct file_system *memory_file_system_after_kill(struct file_system *fs)
{
    return copy(fs, true);
}
