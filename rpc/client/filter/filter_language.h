/*
 * HBase's filter language, as its shell and Thrift server take it:
 *
 *   PrefixFilter('a') AND (SKIP ValueFilter(!=, 'binary:0') OR KeyOnlyFilter())
 *
 * SKIP and WHILE bind tightest, then AND, then OR. In a string, '' is a quote.
 * Beyond HBase's parser, \xNN in a string is that byte, since the text can hold
 * no NUL. A regular expression is sent as it is, and has its own \xNN.
 */
#ifndef DORSAL_FILTER_LANGUAGE_H
#define DORSAL_FILTER_LANGUAGE_H

#include "base/arena.h"
#include "base/error.h"
#include "base/proto/client.pb-c.h"

#define FILTER_LANGUAGE_BYTES_MAX MIB
/* Of parentheses, SKIP and WHILE. Each can add two levels, and a server takes 100. */
#define FILTER_LANGUAGE_DEPTH_MAX 48

/* Any thread. The filter lives in the arena. An error names its position, in bytes from 1. */
bool filter_language_parse(const char *text, struct arena *arena, Pb__Filter **filter,
                           struct error *error);

#endif
