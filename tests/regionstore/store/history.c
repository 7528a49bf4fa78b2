#include "tests/regionstore/store/history.h"

#include <assert.h>

static bool has_column(uint32_t columns, unsigned column)
{
    return (columns >> column & 1) != 0;
}

unsigned history_issue(struct history *history, struct edit edit)
{
    const unsigned number = ++history->promises.edit_count;
    assert(number < EDITS_MAX);
    history->edits[number] = edit;
    return number;
}

void history_promise(struct history *history, unsigned number, enum mishap survived)
{
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        for (enum mishap mishap = NO_MISHAP; mishap <= survived; mishap++)
            if (has_column(history->edits[number].columns, column))
                history->promises.kept[mishap][column] = number;
}

void history_promise_flushed(struct history *history, uint32_t columns)
{
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        for (enum mishap mishap = KILL; mishap < MISHAP_COUNT; mishap++)
            if (has_column(columns, column))
                history->promises.kept[mishap][column] = history->promises.kept[NO_MISHAP][column];
}

/* The first edit from that one on which leaves the column with the value; -1 if none does. */
static int explain(const struct history *history, unsigned first, unsigned last, unsigned column,
                   unsigned value)
{
    if (first == 0 && value == 0)
        return 0;
    for (unsigned number = first; number <= last; number++) {
        const struct edit *edit = &history->edits[number];
        if (has_column(edit->columns, column) && value == (edit->is_delete ? 0 : number))
            return (int)number;
    }
    return -1;
}

bool history_allows(const struct history *history, const struct promises *promises,
                    enum mishap mishap, const unsigned *values, struct error *error)
{
    const unsigned last = promises->edit_count;
    for (unsigned column = 0; column < COLUMN_COUNT; column++) {
        const unsigned kept = promises->kept[mishap][column];
        if (explain(history, kept, last, column, values[column]) < 0)
            return error_set(error, ERROR_IO, "column %u shows %u, though the %s %u must count",
                             column, values[column],
                             history->edits[kept].is_delete ? "Delete" : "Put", kept);
    }
    for (unsigned seen = 0; seen < COLUMN_COUNT; seen++) {
        const struct edit *edit = &history->edits[values[seen]];
        for (unsigned column = 0; edit->is_atomic && column < COLUMN_COUNT; column++)
            if (has_column(edit->columns, column) &&
                explain(history, values[seen], last, column, values[column]) < 0)
                return error_set(error, ERROR_IO, "column %u shows %u, but column %u shows %u",
                                 seen, values[seen], column, values[column]);
    }
    return true;
}

void history_settle(struct history *history, enum mishap mishap, const unsigned *values)
{
    struct promises *promises = &history->promises;
    for (unsigned column = 0; column < COLUMN_COUNT; column++) {
        const int number = explain(history, promises->kept[mishap][column], promises->edit_count,
                                   column, values[column]);
        for (enum mishap later = NO_MISHAP; later < MISHAP_COUNT; later++)
            promises->kept[later][column] = (unsigned)number;
    }
}
