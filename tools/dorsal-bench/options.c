#include "tools/dorsal-bench/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/printable.h"
#include "rpc/client/connection.h"
#include "rpc/client/direct/data_replies.h"
#include "tools/dorsal-bench/echo_server.h"
#include "tools/dorsal-bench/stream_echo.h"

#define SECONDS_MAX 86400
#define CALLS_IN_FLIGHT_MAX 1000000
#define BYTES_IN_FLIGHT_MAX GIB

const char options_help[] =
    "Usage: dorsal-bench [EAL options --] COMMAND [OPTION]...\n"
    "Puts load on an HBase server and checks every reply. A missing, foreign or damaged\n"
    "cell, an unacknowledged write, an exception or a timeout ends the run with status 1.\n"
    "A write to a busy or closed region is sent again, until --timeout.\n"
    "\n"
    "Commands:\n"
    "  load       create the table unless it exists, and write each row once, in Multis\n"
    "  buffered   write each row once through libdorsal's mutator, and say what CPU it took\n"
    "  get        Gets of uniformly random rows\n"
    "  put        Puts to uniformly random rows\n"
    "  mix        such Gets and Puts, half and half\n"
    "  multi      Multis of such Puts\n"
    "  increment  Increments, with nonces, of the column f:count of one row; nothing else\n"
    "             may change it meanwhile, and get and scan then refuse that row\n"
    "  scan       range scans from uniformly random rows\n"
    "  full-scan  read each row once, in as many ranges as calls may be in flight\n"
    "  sift       the same with a value filter, which passes about one row in 256\n"
    "  settle     wait until the table's compactions have ended, and say when they did\n"
    "  flush      flush the table, and settle\n"
    "  compact    ask for a major compaction of the table, and settle\n"
    "  wait       retry until the server answers a scan of hbase:meta, and say when it did\n"
    "  wait-row   the same for a Get of the row that load wrote last\n"
    "  locate     scans of hbase:meta for the regions of uniformly random rows\n"
    "\n"
    "Commands about connections. The first three keep --connections calls going:\n"
    "  socket-get   Gets, each on a socket of its own\n"
    "  template     range scans as Spring's HbaseTemplate makes them, each with its own\n"
    "               ZooKeeper session, scan of hbase:meta and connection\n"
    "  echo         a row's bytes to an echo server and back, each time on a new socket\n"
    "  echo-server  be that server, on --server, until killed\n"
    "  idle         open --connections, and hold them until standard input has a line or\n"
    "               ends; each makes a Get before and after\n"
    "\n"
    "Commands that put the same load on a server that is not HBase, at --server:\n"
    "  stream-echo         calls of --request-bytes N (16), answered by --reply-bytes N (8)\n"
    "  stream-echo-server  be the server that answers them, until killed\n"
    "  redis-load, redis-get, redis-put   the table's keys and values, by SET and GET\n"
    "\n"
    "Commands about replication to the cluster of --peer:\n"
    "  wait-copy  wait until the peer has the row that load wrote last, and say when\n"
    "  lag        rewrite the first row at random moments, and time each Put from its\n"
    "             sending until a Get on the peer returns it\n"
    "\n"
    "Commands that set a quota of --limit N requests a second:\n"
    "  limit-user, limit-table, limit-server\n"
    "\n"
    "The server:\n"
    "  --server HOST:PORT       a master or RegionServer to ask first (127.0.0.1:16020)\n"
    "  --peer HOST:PORT         the same of a replication peer\n"
    "  --zookeeper HOST:PORT    for template (127.0.0.1:2181)\n"
    "  --user NAME              who makes the load, or is limited (" CLIENT_DEFAULT_USER ")\n"
    "  --nic-address IP/PREFIX  use the EAL's ports and Dorsal's TCP, not kernel sockets\n"
    "  --gateway IP             the router, with --nic-address\n"
    "  --timeout SECONDS        the longest wait for a reply, the set-up or settle (30)\n"
    "\n"
    "The table, whose regions must be on one server. Give a read what load was given:\n"
    "  --table NAME             (bench)\n"
    "  --rows N                 each has a 16-byte key and one cell (1000000)\n"
    "  --value-bytes N          (100)\n"
    "  --salt N                 values are a function of the row and of this (0)\n"
    "  --regions N              how many, if load creates the table (1)\n"
    "  --flush-mib N            its MEMSTORE_FLUSHSIZE, likewise (the server's)\n"
    "\n"
    "The load:\n"
    "  --connections N          (32)\n"
    "  --buffer-kib N           the write buffer of buffered (libdorsal's)\n"
    "  --in-flight N            the most calls in flight on each connection (1)\n"
    "  --batch N                Puts in each Multi (100)\n"
    "  --scan-rows N            rows in each range scan (29)\n"
    "  --filter                 range scans have the filter of sift\n"
    "  --flush-midway           mix asks for a flush of the first region a quarter into\n"
    "                           --duration, and says whether it ended before the load did\n"
    "  --count-refusals         a full queue, a dropped call or a throttle is counted, and\n"
    "                           does not end the run; the call is not sent again\n"
    "  --sleep                  sleep when there is nothing to do, to share a CPU; the\n"
    "                           waking then counts in every latency\n"
    "  --rate N                 start N calls a second, and time each from when it was due;\n"
    "                           without it, every reply starts the next call\n"
    "  --duration SECONDS       how long a load without an end of its own is measured (10)\n"
    "  --warm-up SECONDS        how long it runs before that (1)\n"
    "  --seed N                 for the choice of rows (1)\n"
    "  --fill-cache             full-scan lets the server cache the blocks that it reads\n"
    "\n"
    "  --json                   print the result as one JSON object\n"
    "  --help\n"
    "\n"
    "Examples:\n"
    "  dorsal-bench load\n"
    "  dorsal-bench get --in-flight 16\n"
    "  dorsal-bench --no-pci --no-huge --no-shconf -m 256 -l 1 \\\n"
    "      --vdev net_memif0,role=client,socket=/run/memif.sock,socket-abstract=no -- \\\n"
    "      get --nic-address 192.0.2.2/24 --server 192.0.2.1:16020 --rate 5000\n";

static const char *const command_names[] = {
    [COMMAND_LOAD] = "load",
    [COMMAND_GET] = "get",
    [COMMAND_PUT] = "put",
    [COMMAND_MIX] = "mix",
    [COMMAND_MULTI] = "multi",
    [COMMAND_SCAN] = "scan",
    [COMMAND_FULL_SCAN] = "full-scan",
    [COMMAND_SIFT] = "sift",
    [COMMAND_FLUSH] = "flush",
    [COMMAND_COMPACT] = "compact",
    [COMMAND_SETTLE] = "settle",
    [COMMAND_WAIT] = "wait",
    [COMMAND_WAIT_ROW] = "wait-row",
    [COMMAND_INCREMENT] = "increment",
    [COMMAND_LOCATE] = "locate",
    [COMMAND_BUFFERED] = "buffered",
    [COMMAND_SOCKET_GET] = "socket-get",
    [COMMAND_TEMPLATE] = "template",
    [COMMAND_ECHO] = "echo",
    [COMMAND_ECHO_SERVER] = "echo-server",
    [COMMAND_IDLE] = "idle",
    [COMMAND_LIMIT_USER] = "limit-user",
    [COMMAND_LIMIT_TABLE] = "limit-table",
    [COMMAND_LIMIT_SERVER] = "limit-server",
    [COMMAND_WAIT_COPY] = "wait-copy",
    [COMMAND_LAG] = "lag",
    [COMMAND_STREAM_ECHO] = "stream-echo",
    [COMMAND_STREAM_ECHO_SERVER] = "stream-echo-server",
    [COMMAND_REDIS_LOAD] = "redis-load",
    [COMMAND_REDIS_GET] = "redis-get",
    [COMMAND_REDIS_PUT] = "redis-put",
};

/* One of the four pointers is set. */
struct flag {
    const char *name;
    bool *presence;
    const char **text;
    uint32_t *number;
    uint64_t *nanoseconds;
    uint32_t least; /* For a time, in milliseconds. */
    uint32_t most;
};

const char *command_name(enum command command)
{
    return command_names[command];
}

bool command_covers_table(enum command command)
{
    return command_loads(command) || command == COMMAND_FULL_SCAN || command == COMMAND_SIFT;
}

bool command_loads(enum command command)
{
    return command == COMMAND_LOAD || command == COMMAND_REDIS_LOAD;
}

bool command_writes(enum command command)
{
    return command == COMMAND_LOAD || command == COMMAND_PUT || command == COMMAND_MULTI ||
           command == COMMAND_INCREMENT || command == COMMAND_MIX;
}

bool command_visits(enum command command)
{
    return command == COMMAND_SOCKET_GET || command == COMMAND_TEMPLATE || command == COMMAND_ECHO;
}

bool command_pipelines(enum command command)
{
    return command == COMMAND_STREAM_ECHO || command == COMMAND_REDIS_LOAD ||
           command == COMMAND_REDIS_GET || command == COMMAND_REDIS_PUT;
}

bool command_sets_quota(enum command command)
{
    return command == COMMAND_LIMIT_USER || command == COMMAND_LIMIT_TABLE ||
           command == COMMAND_LIMIT_SERVER;
}

bool command_watches_peer(enum command command)
{
    return command == COMMAND_WAIT_COPY || command == COMMAND_LAG;
}

bool command_uses_library(enum command command)
{
    return command == COMMAND_BUFFERED || command_sets_quota(command) ||
           command_watches_peer(command);
}

uint32_t options_puts_per_call(const struct options *options)
{
    const bool is_batched = options->command == COMMAND_LOAD || options->command == COMMAND_MULTI;
    return is_batched ? options->batch_rows : 1;
}

static struct printable quoted(const char *text)
{
    return printable(span_of_text(text));
}

static bool set_number(const struct flag *flag, const char *text, struct error *error)
{
    char *end;
    const unsigned long long number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end != '\0' || number < flag->least ||
        number > flag->most)
        return error_set(error, ERROR_IO, "--%s takes a whole number from %u to %u, not '%s'",
                         flag->name, flag->least, flag->most, quoted(text).text);
    *flag->number = (uint32_t)number;
    return true;
}

static bool set_time(const struct flag *flag, const char *text, struct error *error)
{
    char *end;
    const double seconds = strtod(text, &end);
    const double least = flag->least / 1000.0;
    if (end == text || *end != '\0' || !(seconds >= least && seconds <= SECONDS_MAX))
        return error_set(error, ERROR_IO, "--%s takes seconds from %g to %d, not '%s'", flag->name,
                         least, SECONDS_MAX, quoted(text).text);
    *flag->nanoseconds = (uint64_t)(seconds * NS_PER_SECOND);
    return true;
}

static bool set_flag(const struct flag *flag, const char *text, struct error *error)
{
    if (flag->number != NULL)
        return set_number(flag, text, error);
    if (flag->nanoseconds != NULL)
        return set_time(flag, text, error);
    if (flag->presence != NULL) {
        *flag->presence = true;
        return true;
    }
    *flag->text = text;
    return (text[0] != '\0' && strcmp(quoted(text).text, text) == 0) ||
           error_set(error, ERROR_IO, "--%s cannot be '%s'", flag->name, quoted(text).text);
}

static bool parse_flags(int argc, char **argv, struct options *options, struct error *error)
{
    const struct flag flags[] = {
        { "server", .text = &options->server },
        { "peer", .text = &options->peer },
        { "zookeeper", .text = &options->zookeeper },
        { "user", .text = &options->user },
        { "nic-address", .text = &options->nic_address },
        { "gateway", .text = &options->gateway },
        { "timeout", .nanoseconds = &options->timeout_ns, .least = 10 },
        { "table", .text = &options->table },
        { "rows", .number = &options->dataset.row_count, .least = 1, .most = UINT32_MAX },
        { "value-bytes", .number = &options->dataset.value_bytes, .most = 64 * MIB },
        { "salt", .number = &options->dataset.salt, .most = UINT32_MAX },
        { "regions", .number = &options->region_count, .least = 1, .most = 10000 },
        { "flush-mib", .number = &options->flush_mib, .least = 1, .most = MIB },
        { "buffer-kib", .number = &options->buffer_kib, .least = 1, .most = MIB },
        { "connections", .number = &options->connection_count, .least = 1, .most = 10000 },
        { "in-flight", .number = &options->in_flight, .least = 1, .most = 10000 },
        { "batch", .number = &options->batch_rows, .least = 1, .most = CLIENT_MULTI_PUTS_MAX },
        { "scan-rows", .number = &options->scan_rows, .least = 1, .most = UINT32_MAX },
        { "request-bytes", .number = &options->request_bytes,
          .least = STREAM_ECHO_REQUEST_BYTES_MIN, .most = STREAM_ECHO_BYTES_MAX },
        { "reply-bytes", .number = &options->reply_bytes, .least = STREAM_ECHO_REPLY_BYTES_MIN,
          .most = STREAM_ECHO_BYTES_MAX },
        { "rate", .number = &options->calls_per_second, .least = 1, .most = 100000000 },
        { "limit", .number = &options->limit, .least = 1, .most = UINT32_MAX },
        { "duration", .nanoseconds = &options->duration_ns, .least = 10 },
        { "warm-up", .nanoseconds = &options->warm_up_ns },
        { "seed", .number = &options->seed, .most = UINT32_MAX },
        { "fill-cache", .presence = &options->fills_cache },
        { "filter", .presence = &options->filters },
        { "flush-midway", .presence = &options->flushes_midway },
        { "count-refusals", .presence = &options->counts_refusals },
        { "sleep", .presence = &options->sleeps },
        { "json", .presence = &options->wants_json },
        { "help", .presence = &options->wants_help },
    };
    /* Each has a code of its own, or getopt_long would accept an ambiguous abbreviation. */
    enum {
        FIRST_CODE = 256
    };
    struct option known[COUNT_OF(flags) + 1] = { 0 };
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        known[i] = (struct option){ flags[i].name,
                                    flags[i].presence != NULL ? no_argument : required_argument,
                                    NULL, FIRST_CODE + (int)i };

    for (int code; (code = getopt_long(argc, argv, ":", known, NULL)) != -1;) {
        if (code == ':')
            return error_set(error, ERROR_IO, "%s needs a value", quoted(argv[optind - 1]).text);
        if (code < FIRST_CODE) {
            const char letter[] = { '-', (char)optopt, '\0' };
            const bool is_short = optopt != 0 && optopt < FIRST_CODE;
            return error_set(error, ERROR_IO, "unknown option '%s'; see --help",
                             quoted(is_short ? letter : argv[optind - 1]).text);
        }
        if (!set_flag(&flags[code - FIRST_CODE], optarg, error))
            return false;
    }
    return true;
}

static bool parse_command(int count, char **words, struct options *options, struct error *error)
{
    if (count == 0)
        return error_set(error, ERROR_IO, "no command; see --help");
    if (count > 1)
        return error_set(error, ERROR_IO, "'%s' follows the command", quoted(words[1]).text);
    for (size_t i = 0; i < COUNT_OF(command_names); i++) {
        if (strcmp(words[0], command_names[i]) == 0) {
            options->command = (enum command)i;
            return true;
        }
    }
    return error_set(error, ERROR_IO, "unknown command '%s'; see --help", quoted(words[0]).text);
}

static bool check_for_command(const struct options *options, struct error *error)
{
    const enum command command = options->command;
    const bool is_steady =
        command == COMMAND_GET || command == COMMAND_PUT || command == COMMAND_MULTI ||
        command == COMMAND_INCREMENT || command == COMMAND_SCAN || command == COMMAND_LOCATE ||
        command == COMMAND_MIX || (command_pipelines(command) && !command_loads(command));
    if (!is_steady && (options->calls_per_second != 0 || options->counts_refusals))
        return error_set(error, ERROR_IO,
                         "--%s is for get, put, mix, multi, increment, scan, locate, stream-echo, "
                         "redis-get and redis-put",
                         options->counts_refusals ? "count-refusals" : "rate");
    if (options->filters && command != COMMAND_SCAN)
        return error_set(error, ERROR_IO, "--filter is for scan");
    if (options->flushes_midway && command != COMMAND_MIX)
        return error_set(error, ERROR_IO, "--flush-midway is for mix");
    if (command_sets_quota(command) != (options->limit != 0))
        return error_set(error, ERROR_IO, "--limit and the limit- commands need each other");
    if (command_watches_peer(command) != (options->peer != NULL))
        return error_set(error, ERROR_IO, "--peer is for wait-copy and lag, which need it");
    if (command_watches_peer(command) && options->dataset.value_bytes < sizeof(uint64_t))
        return error_set(error, ERROR_IO, "%s tells values apart, so it needs --value-bytes of 8",
                         command_name(command));
    if ((command_visits(command) || command == COMMAND_IDLE) && options->in_flight != 1)
        return error_set(error, ERROR_IO, "%s has one call in flight on each connection",
                         command_name(command));
    if ((command == COMMAND_ECHO_SERVER || command_uses_library(command)) &&
        options->nic_address != NULL)
        return error_set(error, ERROR_IO, "%s is for kernel sockets", command_name(command));
    return command != COMMAND_ECHO || dataset_room_bytes(&options->dataset) <= ECHO_BYTES_MAX ||
           error_set(error, ERROR_IO, "an echo holds at most 1 KiB; lower --value-bytes");
}

static bool check_together(const struct options *options, struct error *error)
{
    const uint64_t calls = (uint64_t)options->connection_count * options->in_flight;
    if (calls > CALLS_IN_FLIGHT_MAX)
        return error_set(error, ERROR_IO, "--connections times --in-flight is over %d",
                         CALLS_IN_FLIGHT_MAX);
    if (calls * options_puts_per_call(options) * dataset_room_bytes(&options->dataset) >
        BYTES_IN_FLIGHT_MAX)
        return error_set(error, ERROR_IO,
                         "over 1 GiB would be in flight; lower --connections, --in-flight, "
                         "--batch or --value-bytes");
    if (calls * MAX(options->request_bytes, options->reply_bytes) > BYTES_IN_FLIGHT_MAX)
        return error_set(error, ERROR_IO,
                         "over 1 GiB would be in flight; lower --connections, "
                         "--in-flight, --request-bytes or --reply-bytes");
    if (options->gateway != NULL && options->nic_address == NULL)
        return error_set(error, ERROR_IO, "--gateway needs --nic-address");
    if (!check_for_command(options, error))
        return false;
    if (options->calls_per_second == 0)
        return true;
    return options->duration_ns >= NS_PER_SECOND / options->calls_per_second ||
           error_set(error, ERROR_IO, "--duration is too short for one call at that --rate");
}

bool options_parse(int argc, char **argv, struct options *options, struct error *error)
{
    *options = (struct options){
        .server = "127.0.0.1:16020",
        .zookeeper = "127.0.0.1:2181",
        .user = CLIENT_DEFAULT_USER,
        .table = "bench",
        .dataset = { .row_count = 1000000, .value_bytes = 100 },
        .region_count = 1,
        .connection_count = 32,
        .in_flight = 1,
        .batch_rows = 100,
        .scan_rows = 29,
        .request_bytes = STREAM_ECHO_REQUEST_BYTES_MIN,
        .reply_bytes = STREAM_ECHO_REPLY_BYTES_MIN,
        .seed = 1,
        .duration_ns = 10 * NS_PER_SECOND,
        .warm_up_ns = NS_PER_SECOND,
        .timeout_ns = 30 * NS_PER_SECOND,
    };
    if (!parse_flags(argc, argv, options, error))
        return false;
    return options->wants_help || (parse_command(argc - optind, argv + optind, options, error) &&
                                   check_together(options, error));
}
