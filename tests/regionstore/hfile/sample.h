/* A sorted array of cells: what a file is written from, and what its readers are held to. */
#ifndef DORSAL_TEST_HFILE_SAMPLE_H
#define DORSAL_TEST_HFILE_SAMPLE_H

#include "base/buffer.h"
#include "base/random.h"
#include "regionstore/hfile/hfile_cursor.h"
#include "regionstore/hfile/hfile_stream.h"
#include "regionstore/hfile/hfile_writer.h"

struct sample {
    struct streamed_cell *cells;
    size_t count;
    bool is_meta;
    struct arena arena;
};

/* Binary keys with long shared prefixes, a few wide rows, equal keys, and every type of cell. */
struct sample sample_make(struct random *random, size_t count, bool is_meta, bool has_tags);

/* A row or qualifier of the sample, or one close to it. */
struct span sample_name_near(struct random *random, struct span name, struct arena *arena);

bool sample_write(const struct sample *sample, struct file_system *fs, const char *path,
                  const struct hfile_writer_options *options, struct error *error);

enum verdict {
    READS_RIGHT,
    READS_WRONG,
    CANNOT_BE_READ,
};

/*
 * Holds the file's info, stream, bloom filter and seeks to the sample, and then
 * makes that many random moves with a cursor. Unless all is right, the error says what is not.
 */
enum verdict sample_check(const struct sample *sample, const struct hfile *file,
                          struct random *random, size_t move_count, struct error *error);

#endif
