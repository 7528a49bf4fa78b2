#include "control/command_line.h"

#include <getopt.h>
#include <stdlib.h>

const char command_line_help[] =
    "Usage: dorsald [EAL options --] [options]\n"
    "Serves HBase's protocol as master and RegionServer of a single node, or as a\n"
    "RegionServer of an HBase cluster.\n"
    "\n"
    "  --data DIR               the root directory (./data)\n"
    "  --listen HOST:PORT       where to serve (127.0.0.1:16020); port 0 picks a free one\n"
    "  --lookup-port PORT       where to answer ZooKeeper lookups (2181); 0 for nowhere\n"
    "  --zookeeper HOST:PORT[,...][:/parent]\n"
    "                           publish this node in a ZooKeeper, and answer no lookups\n"
    "  --join                   with --zookeeper: serve the cluster that is there, under its\n"
    "                           own master; --data is that cluster's root directory\n"
    "  --nic-address IP/PREFIX  serve on the EAL's ports, through Dorsal's own TCP\n"
    "  --gateway IP             the router for those ports\n"
    "  --http HOST:PORT         where to serve the status page, /metrics, /jmx and /health\n"
    "  --conf FILE              read settings from an hbase-site.xml\n"
    "  -D key=value             a setting, which overrides the file\n"
    "  --print-settings         print each setting's key, default and range\n"
    "  --help, --version\n"
    "\n"
    "Without EAL options it runs an lcore on each allowed CPU, and uses no devices\n"
    "and no hugepages.\n"
    "\n"
    "There is no authentication: whoever can connect can read and delete every table.\n";

enum flag {
    FLAG_DATA,
    FLAG_LISTEN,
    FLAG_LOOKUP_PORT,
    FLAG_NIC_ADDRESS,
    FLAG_GATEWAY,
    FLAG_CONF,
    FLAG_PRINT_SETTINGS,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_ZOOKEEPER,
    FLAG_HTTP,
    FLAG_JOIN,
    FLAG_COUNT,
};

/* getopt_long returns this plus the flag, which is clear of every short option. */
#define FLAG_CODE 256

static const struct option flags[FLAG_COUNT + 1] = {
    { "data", required_argument, NULL, FLAG_CODE + FLAG_DATA },
    { "listen", required_argument, NULL, FLAG_CODE + FLAG_LISTEN },
    { "lookup-port", required_argument, NULL, FLAG_CODE + FLAG_LOOKUP_PORT },
    { "nic-address", required_argument, NULL, FLAG_CODE + FLAG_NIC_ADDRESS },
    { "gateway", required_argument, NULL, FLAG_CODE + FLAG_GATEWAY },
    { "conf", required_argument, NULL, FLAG_CODE + FLAG_CONF },
    { "print-settings", no_argument, NULL, FLAG_CODE + FLAG_PRINT_SETTINGS },
    { "help", no_argument, NULL, FLAG_CODE + FLAG_HELP },
    { "version", no_argument, NULL, FLAG_CODE + FLAG_VERSION },
    { "zookeeper", required_argument, NULL, FLAG_CODE + FLAG_ZOOKEEPER },
    { "http", required_argument, NULL, FLAG_CODE + FLAG_HTTP },
    { "join", no_argument, NULL, FLAG_CODE + FLAG_JOIN },
};

struct words {
    const char *values[FLAG_COUNT]; /* NULL for a flag that was not given. */
    const char **definitions;
    size_t definition_count;
};

static bool take_flag(struct words *words, enum flag flag, struct error *error)
{
    const char *name = flags[flag].name;
    if (flag == FLAG_CONF && words->values[flag] != NULL)
        return error_set(error, ERROR_IO, "--%s may be given only once", name);
    /* getopt would take the next option for a value that was left out. */
    if (optarg != NULL && (optarg[0] == '\0' || strncmp(optarg, "--", 2) == 0))
        return error_set(error, ERROR_IO, "--%s needs a value", name);
    words->values[flag] = optarg != NULL ? optarg : name;
    return true;
}

static bool take_words(int argc, char **argv, struct words *words, struct error *error)
{
    optind = 0;
    for (int at = 1, code; (code = getopt_long(argc, argv, "+:hD:", flags, NULL)) != -1;
         at = optind) {
        if (code == ':')
            return error_set(error, ERROR_IO, "%s needs a value", argv[at]);
        if (code == '?')
            return error_set(error, ERROR_IO,
                             "bad option %s; see --help, and put -- after the EAL's options",
                             argv[at]);
        if (code == 'D')
            words->definitions[words->definition_count++] = optarg;
        else if (!take_flag(words, code == 'h' ? FLAG_HELP : (enum flag)(code - FLAG_CODE), error))
            return false;
    }
    return optind == argc ||
           error_set(error, ERROR_IO, "unexpected argument '%s'; see --help", argv[optind]);
}

static bool read_lookup_port(const char *text, struct command_line *line, struct error *error)
{
    line->lookup_port = (uint16_t)line->settings.lookup_port;
    if (text == NULL)
        return true;
    const unsigned long port = strtoul(text, NULL, 10);
    line->lookup_port = (uint16_t)port;
    return (text[strspn(text, "0123456789")] == '\0' && port <= UINT16_MAX) ||
           error_set(error, ERROR_IO, "--lookup-port takes a port up to 65535, not '%s'", text);
}

static bool read_registry(const struct words *words, struct command_line *line, struct error *error)
{
    const char *key = words->values[FLAG_ZOOKEEPER];
    if (key == NULL && line->joins)
        return error_set(error, ERROR_IO, "--join needs --zookeeper");
    if (key == NULL)
        return read_lookup_port(words->values[FLAG_LOOKUP_PORT], line, error);
    if (words->values[FLAG_LOOKUP_PORT] != NULL)
        return error_set(error, ERROR_IO, "--zookeeper and --lookup-port exclude each other");
    struct error cause;
    return cluster_key_parse(key, line->settings.znode_parent, &line->settings.arena,
                             &line->zookeeper, &cause) ||
           error_set(error, ERROR_IO, "--zookeeper: %s", cause.message);
}

static bool read_addresses(const struct words *words, struct command_line *line,
                           struct error *error)
{
    const char *listen = words->values[FLAG_LISTEN];
    const char *nic_address = words->values[FLAG_NIC_ADDRESS];
    const char *gateway = words->values[FLAG_GATEWAY];
    const char *http = words->values[FLAG_HTTP];
    struct error cause;
    line->listen = (struct endpoint){ INADDR_LOOPBACK, (uint16_t)line->settings.port };
    if (listen != NULL && !endpoint_parse(listen, &line->listen, &cause))
        return error_set(error, ERROR_IO, "--listen: %s", cause.message);
    line->serves_http = http != NULL;
    if (line->serves_http && !endpoint_parse(http, &line->http, &cause))
        return error_set(error, ERROR_IO, "--http: %s", cause.message);
    if (gateway != NULL && nic_address == NULL)
        return error_set(error, ERROR_IO, "--gateway needs --nic-address");
    line->uses_nic = nic_address != NULL;
    if (line->uses_nic && !nic_options_parse(nic_address, gateway, &line->nic, error))
        return false;
    line->uses_sockets =
        !line->uses_nic || (listen != NULL && line->listen.address != line->nic.address);
    return read_registry(words, line, error);
}

static bool interpret(const struct words *words, struct command_line *line, struct error *error)
{
    line->wants_help = words->values[FLAG_HELP] != NULL;
    line->wants_version = words->values[FLAG_VERSION] != NULL;
    if (line->wants_help || line->wants_version)
        return true;
    line->joins = words->values[FLAG_JOIN] != NULL;
    line->has_listed_settings = words->values[FLAG_PRINT_SETTINGS] != NULL;
    const struct settings_sources sources = { .listing = line->has_listed_settings ? stdout : NULL,
                                              .site_path = words->values[FLAG_CONF],
                                              .definitions = words->definitions,
                                              .definition_count = words->definition_count,
                                              .is_for_member = line->joins };
    if (!tuning_load(&line->settings, &line->tuning, sources, error))
        return false;
    const char *data = words->values[FLAG_DATA];
    /* hdfs://host/hbase is also a relative path, which nobody means by it. */
    if (data != NULL && strstr(data, ":/") == data + strcspn(data, ":/"))
        return error_set(error, ERROR_IO, "--data takes a path, not the URI %s", data);
    line->data_path = data != NULL ? data : line->settings.root_path;
    return read_addresses(words, line, error);
}

bool command_line_parse(int argc, char **argv, struct command_line *line, struct error *error)
{
    *line = (struct command_line){ 0 };
    struct words words = { .definitions = memory_alloc((size_t)argc, sizeof(const char *)) };
    const bool is_valid = take_words(argc, argv, &words, error) && interpret(&words, line, error);
    free(words.definitions);
    return is_valid;
}

void command_line_release(struct command_line *line)
{
    settings_release(&line->settings);
}
