/*
 * The rules, laid out for the cores: which limiters a call of a user on a table must
 * pass. A map never changes, and is replaced as a whole. Looking up a name gives an
 * index, which callers remember with the map's generation.
 */
#ifndef DORSAL_RPC_QUOTA_MAP_H
#define DORSAL_RPC_QUOTA_MAP_H

#include "rpc/quota/limiter.h"

#define QUOTA_INDEX_NONE UINT32_MAX

/* Those of the table, its namespace and the server. */
#define PLACE_LIMITERS_MAX 3

/* A scope that some rule names. */
struct quota_place {
    const struct limiter *limiters[PLACE_LIMITERS_MAX]; /* The widest last. */
    uint32_t limiter_count;
    uint32_t wider; /* The index of the narrowest place around it. The whole server's is 0. */
    struct span scope;
};

/* A rule, which has a limiter even if it has no throttle. */
struct quota_entry {
    struct limiter limiter;
    uint32_t place;
    bool has_user;
    struct span user;
    struct span scope;
};

/* A user whom some rule names. */
struct quota_user {
    const struct limiter *general; /* NULL for none. */
    bool bypasses_globals;
    uint32_t scoped_count;
    const struct quota_entry *scoped; /* In order of place. */
    struct span name;
};

struct quota_map {
    uint32_t generation; /* Never 0. */
    bool has_throttles;
    const struct limiter *lender; /* The server's, in exceed mode; or NULL. */
    struct quota_place *places;   /* These three are in order of their names. */
    struct quota_user *users;
    struct quota_entry *entries;
    uint32_t place_count;
    uint32_t user_count;
    uint32_t entry_count;
    struct arena arena;
};

/* Sorts the rules, and copies what it needs of them. former is the map it replaces, or NULL. */
struct quota_map *quota_map_create(struct quota_rules rules, const struct quota_map *former,
                                   const struct quota_options *options, uint64_t now_ns);

/* successor is the map that replaced it, or NULL. */
void quota_map_destroy(struct quota_map *map, const struct quota_map *successor);

/* The narrowest place that the table is in. QUOTA_INDEX_NONE for a system table. */
uint32_t quota_map_find_place(const struct quota_map *map, struct span table);

/* QUOTA_INDEX_NONE if no rule names the user. */
uint32_t quota_map_find_user(const struct quota_map *map, struct span name);

/* The one limiter of the user that holds in the place, which is the narrowest; or NULL. */
const struct limiter *quota_map_user_limiter(const struct quota_map *map,
                                             const struct quota_user *user, uint32_t place);

/* NULL if its owner has no rule any more. */
const struct limiter *quota_map_find_limiter(const struct quota_map *map, uint64_t id);

#endif
