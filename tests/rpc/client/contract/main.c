/* Usage: libdorsal_contract ZOOKEEPER BOOTSTRAP. The server must have quotas enabled. */
#include "tests/rpc/client/contract/contract.h"

struct dorsal_options options;
struct dorsal *connection;
struct dorsal_error error;
struct dorsal_table *table;
const char *table_name;

const char *text_of_row(const struct dorsal_row *row)
{
    static char text[1024];
    size_t length = 0;
    text[0] = '\0';
    for (const struct dorsal_cell *cell = row->cells; cell < row->cells + row->cell_count; cell++) {
        length += (size_t)snprintf(
            text + length, sizeof text - length, "%s%s:%s=%s", length > 0 ? " " : "",
            printable(span_of(cell->family.data, cell->family.size)).text,
            printable(span_of(cell->qualifier.data, cell->qualifier.size)).text,
            printable(span_of(cell->value.data, cell->value.size)).text);
        require(length < sizeof text);
    }
    return text;
}

const char *get_text(struct dorsal_table *from, const char *row, const struct dorsal_query *query)
{
    struct dorsal_row *found;
    succeeds(found = dorsal_get(from, dorsal_text(row), query, &error));
    assert_span_equal(span_of(found->key.data, found->key.size), span_of_text(row));
    const char *text = text_of_row(found);
    dorsal_free(found);
    return text;
}

void put_text(struct dorsal_table *to, const char *row, const char *qualifier, const char *value)
{
    succeeds(dorsal_put(to, dorsal_text(row), dorsal_text("f"), dorsal_text(qualifier),
                        dorsal_text(value), &error));
}

static int run_with(struct dorsal_options bootstrap, const char *name, int (*run_half)(void))
{
    static const struct dorsal_setting versions = { "VERSIONS", "5" };
    static const struct dorsal_family families[] = { { "f", &versions, 1 }, { "g", NULL, 0 } };
    static const struct dorsal_bytes splits[] = { BYTES("s5"), BYTES("h"), BYTES("s2") };
    const struct dorsal_schema schema = { .name = name,
                                          .families = families,
                                          .family_count = COUNT_OF(families) };
    options = bootstrap;
    options.linger_ms = DORSAL_NONE;
    options.operation_timeout_ms = 120000;
    table_name = name;
    connection = dorsal_connect(&options, &error);
    if (connection == NULL ||
        !dorsal_create_table(connection, &schema, splits, COUNT_OF(splits), &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    table = dorsal_table_open(connection, name, &error);
    const int failures = run_half();
    dorsal_table_close(table);
    dorsal_close(connection);
    return failures;
}

static int run_write_tests(void)
{
    return run_row_tests() + run_mutator_tests();
}

static int run_other_tests(void)
{
    return run_scan_tests() + run_admin_tests();
}

/* A bootstrap only finds the master and hbase:meta. Both halves need both, so each takes one. */
int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    return run_with((struct dorsal_options){ .zookeeper = arguments[1] }, "libdorsal_zookeeper",
                    run_write_tests) +
               run_with((struct dorsal_options){ .bootstrap = arguments[2] }, "libdorsal_registry",
                        run_other_tests) >
           0;
}
