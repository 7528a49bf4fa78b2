#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/coprocessors.h"
#include "base/file_system.h"
#include "base/site_file.h"

#define SITE_FILE_BYTES_MAX (4 * MIB)
#define HOSTNAME_BYTES_MAX 100 /* A WAL's file name holds it twice. */

struct setting;

/* Stores the value in the setting's field and returns NULL, or says what is wrong with it. */
typedef const char *value_parser(const struct setting *setting, const char *value, void *field,
                                 struct arena *arena);

static value_parser parse_number, parse_size, parse_flag, parse_root, parse_host, parse_znode,
    parse_text, parse_directories, parse_rate_limiter, parse_default_limit, check_coprocessors,
    parse_version, refuse;

struct setting {
    const char *key; /* A glob pattern. */
    value_parser *parse;
    const char *default_value; /* For a refusal, the one value that asks for nothing. */
    size_t offset;
    int64_t min;
    int64_t max;
    const char *feature; /* What a refusal lacks. */
    const char *const *choices;
    bool is_harmless;
    bool is_for_members;
};

#define FIELD(name) .offset = offsetof(struct settings, name)

#define QUOTA "hbase.quota."
#define DEFAULT_LIMIT(name, field)                                                             \
    {                                                                                          \
        QUOTA "default.user.machine." name, parse_default_limit, "-1", FIELD(quotas.field), 1, \
            INT32_MAX                                                                          \
    }
#define MEMBERS_REFUSE(key, harmless_value, what)                              \
    {                                                                          \
        key, refuse, harmless_value, .feature = (what), .is_for_members = true \
    }
#define AVERAGE_RATE_LIMITER "org.apache.hadoop.hbase.quotas.AverageIntervalRateLimiter"
#define FIXED_RATE_LIMITER "org.apache.hadoop.hbase.quotas.FixedIntervalRateLimiter"

static const struct setting table[] = {
    { "hbase.rootdir", parse_root, "./data", FIELD(root_path) },
    { "hbase.unsafe.regionserver.hostname", parse_host, NULL, FIELD(hostname) },
    { "zookeeper.znode.parent", parse_znode, "/hbase", FIELD(znode_parent) },
    { "hbase.regionserver.port", parse_number, "16020", FIELD(port), 0, UINT16_MAX },
    { "hbase.zookeeper.property.clientPort", parse_number, "2181", FIELD(lookup_port), 0,
      UINT16_MAX },
    { "zookeeper.session.timeout", parse_number, "90000", FIELD(session_timeout_ms), 100, 3600000 },
    { "hbase.ipc.max.request.size", parse_size, "256m", FIELD(request_bytes_max), KIB, INT32_MAX },
    { "hbase.ipc.server.max.callqueue.size", parse_size, "1g", FIELD(queued_bytes_max), KIB,
      INT64_MAX },
    { "hbase.server.scanner.max.result.size", parse_size, "100m", FIELD(result_bytes_max), 1, GIB },
    { "hbase.table.max.rowsize", parse_size, "1g", FIELD(row_bytes_max), 1, INT32_MAX },
    { "hbase.server.keyvalue.maxsize", parse_size, "10m", FIELD(cell_bytes_max), -1, INT32_MAX },
    { "hbase.client.scanner.timeout.period", parse_number, "60000", FIELD(scanner_lease_ms), 1,
      INT32_MAX },
    { "hbase.wal.hsync", parse_flag, "false", FIELD(wal_always_syncs) },
    { "hbase.hlog.split.skip.errors", parse_flag, "false", FIELD(replay_skips_errors) },
    { "dorsal.scanners.max", parse_number, "65536", FIELD(scanners_max), 1, 1 << 20 },
    { "dorsal.connection.stall.timeout.ms", parse_number, "120000", FIELD(stall_timeout_ms), 1,
      INT32_MAX },
    { "replication.sink.client.retries.number", parse_number, "4", FIELD(sink_retries), 0,
      INT32_MAX },
    { "replication.sink.client.ops.timeout", parse_number, "10000", FIELD(sink_timeout_ms), 1,
      INT32_MAX },
    { "dorsal.memory.budget", parse_size, NULL, FIELD(memory_budget_bytes), MIB, INT64_MAX },
    { "dorsal.idle.spin.us", parse_number, NULL, FIELD(idle_spin_us), -1, INT32_MAX },
    { "hbase.hregion.max.filesize", parse_size, "10g", FIELD(region_bytes_max), KIB, INT64_MAX },
    { "hbase.regionserver.region.split.policy", parse_text,
      "org.apache.hadoop.hbase.regionserver.SteppingSplitPolicy", FIELD(split_policy) },
    { "hbase.io.compress.zstd.codec", parse_text, NULL, FIELD(zstd_codec) },
    { "dorsal.bulkload.directories", parse_directories, NULL, FIELD(bulk_load_directories) },
    { "dorsal.endpoints", parse_directories, NULL, FIELD(endpoint_paths) },
    { .key = "hbase.coprocessor.*region.classes", .parse = check_coprocessors },

    { QUOTA "enabled", parse_flag, "false", FIELD(quotas.is_enabled) },
    { QUOTA "refresh.period", parse_number, "43200000", FIELD(quotas.refresh_period_ms), 1,
      INT32_MAX },
    { QUOTA "rate.limiter", parse_rate_limiter, AVERAGE_RATE_LIMITER,
      FIELD(quotas.refills_in_steps) },
    { QUOTA "rate.limiter.refill.interval.ms", parse_number, "1000", FIELD(quotas.refill_step_ms),
      1, INT64_MAX },
    { QUOTA "read.capacity.unit", parse_number, "1024", FIELD(quotas.read_unit_bytes), 1,
      INT32_MAX },
    { QUOTA "write.capacity.unit", parse_number, "1024", FIELD(quotas.write_unit_bytes), 1,
      INT32_MAX },
    { QUOTA "use.result.size.bytes", parse_flag, "false", FIELD(quotas.counts_only_results) },
    { QUOTA "remove.on.table.delete", parse_flag, "true", FIELD(quotas.goes_with_table) },
    DEFAULT_LIMIT("request.num", default_requests),
    DEFAULT_LIMIT("request.size", default_request_bytes),
    DEFAULT_LIMIT("read.num", default_reads),
    DEFAULT_LIMIT("read.size", default_read_bytes),
    DEFAULT_LIMIT("write.num", default_writes),
    DEFAULT_LIMIT("write.size", default_write_bytes),
    DEFAULT_LIMIT("atomic.request.num", default_atomic_requests),
    DEFAULT_LIMIT("atomic.read.size", default_atomic_read_bytes),
    DEFAULT_LIMIT("atomic.write.size", default_atomic_write_bytes),
    { QUOTA "default.user.machine.request.handler.usage.ms", refuse, "-1",
      .feature = "a limit on handlers' time" },
    { QUOTA "user.override.key", refuse, NULL,
      .feature = "a quota's user from a request's attribute" },

    /* To ignore one of these would put data or access at risk. */
    { "hbase.security.authentication", refuse, "simple", .feature = "Kerberos" },
    { "hadoop.security.authentication", refuse, "simple", .feature = "Kerberos" },
    { "hbase.security.authorization", refuse, "false", .feature = "access control" },
    { "hadoop.security.authorization", refuse, "false", .feature = "access control" },
    { "hbase.security.visibility.mutations.checkauths", refuse, "false",
      .feature = "cell visibility" },
    { "hbase.coprocessor.*classes", refuse, NULL, .feature = "loading coprocessors" },
    { "hbase.rpc.protection", refuse, "authentication", .feature = "SASL protection" },
    { "hbase.rpc.crypto.encryption.aes.enabled", refuse, "false", .feature = "RPC encryption" },
    { "hbase.server.netty.tls.enabled", refuse, "false", .feature = "TLS" },
    { "hbase.zookeeper.property.secureClientPort", refuse, NULL, .feature = "TLS" },
    { "hbase.crypto.keyprovider", refuse, NULL, .feature = "encryption" },
    { "hbase.regionserver.wal.encryption", refuse, "false", .feature = "encryption" },
    { "hbase.data.umask.enable", refuse, "false", .feature = "a umask other than the process's" },
    { "hbase.snapshot.before.destructive.action.enabled", refuse, "false",
      .feature = "a snapshot before data is dropped" },
    { "hbase.store.file-tracker.impl", refuse, "DEFAULT", .feature = "that store file tracker" },
    { "hbase.hstore.engine.class", refuse,
      "org.apache.hadoop.hbase.regionserver.DefaultStoreEngine", .feature = "that store engine" },
    { "hbase.io.compress.zstd.dictionary", refuse, NULL, .feature = "a ZSTD dictionary" },
    { "hbase.regionserver.region.split_restriction.type", refuse, "None",
      .feature = "restricting split rows" },
    { "hbase.wal.dir", refuse, NULL, .feature = "a separate WAL directory" },
    { "hbase.hregion.keyvalue.timestamp.slop.millisecs", refuse, NULL,
      .feature = "a limit on future timestamps" },

    /* In HBase's order of versions, this one is below every release of 2.6. */
    { "dorsal.member.version", parse_version, "2.6.0-dorsal-member", FIELD(member_version) },
    { "hbase.regionserver.msginterval", parse_number, "3000", FIELD(report_period_ms), 10, 3600000,
      .is_for_members = true },
    /* With these, the other servers would write files, or expect work, that Dorsal does not know.
     */
    MEMBERS_REFUSE("hbase.split.wal.zk.coordinated", "false", "splitting WALs through ZooKeeper"),
    MEMBERS_REFUSE("hbase.wal.split.to.hfile", "false", "splitting WALs into HFiles"),
    MEMBERS_REFUSE("hbase.regionserver.wal.enablecompression", "false", "WAL compression"),
    MEMBERS_REFUSE("hbase.meta.replica.count", "1", "a region replica"),
    MEMBERS_REFUSE("hbase.replication.bulkload.enabled", "false", "replicating bulk loads"),
    MEMBERS_REFUSE("hbase.replication.peer.storage.impl", "zookeeper",
                   "keeping peers outside ZooKeeper"),
};

static const char *refuse(const struct setting *setting, const char *value, void *field,
                          struct arena *arena)
{
    (void)field;
    if (setting->default_value != NULL && strcasecmp(value, setting->default_value) == 0)
        return NULL;
    return arena_format(arena, "%s is not implemented in Dorsal", setting->feature);
}

static const char *check_coprocessors(const struct setting *setting, const char *value, void *field,
                                      struct arena *arena)
{
    (void)setting, (void)field, (void)arena;
    return coprocessor_list_is_built_in(value)
               ? NULL
               : "loading coprocessors is not implemented in Dorsal, which has only "
                 "MultiRowMutationEndpoint and AggregateImplementation built in";
}

/* Decimal, or hexadecimal after 0x, as Hadoop reads numbers. Each unit is 1024 of the last. */
static bool read_number(const struct setting *setting, const char *value, const char *units,
                        int64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoll(value, &end, strncasecmp(value, "0x", 2) == 0 ? 16 : 10);
    if (end == value || errno != 0)
        return false;
    if (*end != '\0') {
        const char *unit = strchr(units, tolower((unsigned char)*end));
        if (unit == NULL || end[1] != '\0' ||
            __builtin_mul_overflow(*number, INT64_C(1024) << (10 * (unit - units)), number))
            return false;
    }
    return *number >= setting->min && *number <= setting->max;
}

static const char *parse_number(const struct setting *setting, const char *value, void *field,
                                struct arena *arena)
{
    if (read_number(setting, value, "", field))
        return NULL;
    return arena_format(arena, "it must be a whole number from %" PRId64 " to %" PRId64,
                        setting->min, setting->max);
}

static const char *parse_size(const struct setting *setting, const char *value, void *field,
                              struct arena *arena)
{
    if (read_number(setting, value, "kmgt", field))
        return NULL;
    return arena_format(arena,
                        "it must be from %" PRId64 " to %" PRId64
                        " bytes: digits, then k, m, g, t or nothing",
                        setting->min, setting->max);
}

static const char *parse_decimal(const struct setting *setting, const char *value, void *field,
                                 struct arena *arena)
{
    char *end;
    const double number = strtod(value, &end);
    *(double *)field = number;
    /* Java writes a float as 1.2F. */
    if (end != value && (*end == '\0' || strcasecmp(end, "f") == 0) &&
        number >= (double)setting->min && number <= (double)setting->max)
        return NULL;
    return arena_format(arena, "it must be a number from %" PRId64 " to %" PRId64, setting->min,
                        setting->max);
}

static const char *parse_text(const struct setting *setting, const char *value, void *field,
                              struct arena *arena)
{
    (void)setting, (void)arena;
    *(const char **)field = value;
    return NULL;
}

static const char *parse_directories(const struct setting *setting, const char *value, void *field,
                                     struct arena *arena)
{
    parse_text(setting, value, field, arena);
    bool is_absolute = value[0] == '/';
    for (const char *comma = strchr(value, ','); comma != NULL; comma = strchr(comma + 1, ','))
        is_absolute &= comma[1] == '/';
    return is_absolute ? NULL : "it must be absolute paths, with only a comma between each two";
}

static const char *parse_flag(const struct setting *setting, const char *value, void *field,
                              struct arena *arena)
{
    (void)setting, (void)arena;
    const bool is_true = strcasecmp(value, "true") == 0;
    *(bool *)field = is_true;
    return is_true || strcasecmp(value, "false") == 0 ? NULL : "it must be true or false";
}

static const char *parse_rate_limiter(const struct setting *setting, const char *value, void *field,
                                      struct arena *arena)
{
    (void)setting, (void)arena;
    const bool is_fixed = strcmp(value, FIXED_RATE_LIMITER) == 0;
    *(bool *)field = is_fixed;
    return is_fixed || strcmp(value, AVERAGE_RATE_LIMITER) == 0 ? NULL
                                                                : "it must be " AVERAGE_RATE_LIMITER
                                                                  " or " FIXED_RATE_LIMITER;
}

static const char *parse_default_limit(const struct setting *setting, const char *value,
                                       void *field, struct arena *arena)
{
    *(int64_t *)field = -1;
    return strcmp(value, "-1") == 0 ? NULL : parse_number(setting, value, field, arena);
}

static const char *list_choices(const char *const *choices, struct arena *arena)
{
    const char *list = choices[0];
    for (size_t i = 1; choices[i] != NULL; i++)
        list =
            arena_format(arena, "%s%s %s", list, choices[i + 1] == NULL ? " or" : ",", choices[i]);
    return list;
}

static const char *parse_choice(const struct setting *setting, const char *value, void *field,
                                struct arena *arena)
{
    for (int i = 0; setting->choices[i] != NULL; i++) {
        if (strcasecmp(value, setting->choices[i]) == 0) {
            *(int *)field = i;
            return NULL;
        }
    }
    return arena_format(arena, "it must be %s", list_choices(setting->choices, arena));
}

/* Hadoop's paths look like URIs, but take every character as it stands: %20 is not a space. */
const char *settings_root_fault(const char *uri, const char **path)
{
    *path = uri;
    if (uri[strcspn(uri, ":/")] != ':')
        return NULL;
    if (strncasecmp(uri, "file:/", strlen("file:/")) != 0)
        return "a root directory other than file:/PATH is not implemented in Dorsal";
    *path = uri + strlen("file:");
    if ((*path)[1] == '/')
        *path += strlen("//");
    return (*path)[0] == '/' ? NULL : "it names a host; write file:///PATH";
}

static const char *parse_root(const struct setting *setting, const char *value, void *field,
                              struct arena *arena)
{
    (void)setting, (void)arena;
    return settings_root_fault(value, field);
}

/* A master reads each number as a Java int, and takes no request to split from below 2.0. */
static const char *parse_version(const struct setting *setting, const char *value, void *field,
                                 struct arena *arena)
{
    parse_text(setting, value, field, arena);
    regex_t form;
    regcomp(&form, "^[2-9][.][0-9]{1,3}([.-][A-Za-z0-9]{1,9}){0,8}$", REG_EXTENDED | REG_NOSUB);
    const bool is_version = regexec(&form, value, 0, NULL, 0) == 0;
    regfree(&form);
    return is_version ? NULL : "it must be a version from 2.0 up, such as 2.6.4 or 2.6.4-hadoop3";
}

static const char *parse_host(const struct setting *setting, const char *value, void *field,
                              struct arena *arena)
{
    (void)setting;
    *(const char **)field = value;
    if (strlen(value) <= HOSTNAME_BYTES_MAX && fnmatch("*[!A-Za-z0-9._-]*", value, 0) != 0)
        return NULL;
    return arena_format(arena, "it must be a host name or IPv4 address of at most %d characters",
                        HOSTNAME_BYTES_MAX);
}

const char *settings_znode_fault(const char *path)
{
    const size_t length = strlen(path);
    if (path[0] == '/' && path[length - 1] != '/' && strstr(path, "//") == NULL && length < 256)
        return NULL;
    return "it must be a path such as /hbase, of at most 255 bytes and with no slash at the end";
}

static const char *parse_znode(const struct setting *setting, const char *value, void *field,
                               struct arena *arena)
{
    (void)setting, (void)arena;
    *(const char **)field = value;
    return settings_znode_fault(value);
}

struct assignment {
    struct site_property property;
    size_t position;
    bool is_definition;
};

static void add_assignment(struct buffer *assignments, struct site_property property,
                           bool is_definition)
{
    const struct assignment assignment = { property, buffer_length(assignments), is_definition };
    buffer_append(assignments, span_of(&assignment, sizeof assignment));
}

static void add_from_file(void *assignments, struct site_property property)
{
    add_assignment(assignments, property, false);
}

static bool collect(const struct settings_sources *sources, struct buffer *assignments,
                    struct arena *arena, struct error *error)
{
    struct span content;
    if (sources->site_path != NULL &&
        !(file_system_read_whole(posix_file_system(), sources->site_path, SITE_FILE_BYTES_MAX,
                                 arena, &content, error) &&
          site_file_parse(content, sources->site_path, arena, add_from_file, assignments, error)))
        return false;

    for (size_t i = 0; i < sources->definition_count; i++) {
        const char *text = sources->definitions[i];
        const size_t key_bytes = strcspn(text, "=");
        if (key_bytes == 0 || text[key_bytes] == '\0')
            return error_set(error, ERROR_IO, "-D takes key=value, not '%s'", text);
        const struct site_property property = {
            .key = site_text_trim(span_of(text, key_bytes), arena),
            .value = site_text_trim(span_of_text(text + key_bytes + 1), arena),
        };
        add_assignment(assignments, property, true);
    }
    return true;
}

static struct setting setting_of(const struct tunable *tunable)
{
    static value_parser *const parsers[] = { [TUNABLE_NUMBER] = parse_number,
                                             [TUNABLE_SIZE] = parse_size,
                                             [TUNABLE_DECIMAL] = parse_decimal,
                                             [TUNABLE_FLAG] = parse_flag,
                                             [TUNABLE_CHOICE] = parse_choice };
    return (struct setting){ .key = tunable->key,
                             .parse = parsers[tunable->kind],
                             .min = tunable->min,
                             .max = tunable->max,
                             .choices = tunable->choices,
                             .is_harmless = tunable->is_harmless };
}

static const char *default_of(const struct tunable *tunable, const void *field, struct arena *arena)
{
    if (tunable->kind == TUNABLE_DECIMAL)
        return arena_format(arena, "%g", *(const double *)field);
    if (tunable->kind == TUNABLE_FLAG)
        return *(const bool *)field ? "true" : "false";
    if (tunable->kind == TUNABLE_CHOICE)
        return tunable->choices[*(const int *)field];
    return arena_format(arena, "%" PRId64, *(const int64_t *)field);
}

static const char *range_of(const struct setting *setting, struct arena *arena)
{
    if (setting->parse == refuse)
        return "refused";
    if (setting->parse == parse_flag)
        return "true or false";
    if (setting->parse == parse_rate_limiter)
        return AVERAGE_RATE_LIMITER " or " FIXED_RATE_LIMITER;
    if (setting->choices != NULL)
        return list_choices(setting->choices, arena);
    if (setting->min == setting->max)
        return "text";
    return arena_format(arena, "%s%" PRId64 " to %" PRId64,
                        setting->parse == parse_default_limit ? "-1, or " : "", setting->min,
                        setting->max);
}

static void list_setting(FILE *out, const struct setting *setting, struct arena *arena)
{
    fprintf(out, "%s\t%s\t%s\n", setting->key,
            setting->default_value != NULL ? setting->default_value : "", range_of(setting, arena));
}

static void list_settings(const struct settings_sources *sources, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        list_setting(sources->listing, &table[i], arena);
    for (size_t i = 0; i < sources->tunable_count; i++) {
        const struct tunable *tunable = &sources->tunables[i];
        struct setting setting = setting_of(tunable);
        setting.default_value =
            default_of(tunable, (const char *)sources->tuned + tunable->offset, arena);
        list_setting(sources->listing, &setting, arena);
    }
}

/* Gives the setting's field, or NULL if there is no such key. */
static void *find_setting(struct settings *settings, const struct settings_sources *sources,
                          const char *key, struct setting *found)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        *found = table[i];
        if (fnmatch(found->key, key, 0) == 0 && (sources->is_for_member || !found->is_for_members))
            return (char *)settings + found->offset;
    }
    for (size_t i = 0; i < sources->tunable_count; i++) {
        const struct tunable *tunable = &sources->tunables[i];
        *found = setting_of(tunable);
        if (strcmp(tunable->key, key) == 0)
            return (char *)sources->tuned + tunable->offset;
    }
    return NULL;
}

static bool apply(struct settings *settings, const struct settings_sources *sources,
                  struct site_property property, struct error *error)
{
    if (property.value[0] == '\0')
        return true;
    struct setting setting;
    void *field = find_setting(settings, sources, property.key, &setting);
    if (field == NULL && strncmp(property.key, "dorsal.", strlen("dorsal.")) == 0)
        return error_set(error, ERROR_IO, "there is no setting %s", property.key);
    if (field == NULL) {
        settings->ignored_keys[settings->ignored_key_count++] = property.key;
        return true;
    }
    const char *complaint = strstr(property.value, "${") != NULL
                                ? "expanding ${variables} is not implemented in Dorsal"
                                : setting.parse(&setting, property.value, field, &settings->arena);
    if (complaint != NULL && setting.is_harmless) {
        settings->ignored_keys[settings->ignored_key_count++] = property.key;
        return true;
    }
    return complaint == NULL || error_set(error, ERROR_IO, "cannot use %s=%.200s: %s", property.key,
                                          property.value, complaint);
}

static int by_key_then_position(const void *left, const void *right)
{
    const struct assignment *a = left;
    const struct assignment *b = right;
    const int order = strcmp(a->property.key, b->property.key);
    return order != 0 ? order : (a->position > b->position) - (a->position < b->position);
}

static bool is_quota_detail(const char *key)
{
    return strncmp(key, QUOTA, strlen(QUOTA)) == 0 && strcmp(key, QUOTA "enabled") != 0;
}

/*
 * Only the value that wins for a key is checked, so -D can mend what a shared file says.
 * The details of quotas come last, since they count only where quotas are enabled.
 */
static bool apply_winners(struct settings *settings, const struct settings_sources *sources,
                          struct span collected, struct error *error)
{
    const size_t count = collected.len / sizeof(struct assignment);
    struct assignment *sorted = ARENA_NEW(&settings->arena, struct assignment, count);
    span_put((uint8_t *)sorted, collected);
    qsort(sorted, count, sizeof *sorted, by_key_then_position);
    settings->ignored_keys = ARENA_NEW(&settings->arena, const char *, count);

    size_t detail_count = 0;
    struct site_property *details = ARENA_NEW(&settings->arena, struct site_property, count);
    for (size_t i = 0; i < count;) {
        struct site_property winner = sorted[i].property;
        for (i++; i < count && strcmp(sorted[i].property.key, winner.key) == 0; i++)
            if (!winner.is_final || sorted[i].is_definition)
                winner = sorted[i].property;
        if (is_quota_detail(winner.key))
            details[detail_count++] = winner;
        else if (!apply(settings, sources, winner, error))
            return false;
    }
    for (size_t i = 0; i < detail_count; i++) {
        if (!settings->quotas.is_enabled)
            settings->ignored_keys[settings->ignored_key_count++] = details[i].key;
        else if (!apply(settings, sources, details[i], error))
            return false;
    }
    return true;
}

bool settings_load(struct settings *settings, const struct settings_sources *sources,
                   struct error *error)
{
    *settings = (struct settings){ .memory_budget_bytes = SETTING_AUTOMATIC,
                                   .idle_spin_us = SETTING_AUTOMATIC };
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++)
        if (setting->default_value != NULL)
            setting->parse(setting, setting->default_value, (char *)settings + setting->offset,
                           &settings->arena);
    if (sources->listing != NULL)
        list_settings(sources, &settings->arena);

    struct buffer assignments = { 0 };
    const bool is_loaded = collect(sources, &assignments, &settings->arena, error) &&
                           apply_winners(settings, sources, buffer_span(&assignments), error);
    buffer_release(&assignments);
    return is_loaded;
}

void settings_release(struct settings *settings)
{
    arena_release(&settings->arena);
}
