/* An HFile as bytes in memory, for tests that damage it. */
#ifndef DORSAL_TEST_HFILE_FILE_BYTES_H
#define DORSAL_TEST_HFILE_FILE_BYTES_H

#include "tests/regionstore/hfile/sample.h"

/* Appends the file that the sample makes. */
void sample_file_bytes(const struct sample *sample, const struct hfile_writer_options *options,
                       struct buffer *out);

/* Opens a file, named /sample, with these bytes. Only one may be open at a time. */
struct hfile *open_bytes(struct span bytes, struct error *error);

/* Gives a block's checksums the right values, given the lengths that its header had when sound. */
void reseal_block(uint8_t *block, const uint8_t *sound_header);

/* The length of the block with that header. */
size_t block_bytes_on_disk(const uint8_t *header);

#endif
