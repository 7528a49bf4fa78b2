/* One master at a time for each thread, on /root of a given file system and on real loops. */
#ifndef DORSAL_TEST_RUNNING_MASTER_H
#define DORSAL_TEST_RUNNING_MASTER_H

#include "control/master/master.h"
#include "tests/control/crash_points.h"
#include "tests/support/descriptor.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/unit.h"

#define CORES_MAX 3

extern struct executor *owners[CORES_MAX];
extern _Thread_local struct root_directory *root;
extern _Thread_local struct master *master;
extern _Thread_local struct arena arena;
extern _Thread_local struct error error;

/* A test group's set-up and tear-down. */
int start_cores(void **state);
int stop_cores(void **state);

bool try_start(struct file_system *fs, unsigned core_count);
void start(struct file_system *fs, unsigned core_count);
void stop(void);

/*
 * Starts a master on each point's remains, and calls the check, on several threads at once. Then
 * releases the points. The outcomes say what there is after each number of steps.
 */
void check_crash_points(struct crash_points *crashes,
                        void (*check)(const struct crash_point *point),
                        const char *const *outcomes);

/* The same, after ending the recording and stopping the master. */
void check_life(struct crash_points *crashes, void (*check)(const struct crash_point *point),
                const char *const *outcomes);

/* For such a check. The step in progress may have been made. */
void assert_found_in_life(const struct crash_point *point, const char *found);

/* The descriptor is as for descriptor_of. Each character of split_keys is a key. */
bool create(const char *descriptor, const char *split_keys);
struct table *find(const char *name);

/* Rows are one character long. The write is synced, and goes to the family f. */
bool put_row(const char *table, char row);
bool put_row_in(const char *table, const char *family, char row);
const char *rows_of(struct region *region);

/* Such as "t f,g ab|x off; ": each user table with its families, its regions' rows and its state.
 */
const char *describe_user_tables(void);

struct fault {
    unsigned successes;
    unsigned spared_actions;
    bool has_struck;
};

/* An observer. A failure of the WAL ends the process, so it spares appends and their syncs. */
bool fail_once(void *fault, enum file_action action);

/* Calls the change with a later failure of the disk each time, until it succeeds. */
void fail_everywhere(struct file_system *fs, bool (*change)(void));

/* No intent is left, and the directories and descriptors are just those that the master knows. */
void assert_directory_agrees_with_meta(void);

#endif
