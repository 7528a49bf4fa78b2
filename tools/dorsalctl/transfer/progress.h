/* A progress bar on standard error. It draws nothing unless that is a terminal. */
#ifndef DORSAL_CTL_PROGRESS_H
#define DORSAL_CTL_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *verb;
    uint64_t total; /* Of whatever is counted as done; 0 if that is not known. */
    bool is_on_terminal;
    bool is_drawn;
    uint64_t drawn_ns;
    unsigned frame;
};

struct progress progress_of(const char *verb, uint64_t total);

/* Cheap enough for every row. */
void progress_update(struct progress *progress, uint64_t done, uint64_t row_count);

/* Clears the line for a message, or for good. An update draws it again. */
void progress_erase(struct progress *progress);

/* Leaves a full bar on its own line. */
void progress_finish(struct progress *progress, uint64_t row_count);

#endif
