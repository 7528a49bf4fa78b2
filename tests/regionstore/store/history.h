/*
 * The simulation's model: every edit that was issued, and for each column the last
 * one that must still count after each kind of crash. A column may show that edit or
 * any later one, since an edit that was promised nothing may survive all the same.
 */
#ifndef DORSAL_TEST_HISTORY_H
#define DORSAL_TEST_HISTORY_H

#include <stdint.h>

#include "base/error.h"

#define ROW_COUNT 8
#define COLUMNS_PER_FAMILY 2
#define COLUMNS_PER_ROW (2 * COLUMNS_PER_FAMILY)
#define COLUMN_COUNT (ROW_COUNT * COLUMNS_PER_ROW)
#define EDITS_MAX 512

/* Weakest first. What survives one of these survives those before it. */
enum mishap {
    NO_MISHAP,
    KILL,
    POWER_LOSS,
    MISHAP_COUNT
};

struct edit {
    uint32_t columns; /* One bit each, row by row. */
    bool is_delete;
    bool is_atomic; /* No crash may leave a part of it. */
};

/* Edits are numbered from 1, and a Put's value is its number. 0 is no edit, or no cell. */
struct promises {
    unsigned edit_count;
    unsigned kept[MISHAP_COUNT][COLUMN_COUNT];
};

struct history {
    struct edit edits[EDITS_MAX];
    struct promises promises;
};

unsigned history_issue(struct history *history, struct edit edit);
void history_promise(struct history *history, unsigned number, enum mishap survived);

/* All that was acknowledged in those columns is on the disk. */
void history_promise_flushed(struct history *history, uint32_t columns);

/* Whether the values, one for each column, keep the promises that had been made by then. */
bool history_allows(const struct history *history, const struct promises *promises,
                    enum mishap mishap, const unsigned *values, struct error *error);

/* A restart has shown these allowed values, and no later crash may take them back. */
void history_settle(struct history *history, enum mishap mishap, const unsigned *values);

#endif
