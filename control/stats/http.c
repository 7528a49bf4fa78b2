#include "control/stats/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <unistd.h>

#include "base/log.h"
#include "control/stats/jmx.h"
#include "control/stats/page.h"
#include "control/stats/prometheus.h"

#define CONNECTIONS_MAX 128U
#define IDLE_SECONDS_MAX 20U
#define HEALTH_PATIENCE_MS 3000

#define TEXT_TYPE "text/plain; charset=utf-8"
#define JSON_TYPE "application/json; charset=utf-8"

static const char *const common_headers[][2] = {
    { "Content-Security-Policy",
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
      "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
      "require-trusted-types-for 'script'" },
    { "X-Content-Type-Options", "nosniff" },
    { "Cache-Control", "no-store" },
    { "Allow", "GET, HEAD" },
};

struct exchange {
    struct MHD_Connection *connection;
    FILE *body;
    unsigned status;
    const char *content_type;
};

static void answer_in_words(struct exchange *exchange, unsigned status, const char *words)
{
    exchange->status = status;
    exchange->content_type = TEXT_TYPE;
    fprintf(exchange->body, "%s\n", words);
}

static void answer_in_json(struct exchange *exchange, json_t *document, size_t flags)
{
    exchange->content_type = JSON_TYPE;
    json_dumpf(document, exchange->body, flags);
    fputc('\n', exchange->body);
    json_decref(document);
}

static void serve_health(struct exchange *exchange, const struct snapshot *snapshot)
{
    const char *health = field_text(snapshot->sections[SECTION_SERVER], "health");
    answer_in_words(exchange,
                    strcmp(health, HEALTHY) == 0 ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE,
                    health);
}

static void serve_metrics(struct exchange *exchange, const struct snapshot *snapshot)
{
    exchange->content_type = PROMETHEUS_CONTENT_TYPE;
    prometheus_write(exchange->body, snapshot);
}

static void serve_jmx(struct exchange *exchange, const struct snapshot *snapshot)
{
    struct MHD_Connection *connection = exchange->connection;
    const struct jmx_query query = {
        .beans = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "qry"),
        .attribute = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "get"),
    };
    struct error error;
    json_t *document = jmx_answer(snapshot, query, &error);
    if (document == NULL)
        answer_in_words(exchange, MHD_HTTP_BAD_REQUEST, error.message);
    else
        answer_in_json(exchange, document, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
}

static void serve_status(struct exchange *exchange, const struct snapshot *snapshot)
{
    answer_in_json(exchange, page_status(snapshot), JSON_COMPACT);
}

static const struct route {
    const char *path;
    void (*serve)(struct exchange *exchange, const struct snapshot *snapshot);
    unsigned patience_ms;
} routes[] = {
    { "/health", serve_health, HEALTH_PATIENCE_MS },
    { "/status.json", serve_status, HEALTH_PATIENCE_MS },
    { "/metrics", serve_metrics, SNAPSHOT_PATIENCE_MS },
    { "/jmx", serve_jmx, SNAPSHOT_PATIENCE_MS },
};

static void follow(const struct route *route, struct exchange *exchange, struct sampler *sampler)
{
    const char *reason;
    struct snapshot *snapshot = sampler_get(sampler, route->patience_ms, &reason);
    if (snapshot == NULL)
        answer_in_words(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, reason);
    else
        route->serve(exchange, snapshot);
    snapshot_release(snapshot);
}

static void serve(struct exchange *exchange, const char *path, struct sampler *sampler)
{
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (strcmp(path, routes[i].path) == 0) {
            follow(&routes[i], exchange, sampler);
            return;
        }
    }
    const struct page_file *file = page_find_file(path);
    if (file == NULL) {
        answer_in_words(exchange, MHD_HTTP_NOT_FOUND,
                        "there is no such page; try /, /metrics, /jmx or /health");
        return;
    }
    exchange->content_type = file->content_type;
    fwrite(file->content.ptr, 1, file->content.len, exchange->body);
}

/* It takes the body. */
static enum MHD_Result send_reply(const struct exchange *exchange, char *body, size_t bytes)
{
    struct MHD_Response *reply =
        MHD_create_response_from_buffer(bytes, body, MHD_RESPMEM_MUST_FREE);
    if (reply == NULL) {
        free(body);
        return MHD_NO;
    }
    MHD_add_response_header(reply, MHD_HTTP_HEADER_CONTENT_TYPE, exchange->content_type);
    for (size_t i = 0; i < COUNT_OF(common_headers); i++)
        MHD_add_response_header(reply, common_headers[i][0], common_headers[i][1]);
    const enum MHD_Result result =
        MHD_queue_response(exchange->connection, exchange->status, reply);
    MHD_destroy_response(reply);
    return result;
}

static enum MHD_Result handle(void *sampler, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_bytes, void **has_headers)
{
    (void)version, (void)upload;
    const bool is_read = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    /* A reply to the first call, which has only the headers, would also end the connection. */
    if (is_read && *has_headers == NULL) {
        *has_headers = connection;
        return MHD_YES;
    }
    if (*upload_bytes != 0) {
        *upload_bytes = 0; /* The body of a GET means nothing. */
        return MHD_YES;
    }

    char *body;
    size_t bytes;
    struct exchange exchange = { connection, open_memstream(&body, &bytes), MHD_HTTP_OK, NULL };
    if (exchange.body == NULL)
        return MHD_NO;
    if (is_read)
        serve(&exchange, path, sampler);
    else
        answer_in_words(&exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD are served");
    fclose(exchange.body);
    return send_reply(&exchange, body, bytes);
}

/* libmicrohttpd would not say why it cannot bind. Port 0 is replaced by the port picked. */
static int listen_on(struct endpoint *local, struct error *error)
{
    struct sockaddr_in address = endpoint_to_socket_address(*local);
    socklen_t length = sizeof address;
    const int on = 1;
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(fd, (struct sockaddr *)&address, length) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &length) != 0) {
        error_format(error, ERROR_IO, "cannot listen on %s: %s (--http)",
                     endpoint_text(*local).text, strerror(errno));
        if (fd >= 0)
            close(fd);
        return -1;
    }
    *local = endpoint_from_socket_address(&address);
    return fd;
}

struct MHD_Daemon *http_start(struct endpoint local, struct sampler *sampler, struct error *error)
{
    const int fd = listen_on(&local, error);
    if (fd < 0)
        return NULL;
    /* By poll, since the server's descriptors run far beyond what select takes. */
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        handle, sampler, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS_MAX, MHD_OPTION_END);
    if (daemon == NULL)
        error_format(error, ERROR_IO, "cannot start the HTTP server: %s", strerror(errno));
    else
        log_info("the status page is at http://%s/", endpoint_text(local).text);
    return daemon;
}

void http_stop(struct MHD_Daemon *daemon)
{
    MHD_stop_daemon(daemon);
}
