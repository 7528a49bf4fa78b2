#include "tools/dorsalctl/monitor/stats_socket.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"

#define REPLY_BYTES_MAX (64 * KIB) /* Four times what DPDK 22.11 sends. */

static json_t *receive(const struct stats_socket *socket, struct error *error)
{
    char reply[REPLY_BYTES_MAX];
    const ssize_t bytes = TEMP_FAILURE_RETRY(recv(socket->fd, reply, sizeof reply, 0));
    json_t *message = bytes > 0 ? json_loadb(reply, (size_t)bytes, 0, NULL) : NULL;
    if (bytes < 0 && errno == EAGAIN)
        error_format(error, ERROR_IO, "the server did not answer in time");
    else if (bytes <= 0)
        error_format(error, ERROR_IO, "the server closed the stats socket");
    else if (message == NULL)
        error_format(error, ERROR_IO, "the server's answer is not JSON");
    return message;
}

/* JSON's null for a command that the program does not have. */
static json_t *ask(const struct stats_socket *socket, const char *request, struct error *error)
{
    if (TEMP_FAILURE_RETRY(send(socket->fd, request, strlen(request), MSG_NOSIGNAL)) < 0) {
        error_format(error, ERROR_IO, "the server closed the stats socket");
        return NULL;
    }
    json_t *reply = receive(socket, error);
    if (reply == NULL)
        return NULL;
    /* Its one key is the command. */
    json_t *answer = json_incref(json_object_iter_value(json_object_iter(reply)));
    json_decref(reply);
    return answer != NULL ? answer : json_null();
}

static bool connect_to(int fd, const char *path, unsigned timeout_s)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    const struct timeval timeout = { .tv_sec = timeout_s };
    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
           setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0 &&
           connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

static enum socket_opening greet(struct stats_socket *socket, struct error *error)
{
    struct error cause;
    json_t *greeting = receive(socket, &cause);
    if (greeting == NULL) {
        error_format(error, ERROR_IO, "%s; it takes ten readers at once", cause.message);
        return SOCKET_FAILED;
    }
    socket->pid = json_integer_value(json_object_get(greeting, "pid"));
    json_decref(greeting);
    json_t *help = ask(socket, "/help,/dorsal/server", error);
    if (help == NULL)
        return SOCKET_FAILED;
    const bool is_dorsal = json_is_object(help);
    json_decref(help);
    return is_dorsal ? SOCKET_OPEN : SOCKET_NOT_DORSAL;
}

enum socket_opening stats_socket_open(struct stats_socket *opened, const char *path,
                                      unsigned timeout_s, struct error *error)
{
    opened->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    enum socket_opening opening = SOCKET_FAILED;
    if (connect_to(opened->fd, path, timeout_s))
        opening = greet(opened, error);
    else if (errno == ECONNREFUSED || errno == ENOENT)
        opening = SOCKET_NOT_DORSAL;
    else
        error_format(error, ERROR_IO, "%s", strerror(errno));
    if (opening != SOCKET_OPEN)
        stats_socket_close(opened);
    return opening;
}

void stats_socket_close(struct stats_socket *socket)
{
    if (socket->fd >= 0)
        close(socket->fd);
    socket->fd = -1;
}

static void join_pieces(json_t *object)
{
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        const json_t *pieces = json_object_iter_value(at);
        if (json_array_size(pieces) == 0)
            continue;
        struct buffer text = { 0 };
        for (size_t i = 0; i < json_array_size(pieces); i++) {
            const json_t *piece = json_array_get(pieces, i);
            buffer_append(&text, span_of(json_string_value(piece), json_string_length(piece)));
        }
        const struct span whole = buffer_span(&text);
        json_object_iter_set_new(object, at, json_stringn((const char *)whole.ptr, whole.len));
        buffer_release(&text);
    }
}

static json_t *read_page(const struct stats_socket *socket, enum section section, size_t first,
                         struct error *error)
{
    const char *name = SECTIONS[section].name;
    char *request = SECTIONS[section].is_list ? memory_format("/dorsal/%s,%zu", name, first)
                                              : memory_format("/dorsal/%s", name);
    json_t *page = ask(socket, request, error);
    free(request);
    if (page == NULL)
        return NULL;
    const char *refusal = json_string_value(json_object_get(page, "error"));
    if (refusal == NULL && json_is_object(page))
        return page;
    if (refusal != NULL)
        error_format(error, ERROR_IO, "%s", refusal);
    else
        error_format(error, ERROR_IO, "the server does not know /dorsal/%s", name);
    json_decref(page);
    return NULL;
}

/* False after the last page that is wanted. */
static bool take_entries(const json_t *page, size_t entries_max, struct section_content *list)
{
    json_t *entries = json_object_get(page, "entries");
    for (void *at = json_object_iter(entries);
         at != NULL && json_array_size(list->value) < entries_max;
         at = json_object_iter_next(entries, at)) {
        join_pieces(json_object_iter_value(at));
        json_array_append(list->value, json_object_iter_value(at));
    }
    list->count = (size_t)json_integer_value(json_object_get(page, "count"));
    return json_object_size(entries) > 0 &&
           json_array_size(list->value) < MIN(list->count, entries_max);
}

bool stats_socket_read(struct stats_socket *socket, enum section section, size_t entries_max,
                       struct section_content *content, struct error *error)
{
    if (!SECTIONS[section].is_list) {
        *content = (struct section_content){ .value = read_page(socket, section, 0, error) };
        join_pieces(content->value);
        return content->value != NULL;
    }
    *content = (struct section_content){ .value = json_array() };
    for (bool has_more = true; has_more;) {
        json_t *page = read_page(socket, section, json_array_size(content->value), error);
        if (page == NULL) {
            json_decref(content->value);
            content->value = NULL;
            return false;
        }
        has_more = take_entries(page, entries_max, content);
        json_decref(page);
    }
    return true;
}
