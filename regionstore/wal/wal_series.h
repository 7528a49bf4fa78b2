/*
 * The files of one WAL group: those that are finished, and the one being written.
 *
 * The series has a thread of its own, which syncs what has been written within a
 * second, rolls to a new file by size and by age, and sleeps while there is nothing
 * to do. A writer never waits for it. The calls block unless they say otherwise.
 */
#ifndef DORSAL_WAL_SERIES_H
#define DORSAL_WAL_SERIES_H

#include "regionstore/wal/wal.h"

struct wal_series;

struct wal_series *wal_series_create(const struct wal_options *options, struct error *error);

/* One thread at a time. If the disk is full, it waits for room and uses a new file. */
void wal_series_write(struct wal_series *series, uint8_t *entries, size_t bytes);

/* The writer's, once it has checked any fence: all that was written becomes shippable. */
void wal_series_publish(struct wal_series *series);

/* Afterwards all that was written survives a power loss. */
void wal_series_sync(struct wal_series *series);

/* As the functions of wal.h with these names. */
bool wal_series_is_stalled(const struct wal_series *series);
uint64_t wal_series_file_number(const struct wal_series *series);
bool wal_series_roll(struct wal_series *series, struct error *error);
bool wal_series_archive(struct wal_series *series, uint64_t needed_number, struct error *error);

/* From now on, a write that finds the disk full, or no file admitted, ends the process. */
void wal_series_lose_patience(struct wal_series *series);

/* Once nothing is being written. Finishes the current file, and starts no other. */
void wal_series_finish(struct wal_series *series);
void wal_series_destroy(struct wal_series *series);

#endif
