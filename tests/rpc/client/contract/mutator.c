#include <pthread.h>

#include "tests/rpc/client/contract/contract.h"
#include "tests/support/eventually.h"

#define WRITERS 4
#define ROWS_EACH 50
#define ROUNDS 6
#define ROW_NAME_BYTES 40

static bool add(struct dorsal_mutator *mutator, enum dorsal_mutation_kind kind, const char *row,
                const char *family, const char *value)
{
    const struct dorsal_cell cell = { .family = dorsal_text(family), .value = dorsal_text(value) };
    const struct dorsal_mutation mutation = {
        .kind = kind, .row = dorsal_text(row), .cells = &cell, .cell_count = 1
    };
    return dorsal_mutator_add(mutator, &mutation, NULL);
}

struct writer {
    pthread_t thread;
    struct dorsal_mutator *mutator;
    int number;
    bool succeeded;
};

static void name_row(char row[ROW_NAME_BYTES], int writer, int index)
{
    snprintf(row, ROW_NAME_BYTES, "%c-mutator-%d-%d", "biu"[index % 3], writer, index);
}

static void *write_rows(void *argument)
{
    static const enum dorsal_mutation_kind kinds[ROUNDS] = { DORSAL_PUT,    DORSAL_DELETE,
                                                             DORSAL_PUT,    DORSAL_PUT,
                                                             DORSAL_APPEND, DORSAL_APPEND };
    struct writer *writer = argument;
    writer->succeeded = true;
    for (int index = 0; index < ROWS_EACH; index++) {
        char row[ROW_NAME_BYTES];
        name_row(row, writer->number, index);
        for (int round = 0; round < ROUNDS; round++)
            writer->succeeded &=
                add(writer->mutator, kinds[round], row, "g", (char[]){ (char)('0' + round), '\0' });
    }
    writer->succeeded &= dorsal_mutator_flush(writer->mutator, NULL);
    return NULL;
}

TEST(threads_share_a_mutator_and_each_row_keeps_its_order)
{
    struct dorsal_mutator *mutator = dorsal_mutator_open(
        table, &(struct dorsal_mutator_options){ .buffer_bytes = 8 * KIB }, &error);
    struct writer writers[WRITERS];
    for (int i = 0; i < WRITERS; i++) {
        writers[i] = (struct writer){ .mutator = mutator, .number = i };
        require(pthread_create(&writers[i].thread, NULL, write_rows, &writers[i]) == 0);
    }
    for (int i = 0; i < WRITERS; i++) {
        pthread_join(writers[i].thread, NULL);
        assert_true(writers[i].succeeded);
        for (int index = 0; index < ROWS_EACH; index++) {
            char row[ROW_NAME_BYTES];
            name_row(row, i, index);
            assert_string_equal(get_text(table, row, NULL), "g:=345");
        }
    }
    succeeds(dorsal_mutator_close(mutator, NULL, &error));
}

TEST(rows_wait_for_a_flush_unless_a_timer_is_set)
{
    struct dorsal_mutator *patient = dorsal_mutator_open(table, NULL, &error);
    struct dorsal_mutator *timed = dorsal_mutator_open(
        table, &(struct dorsal_mutator_options){ .flush_period_ms = 10 }, &error);
    require(add(patient, DORSAL_PUT, "patient", "f", "1"));
    require(add(timed, DORSAL_PUT, "timed", "f", "1"));
    assert_eventually(strcmp(get_text(table, "timed", NULL), "f:=1") == 0);
    require(add(timed, DORSAL_PUT, "timed", "f", "2"));
    assert_eventually(strcmp(get_text(table, "timed", NULL), "f:=2") == 0);
    assert_string_equal(get_text(table, "patient", NULL), "");
    succeeds(dorsal_mutator_close(patient, NULL, &error) &&
             dorsal_mutator_close(timed, NULL, &error));
    assert_string_equal(get_text(table, "patient", NULL), "f:=1");
}

TEST(closing_reports_each_row_that_failed)
{
    struct dorsal_mutator *mutator = dorsal_mutator_open(table, NULL, &error);
    require(add(mutator, DORSAL_PUT, "u-bad", "nope", "1") &&
            add(mutator, DORSAL_PUT, "good", "f", "1") &&
            add(mutator, DORSAL_PUT, "bad", "nope", "1"));
    struct dorsal_failures *failures;
    fails_with(dorsal_mutator_close(mutator, &failures, &error), DORSAL_ERROR_ROWS_FAILED);
    require(failures != NULL && failures->count == 2);
    assert_true(failures->items[0].sequence == 0 && failures->items[1].sequence == 2);
    assert_span_equal(span_of(failures->items[1].row.data, failures->items[1].row.size),
                      SPAN_LITERAL("bad"));
    assert_int_equal(failures->items[1].error->kind, DORSAL_ERROR_NOT_FOUND);
    dorsal_free(failures);
    assert_string_equal(get_text(table, "good", NULL), "f:=1");
}

int run_mutator_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_a_mutator_and_each_row_keeps_its_order),
        cmocka_unit_test(rows_wait_for_a_flush_unless_a_timer_is_set),
        cmocka_unit_test(closing_reports_each_row_that_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
