/*
 * A region "ns:t" with the families f and g on a file system in memory, and cells as text.
 * "r/q@5P#7" is row r, qualifier q, timestamp 5, a Put, and sequence id 7. The markers
 * are V (version), C (column), F (family) and W (family version). Spaces part the cells.
 */
#ifndef DORSAL_TEST_SAMPLE_REGION_H
#define DORSAL_TEST_SAMPLE_REGION_H

#include "regionstore/files/rewrite.h"
#include "regionstore/hfile/hfile_stream.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/unit.h"

#define ROOT "/hbase"
#define NOW_MS 1000

enum {
    FAMILY_F,
    FAMILY_G
};

struct sample {
    struct arena arena;
    struct file_system *fs;
    struct table_schema *schema; /* Ten versions, for ever. */
    struct region_directory *directory;
    struct rewrite rewrite; /* Every cell is below its least read point. */
    struct store_files held;
    struct error error;
};

struct cell_list {
    struct streamed_cell *cells;
    size_t count;
};

struct cell_list parse_cells(const char *text, struct arena *arena);
const char *format_cell(const struct cell *cell, uint64_t sequence_id, struct arena *arena);
const char *join_words(const char *words, const char *word, struct arena *arena);

/* The region has every row. NULL for a new file system; otherwise the sample takes it over. */
struct sample *sample_create(struct file_system *fs);
void sample_destroy(struct sample *sample);

struct region_directory *sample_region(struct sample *sample, const char *start, const char *end);

/* The sample holds the files that these give, until it is destroyed. */
bool try_flush(struct sample *sample, struct cell_list f_cells, struct cell_list g_cells);
struct store_file *flush_cells(struct sample *sample, const char *f_cells);
struct store_files load_files(struct sample *sample, const struct region_directory *directory);
struct store_file *try_compact(struct sample *sample, struct store_files inputs,
                               bool has_all_files);

/* The cells that count; and those of each file that loading finds, with " | " between files. */
const char *file_text(struct sample *sample, const struct store_file *file);
const char *region_text(struct sample *sample, const struct region_directory *directory);

/* Writes the cells in the order given, whatever it is. */
void write_hfile(struct sample *sample, const char *path, const char *family, const char *cells,
                 const struct hfile_origin *origin);
void write_file(struct sample *sample, const char *path, struct span content);
struct span read_file(struct sample *sample, const char *path);
bool exists(struct sample *sample, const char *path);
size_t count_names(struct sample *sample, const char *path);

/* A path in the region's directory, and the same path in the archive. */
const char *path_in(struct sample *sample, const struct region_directory *directory,
                    const char *folder, const char *name);
const char *archived(struct sample *sample, const char *path);

/*
 * Runs act once for each of its file operations, with that one failing, and once more
 * with all from there on failing, as in a crash. Each time, check sees what a kill and
 * what a power loss would leave, and then the original sample.
 */
struct fault_sweep {
    void (*prepare)(struct sample *sample);
    bool (*act)(struct sample *sample);
    void (*check)(struct sample *sample, bool has_succeeded);
};

void sweep_faults(const struct fault_sweep *sweep);

#endif
