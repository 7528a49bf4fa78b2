/*
 * DPDK 22.11 silently drops whatever passes one of its limits, so replies keep within them:
 *
 *   16 KiB in a reply, 256 keys in a dictionary   a list comes in pages
 *   no dictionary in an array                     a page's entries are keyed by their place
 *   127 bytes in a string                         a longer one is an array of pieces
 *   keys of letters, digits, _ and /              names are always values
 *   no fractions, and only printable ASCII        see fields.h
 *
 * Each client of the socket has a thread of DPDK's, on which its commands run.
 */
#include "control/stats/telemetry.h"

#include <rte_telemetry.h>

#include "base/log.h"

#define COMMAND_PREFIX "/dorsal/"
#define PIECE_BYTES (RTE_TEL_MAX_STRING_LEN - 1)
#define PAGE_BYTES_MAX 15000 /* For its entries; the rest is for what surrounds them. */

/* DPDK passes a command no context. */
static struct sampler *the_sampler;

static pthread_mutex_t counters_lock = PTHREAD_MUTEX_INITIALIZER;
static struct stats_sources counter_sources; /* Zeroed while none are offered. */

/* A client that asks for the next page gets it from the same snapshot, so no entry moves. */
struct bookmark {
    struct snapshot *snapshot;
    enum section section;
    size_t next;
};

static pthread_key_t bookmark_key;

static void drop_bookmark(void *argument)
{
    struct bookmark *bookmark = argument;
    snapshot_release(bookmark->snapshot);
    free(bookmark);
}

static void leave_bookmark(struct snapshot *snapshot, enum section section, size_t next)
{
    struct bookmark *bookmark = memory_alloc(1, sizeof *bookmark);
    *bookmark = (struct bookmark){ snapshot_retain(snapshot), section, next };
    pthread_setspecific(bookmark_key, bookmark);
}

/* NULL unless the client goes on from where it left off. Either way the bookmark is gone. */
static struct snapshot *take_bookmark(enum section section, size_t first)
{
    struct bookmark *bookmark = pthread_getspecific(bookmark_key);
    if (bookmark == NULL)
        return NULL;
    const bool goes_on = bookmark->section == section && bookmark->next == first;
    struct snapshot *snapshot = goes_on ? snapshot_retain(bookmark->snapshot) : NULL;
    pthread_setspecific(bookmark_key, NULL);
    drop_bookmark(bookmark);
    return snapshot;
}

static struct rte_tel_data *new_data(void)
{
    struct rte_tel_data *data = rte_tel_data_alloc();
    if (data == NULL)
        log_fatal("there is no memory for a reply on the stats socket");
    return data;
}

/* DPDK frees it with the reply. */
static struct rte_tel_data *add_dictionary(struct rte_tel_data *parent, const char *key)
{
    struct rte_tel_data *dictionary = new_data();
    rte_tel_data_start_dict(dictionary);
    rte_tel_data_add_dict_container(parent, key, dictionary, false);
    return dictionary;
}

static void add_text(struct rte_tel_data *dictionary, const char *key, const char *text)
{
    const size_t length = strlen(text);
    if (length <= PIECE_BYTES) {
        rte_tel_data_add_dict_string(dictionary, key, text);
        return;
    }
    struct rte_tel_data *pieces = new_data();
    rte_tel_data_start_array(pieces, RTE_TEL_STRING_VAL);
    /* DPDK keeps the first PIECE_BYTES of each. */
    for (size_t at = 0; at < length; at += PIECE_BYTES)
        rte_tel_data_add_array_string(pieces, text + at);
    rte_tel_data_add_dict_container(dictionary, key, pieces, false);
}

static void add_fields(struct rte_tel_data *dictionary, json_t *object)
{
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        if (json_is_string(value))
            add_text(dictionary, key, json_string_value(value));
        else
            rte_tel_data_add_dict_u64(dictionary, key, (uint64_t)json_integer_value(value));
    }
}

/* No less than it takes in a page, with its key and the punctuation between pieces. */
static size_t entry_bytes(const json_t *entry)
{
    const size_t bytes = json_dumpb(entry, NULL, 0, JSON_COMPACT);
    return bytes + bytes / PIECE_BYTES * sizeof "[\",\"]" + sizeof ",\"4294967295\":";
}

static size_t page_end(const json_t *list, size_t first)
{
    size_t end = first;
    for (size_t bytes = 0; end < json_array_size(list); end++) {
        bytes += entry_bytes(json_array_get(list, end));
        if (bytes > PAGE_BYTES_MAX || end - first == RTE_TEL_MAX_DICT_ENTRIES)
            break;
    }
    return end;
}

static void add_page(struct rte_tel_data *reply, struct snapshot *snapshot, enum section section,
                     size_t first)
{
    const json_t *list = snapshot->sections[section];
    const size_t end = page_end(list, first);
    rte_tel_data_add_dict_u64(reply, "taken_at_ms", (uint64_t)snapshot->taken_at_ms);
    rte_tel_data_add_dict_u64(reply, "count", json_array_size(list));
    if (end < json_array_size(list)) {
        rte_tel_data_add_dict_u64(reply, "next", end);
        leave_bookmark(snapshot, section, end);
    }
    struct rte_tel_data *entries = add_dictionary(reply, "entries");
    for (size_t i = first; i < end; i++) {
        char key[sizeof "18446744073709551615"];
        snprintf(key, sizeof key, "%zu", i);
        add_fields(add_dictionary(entries, key), json_array_get(list, i));
    }
}

static enum section section_of(const char *command)
{
    enum section section = 0;
    while (strcmp(SECTIONS[section].name, command + strlen(COMMAND_PREFIX)) != 0)
        section++;
    return section;
}

/* NULL if all is well. */
static const char *answer_with_section(struct rte_tel_data *reply, enum section section,
                                       const char *parameter)
{
    if (parameter != NULL && !SECTIONS[section].is_list)
        return "this command takes no parameter";
    if (parameter != NULL && parameter[strspn(parameter, "0123456789")] != '\0')
        return "the parameter is the place of the first entry, a number from 0";
    const size_t first = parameter == NULL ? 0 : strtoul(parameter, NULL, 10);

    const char *failure = NULL;
    struct snapshot *snapshot = take_bookmark(section, first);
    if (snapshot == NULL)
        snapshot = sampler_get(the_sampler, SNAPSHOT_PATIENCE_MS, &failure);
    if (snapshot == NULL)
        return failure;
    if (SECTIONS[section].is_list)
        add_page(reply, snapshot, section, first);
    else
        add_fields(reply, snapshot->sections[section]);
    snapshot_release(snapshot);
    return NULL;
}

static int answer_section(const char *command, const char *parameter, struct rte_tel_data *reply)
{
    rte_tel_data_start_dict(reply);
    const char *failure = answer_with_section(reply, section_of(command), parameter);
    if (failure != NULL)
        add_text(reply, "error", failure);
    return 0;
}

static void add_counters(void *reply)
{
    json_t *counters = snapshot_counters(&counter_sources);
    rte_tel_data_start_dict(reply);
    add_fields(reply, counters);
    json_decref(counters);
}

static int answer_counters(const char *command, const char *parameter, struct rte_tel_data *reply)
{
    (void)command, (void)parameter;
    pthread_mutex_lock(&counters_lock);
    const bool is_offered = counter_sources.control != NULL;
    if (is_offered)
        executor_call(counter_sources.control, add_counters, reply);
    pthread_mutex_unlock(&counters_lock);
    return is_offered ? 0 : -1;
}

void telemetry_offer_counters(const struct stats_sources *sources)
{
    pthread_mutex_lock(&counters_lock);
    counter_sources = sources != NULL ? *sources : (struct stats_sources){ 0 };
    pthread_mutex_unlock(&counters_lock);
}

static void add_command(const char *name, telemetry_cb answer, const char *content, bool is_list)
{
    char *command = memory_format(COMMAND_PREFIX "%s", name);
    char *help =
        memory_format("Returns %s. %s", content,
                      is_list ? "Parameters: int first entry (optional)" : "Takes no parameters");
    if (rte_telemetry_register_cmd(command, answer, help) != 0)
        log_warning("cannot add %s to the telemetry socket", command);
    free(help);
    free(command);
}

void telemetry_register(struct sampler *sampler)
{
    the_sampler = sampler;
    pthread_key_create(&bookmark_key, drop_bookmark);
    add_command("stats", answer_counters, "the counters of all cores", false);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        add_command(SECTIONS[i].name, answer_section, SECTIONS[i].content, SECTIONS[i].is_list);
}
