/*
 * The fields of a snapshot's JSON objects. Each is a whole number that is not
 * negative, or printable ASCII: DPDK's socket can carry nothing else, and no
 * reader has to guard against more.
 */
#ifndef DORSAL_STATS_FIELDS_H
#define DORSAL_STATS_FIELDS_H

#include <jansson.h>

#include "base/span.h"

/* A longer name or key is cut there, and then ends in \... */
#define NAME_BYTES_SHOWN 512

/* The object is a json_t. This fits the callbacks that report counters. */
void field_set_number(void *object, const char *key, uint64_t value);

void field_set_rate(json_t *object, const char *key, double per_second);

/* Any bytes. A backslash, and all that is not printable ASCII, become \xNN. */
void field_set_name(json_t *object, const char *key, struct span bytes);

void field_set_text(json_t *object, const char *key, const char *text);

/* 0 if the object has no such field. */
uint64_t field_number(const json_t *object, const char *key);

const char *field_text(const json_t *object, const char *key);

/* Adds an empty object to the list, which owns it. */
json_t *list_add_entry(json_t *list);

/* By the sum of those fields, the largest first. Equals keep their order. */
void list_sort(json_t *list, const char *const *keys, size_t key_count);

#endif
