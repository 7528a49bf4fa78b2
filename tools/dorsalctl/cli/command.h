/*
 * A command describes itself once, and both its help and the reading of its
 * words follow from that. All of dorsalctl runs on the main thread.
 */
#ifndef DORSAL_CTL_COMMAND_H
#define DORSAL_CTL_COMMAND_H

#include "base/arena.h"

/* The process's exit status. Scripts rely on the numbers. */
enum outcome {
    OUTCOME_OK = 0,
    OUTCOME_FAILED = 1,      /* The server refused, or a file could not be read or written. */
    OUTCOME_USAGE = 2,       /* The command line is wrong, and nothing was done. */
    OUTCOME_UNREACHABLE = 3, /* No server answered in time. */
    OUTCOME_NOT_FOUND = 4,   /* No such row, table, family, namespace, snapshot, peer and so on. */
    OUTCOME_LEFT_OUT = 5,    /* An import or export finished without some rows. */
    OUTCOME_DAMAGED = 6,     /* An HFile or WAL did not verify. */
    OUTCOME_DIFFERENT = 7,   /* A table differs between two clusters. */
    OUTCOME_UNFIT = 8,       /* This machine cannot run the server as it was described. */
};

struct flag {
    const char *name;  /* Without the dashes. */
    const char *value; /* What the help calls its value; NULL if it takes none. */
    const char *help;
    bool may_repeat;
};

/* For struct command: .flags = FLAGS({ .name = "limit", .value = "N", .help = "..." }, ...) */
#define FLAGS(...) ((const struct flag[]){ __VA_ARGS__, { 0 } })

struct given_flag {
    const char *name;
    const char *value; /* Empty if it takes none. */
};

/* What the user typed. */
struct invocation {
    const struct command *command; /* NULL if there was none. */
    const char **arguments;        /* Those after the command. */
    size_t argument_count;
    struct given_flag *flags; /* The command's and the global ones, in the order given. */
    size_t flag_count;
    bool wants_json;
    struct arena arena; /* Lasts until the command has returned. */
};

struct session;

struct command {
    const char *name;
    /* As in "TABLE ROW [COLUMN...]". How many are needed and allowed is read from this. */
    const char *arguments;
    const char *summary;      /* For the list of commands: no capital and no full stop. */
    const char *details;      /* Whole lines, or NULL. */
    const struct flag *flags; /* NULL if it has none of its own. */
    const char *examples;     /* Whole lines, each without the leading "dorsalctl ". */
    /* It has one of the two. The second is for commands that call a cluster. */
    enum outcome (*run)(struct invocation *call);
    enum outcome (*run_in_session)(struct session *session);
};

struct command_group {
    const char *title;
    const struct command *const *commands; /* Ends with NULL. */
};

extern const struct flag global_flags[];

/* groups ends with a zeroed one. The caller releases call->arena, whatever the outcome. */
enum outcome invocation_read(struct invocation *call, const struct command_group *groups, int argc,
                             char **argv);

/* Its value, which is empty if it takes none. NULL if the flag was not given. */
const char *flag_value(const struct invocation *call, const char *name);

static inline bool flag_is_set(const struct invocation *call, const char *name)
{
    return flag_value(call, name) != NULL;
}

/* Every value of a flag that may repeat, in the call's arena. */
const char **flag_values(struct invocation *call, const char *name, size_t *count);

/*
 * These two complain and return false unless the text is a whole number in the range.
 * An absent flag leaves *number as it is.
 */
bool flag_number(const struct invocation *call, const char *name, int64_t least, int64_t most,
                 int64_t *number);
bool read_number(const char *what, const char *text, int64_t least, int64_t most, int64_t *number);

/* A line on standard error. Control characters are escaped, so any text may be given. */
PRINTF_LIKE(1) void complain(const char *format, ...);

/* complain as an expression: return fail(OUTCOME_USAGE, ...). */
#define fail(outcome, ...) (complain(__VA_ARGS__), (outcome))

#endif
