/*
 * libdorsal by remote control, for tests that script its servers. Arguments are NAME=VALUE options.
 * Each line of input is a command on the table "t", and is answered by lines of tab-separated
 * fields, the last of which is "ok", or "error" and the error's kind, server, exception and
 * message.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"
#include "rpc/client/dorsal.h"

#define WORDS_MAX 4

static struct dorsal_options options = { .linger_ms = DORSAL_NONE };
static struct dorsal_mutator_options mutator_options;
static struct dorsal *connection;
static struct dorsal_table *table;
static struct dorsal_mutator *mutator;
static struct dorsal_error error;

static void set_option(const char *name, const char *value)
{
    const struct {
        const char *name;
        uint32_t *field;
    } numbers[] = {
        { "retries", &options.retries },
        { "pause_ms", &options.pause_ms },
        { "rpc_timeout_ms", &options.rpc_timeout_ms },
        { "operation_timeout_ms", &options.operation_timeout_ms },
        { "linger_ms", &options.linger_ms },
        { "tasks_in_total", &mutator_options.tasks_in_total },
        { "tasks_per_region", &mutator_options.tasks_per_region },
    };
    const uint32_t number = (uint32_t)strtoul(value, NULL, 10);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (strcmp(name, numbers[i].name) == 0)
            *numbers[i].field = number;
    if (strcmp(name, "bootstrap") == 0)
        options.bootstrap = value;
    else if (strcmp(name, "zookeeper") == 0)
        options.zookeeper = value;
    else if (strcmp(name, "user") == 0)
        options.user = value;
    else if (strcmp(name, "buffer_bytes") == 0)
        mutator_options.buffer_bytes = number;
    else if (strcmp(name, "backlog_bytes") == 0)
        mutator_options.backlog_bytes = number;
    else if (strcmp(name, "keeps_failed_rows") == 0)
        mutator_options.keeps_failed_rows = number != 0;
}

static void print_error(const struct dorsal_error *cause)
{
    static const char *const kinds[] = { "",          "invalid",     "not_found",
                                         "exists",    "table_state", "refused",
                                         "throttled", "unavailable", "uncertain",
                                         "protocol",  "system",      "rows_failed" };
    printf("%s\t%s\t%s\t%s\n", kinds[cause->kind], cause->server, cause->exception, cause->message);
}

static void print_row(const struct dorsal_row *row)
{
    printf("%.*s", (int)row->key.size, (const char *)row->key.data);
    for (size_t i = 0; i < row->cell_count; i++)
        printf("\t%.*s", (int)row->cells[i].value.size, (const char *)row->cells[i].value.data);
    printf("\n");
}

/* ROW VALUE QUALIFIER, to the mutator. */
static bool add(enum dorsal_mutation_kind kind, char **words)
{
    const struct dorsal_cell cell = { .family = dorsal_text("f"),
                                      .qualifier = dorsal_text(words[2]),
                                      .value = dorsal_text(words[1]),
                                      .amount = 1 };
    const struct dorsal_mutation mutation = {
        .kind = kind, .row = dorsal_text(words[0]), .cells = &cell, .cell_count = 1
    };
    return dorsal_mutator_add(mutator, &mutation, &error);
}

/* ROUND ROWS [LOG]. Each row's "last" becomes the round; every tenth has it appended to LOG too. */
static bool load(char **words)
{
    const struct dorsal_cell cells[] = {
        { .family = dorsal_text("f"),
          .qualifier = dorsal_text("last"),
          .value = dorsal_text(words[0]) },
        { .family = dorsal_text("f"), .qualifier = dorsal_text(words[0]) },
    };
    for (unsigned long i = 0, count = strtoul(words[1], NULL, 10); i < count; i++) {
        char row[24];
        snprintf(row, sizeof row, "%04lu", i * 7919 % count);
        const struct dorsal_mutation put = { .row = dorsal_text(row),
                                             .cells = cells,
                                             .cell_count = 2 };
        if (!dorsal_mutator_add(mutator, &put, &error) ||
            (row[3] == '0' && words[2][0] != '\0' &&
             !add(DORSAL_APPEND, (char *[]){ row, words[0], words[2] })))
            return false;
    }
    return true;
}

static bool delete_newest_version(const char *row)
{
    const struct dorsal_cell cell = { .family = dorsal_text("f"),
                                      .type = DORSAL_CELL_DELETE_VERSION };
    const struct dorsal_mutation mutation = {
        .kind = DORSAL_DELETE, .row = dorsal_text(row), .cells = &cell, .cell_count = 1
    };
    return dorsal_mutator_add(mutator, &mutation, &error);
}

static bool print_failures(void)
{
    struct dorsal_failures *failures = dorsal_mutator_take_failures(mutator);
    for (size_t i = 0; failures != NULL && i < failures->count; i++) {
        const struct dorsal_failure *failure = &failures->items[i];
        printf("%" PRIu64 "\t%.*s\t", failure->sequence, (int)failure->row.size,
               (const char *)failure->row.data);
        print_error(failure->error);
    }
    dorsal_free(failures);
    return true;
}

static bool get(struct dorsal_table *from, const char *key)
{
    struct dorsal_row *row = dorsal_get(from, dorsal_text(key), NULL, &error);
    const bool succeeded = row != NULL;
    if (succeeded)
        print_row(row);
    dorsal_free(row);
    return succeeded;
}

static bool scan(bool is_reversed)
{
    struct dorsal_scanner *scanner =
        dorsal_scanner_open(table, &(struct dorsal_scan){ .is_reversed = is_reversed }, &error);
    const struct dorsal_row *row;
    bool succeeded;
    while ((succeeded = dorsal_scanner_next(scanner, &row, &error)) && row != NULL)
        print_row(row);
    dorsal_scanner_close(scanner);
    return succeeded;
}

static bool put_if_missing(const char *row)
{
    const struct dorsal_cell cell = { .family = dorsal_text("f") };
    const struct dorsal_mutation put = { .row = dorsal_text(row), .cells = &cell, .cell_count = 1 };
    return dorsal_check_and_mutate(table, &(struct dorsal_condition){ .family = cell.family }, &put,
                                   1, NULL, &error);
}

static void open_all(void)
{
    connection = dorsal_connect(&options, &error);
    if (connection == NULL) {
        print_error(&error);
        exit(1);
    }
    table = dorsal_table_open(connection, "t", &error);
    mutator = dorsal_mutator_open(table, &mutator_options, &error);
}

static void close_all(void)
{
    dorsal_mutator_discard_failed(mutator);
    dorsal_mutator_close(mutator, NULL, NULL);
    dorsal_table_close(table);
    dorsal_close(connection);
}

static bool obey(const char *command, char **words)
{
    static const char *const kinds[] = { "put", "delete", "increment", "append" };
    for (enum dorsal_mutation_kind kind = 0; kind < COUNT_OF(kinds); kind++)
        if (strcmp(command, kinds[kind]) == 0)
            return add(kind, words);
    if (strcmp(command, "load") == 0)
        return load(words);
    if (strcmp(command, "delete-newest") == 0)
        return delete_newest_version(words[0]);
    if (strcmp(command, "flush") == 0)
        return dorsal_mutator_flush(mutator, &error);
    if (strcmp(command, "failures") == 0)
        return print_failures();
    if (strcmp(command, "get") == 0)
        return get(table, words[0]);
    if (strcmp(command, "scan") == 0)
        return scan(strcmp(words[0], "reversed") == 0);
    if (strcmp(command, "split") == 0)
        return dorsal_split_table(connection, "t", dorsal_text(words[0]), &error);
    if (strcmp(command, "put-if-missing") == 0)
        return put_if_missing(words[0]);
    if (strcmp(command, "create") == 0)
        return dorsal_create_table(
            connection,
            &(struct dorsal_schema){ .name = "t",
                                     .families = &(struct dorsal_family){ .name = "f" },
                                     .family_count = 1 },
            NULL, 0, &error);
    if (strcmp(command, "discard") == 0) {
        dorsal_mutator_discard_failed(mutator);
    } else if (strcmp(command, "reconnect") == 0) {
        close_all();
        open_all();
    } else {
        abort();
    }
    return true;
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        char *value = arguments[i];
        const char *name = strsep(&value, "=");
        set_option(name, value);
    }
    open_all();
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0; fflush(stdout)) {
        char *words[WORDS_MAX];
        char *rest = line;
        for (size_t i = 0; i < WORDS_MAX; i++)
            words[i] = rest != NULL ? strsep(&rest, " \n") : "";
        if (obey(words[0], words + 1)) {
            printf("ok\n");
        } else {
            printf("error\t");
            print_error(&error);
        }
    }
    free(line);
    close_all();
    return 0;
}
