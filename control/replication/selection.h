/* The tables and families that a peer's configuration selects. It does not change once made. */
#ifndef DORSAL_SELECTION_H
#define DORSAL_SELECTION_H

#include "base/proto/replication.pb-c.h"
#include "base/protobuf.h"

struct selection {
    bool are_exclusions;
    struct listed_name *namespaces;
    size_t namespace_count;
    struct listed_name *tables;
    size_t table_count;
};

/* Of one table: the listed families, or all but those. */
struct family_choice {
    bool are_exclusions;
    const ProtobufCBinaryData *families;
    size_t count;
};

/* It lives in the arena, and borrows from the configuration. */
struct selection selection_of(const Pb__ReplicationPeer *config, struct arena *arena);

/* The name is as in a WAL's keys: without its namespace, if that is the default one. */
struct family_choice selection_choose(const struct selection *selection, struct span table);

static inline bool family_choice_is_empty(struct family_choice choice)
{
    return !choice.are_exclusions && choice.count == 0;
}

static inline bool family_choice_has(struct family_choice choice, struct span family)
{
    for (size_t i = 0; i < choice.count; i++)
        if (span_equal(span_of_binary(choice.families[i]), family))
            return !choice.are_exclusions;
    return choice.are_exclusions;
}

#endif
