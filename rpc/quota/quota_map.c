#include "rpc/quota/quota_map.h"

#include <stdlib.h>

#include "base/memory.h"
#include "regionstore/name_messages.h"

static int compare_entries(const void *left, const void *right)
{
    const struct quota_entry *a = left;
    const struct quota_entry *b = right;
    const int order =
        a->has_user != b->has_user ? a->has_user - b->has_user : span_compare(a->user, b->user);
    return order != 0 ? order : span_compare(a->scope, b->scope);
}

static struct quota_entry entry_named_as(const struct quota_rule *rule)
{
    return (
        struct quota_entry){ .has_user = rule->has_user, .user = rule->user, .scope = rule->scope };
}

static int compare_rules(const void *left, const void *right)
{
    const struct quota_entry a = entry_named_as(left);
    const struct quota_entry b = entry_named_as(right);
    return compare_entries(&a, &b);
}

static int compare_places(const void *left, const void *right)
{
    return span_compare(((const struct quota_place *)left)->scope,
                        ((const struct quota_place *)right)->scope);
}

static int compare_users(const void *left, const void *right)
{
    return span_compare(((const struct quota_user *)left)->name,
                        ((const struct quota_user *)right)->name);
}

static int compare_places_of_entries(const void *left, const void *right)
{
    const uint32_t a = ((const struct quota_entry *)left)->place;
    const uint32_t b = ((const struct quota_entry *)right)->place;
    return (a > b) - (a < b);
}

/* The limiter of the same owner in that map, which may be NULL. */
static const struct limiter *counterpart(const struct quota_map *map, const struct quota_entry *of)
{
    const struct quota_entry *entry =
        map == NULL || map->entry_count == 0
            ? NULL
            : bsearch(of, map->entries, map->entry_count, sizeof *entry, compare_entries);
    return entry == NULL ? NULL : &entry->limiter;
}

/* 0 if there is no such place. */
static uint32_t index_of_place(const struct quota_map *map, struct span scope)
{
    const struct quota_place *place = bsearch(&(struct quota_place){ .scope = scope }, map->places,
                                              map->place_count, sizeof *place, compare_places);
    return place == NULL ? 0 : (uint32_t)(place - map->places);
}

static struct span namespace_scope_of(struct span table)
{
    const uint8_t *colon = memchr(table.ptr, ':', table.len);
    return colon == NULL ? SPAN_LITERAL(DEFAULT_NAMESPACE ":")
                         : span_of(table.ptr, (size_t)(colon + 1 - table.ptr));
}

static void note_user(struct quota_map *map, const struct quota_entry *entry, bool bypasses_globals)
{
    if (map->user_count == 0 || !span_equal(map->users[map->user_count - 1].name, entry->user))
        map->users[map->user_count++].name = entry->user;
    struct quota_user *user = &map->users[map->user_count - 1];
    if (entry->scope.len == 0) {
        user->general = entry->limiter.throttle_count > 0 ? &entry->limiter : NULL;
        user->bypasses_globals = bypasses_globals;
    } else if (user->scoped_count++ == 0) {
        user->scoped = entry;
    }
}

static void add_entry(struct quota_map *map, const struct quota_rule *rule,
                      const struct quota_map *former, const struct quota_options *options,
                      uint64_t now_ns)
{
    struct quota_entry *entry = &map->entries[map->entry_count++];
    entry->has_user = rule->has_user;
    entry->user = arena_copy(&map->arena, rule->user);
    entry->scope = arena_copy(&map->arena, rule->scope);
    const struct limiter *so_far = counterpart(former, entry);
    entry->limiter = limiter_make(rule->rates, so_far, options, now_ns, &map->arena);
    entry->limiter.id =
        so_far != NULL ? so_far->id : (uint64_t)map->generation << 32 | map->entry_count;
    map->has_throttles |= entry->limiter.throttle_count > 0;
    if (rule->has_user)
        note_user(map, entry, rule->bypasses_globals);
}

static void list_places(struct quota_map *map)
{
    struct quota_place *places = ARENA_NEW(&map->arena, struct quota_place, map->entry_count + 1);
    places[0].scope = SPAN_LITERAL("");
    for (uint32_t i = 0; i < map->entry_count; i++)
        places[i + 1].scope = map->entries[i].scope;
    qsort(places, map->entry_count + 1, sizeof *places, compare_places);
    map->places = places;
    map->place_count = 1;
    for (uint32_t i = 1; i <= map->entry_count; i++)
        if (compare_places(&places[i], &places[map->place_count - 1]) != 0)
            places[map->place_count++] = places[i];
    for (uint32_t i = 0; i < map->entry_count; i++)
        map->entries[i].place = index_of_place(map, map->entries[i].scope);
    for (uint32_t i = 1; i < map->place_count; i++)
        if (!quota_scope_is_namespace(places[i].scope))
            places[i].wider = index_of_place(map, namespace_scope_of(places[i].scope));
}

static void gather_limiters(const struct quota_map *map, struct quota_place *place)
{
    for (const struct quota_place *around = place;; around = &map->places[around->wider]) {
        const struct limiter *limiter =
            counterpart(map, &(struct quota_entry){ .scope = around->scope });
        if (limiter != NULL && limiter->throttle_count > 0)
            place->limiters[place->limiter_count++] = limiter;
        if (around == map->places)
            return;
    }
}

struct quota_map *quota_map_create(struct quota_rules rules, const struct quota_map *former,
                                   const struct quota_options *options, uint64_t now_ns)
{
    struct quota_map *map = memory_alloc_lines(1, sizeof *map);
    map->generation = former == NULL ? 1 : former->generation % UINT32_MAX + 1;
    map->entries = ARENA_NEW(&map->arena, struct quota_entry, rules.count);
    map->users = ARENA_NEW(&map->arena, struct quota_user, rules.count);
    if (rules.count > 0)
        qsort(rules.rules, rules.count, sizeof *rules.rules, compare_rules);
    for (size_t i = 0; i < rules.count; i++)
        if (i == 0 || compare_rules(&rules.rules[i - 1], &rules.rules[i]) != 0)
            add_entry(map, &rules.rules[i], former, options, now_ns);
    list_places(map);
    for (uint32_t i = 0; i < map->place_count; i++)
        gather_limiters(map, &map->places[i]);
    map->lender = rules.lends_server_quota ? map->places[0].limiters[0] : NULL;
    return map;
}

void quota_map_destroy(struct quota_map *map, const struct quota_map *successor)
{
    for (uint32_t i = 0; i < map->entry_count; i++)
        limiter_release(&map->entries[i].limiter, counterpart(successor, &map->entries[i]));
    arena_release(&map->arena);
    free(map);
}

uint32_t quota_map_find_place(const struct quota_map *map, struct span table)
{
    if (name_is_of_system_table(table))
        return QUOTA_INDEX_NONE;
    const uint32_t own = index_of_place(map, table);
    return own != 0 ? own : index_of_place(map, namespace_scope_of(table));
}

uint32_t quota_map_find_user(const struct quota_map *map, struct span name)
{
    const struct quota_user *user = map->user_count == 0
                                        ? NULL
                                        : bsearch(&(struct quota_user){ .name = name }, map->users,
                                                  map->user_count, sizeof *user, compare_users);
    return user == NULL ? QUOTA_INDEX_NONE : (uint32_t)(user - map->users);
}

const struct limiter *quota_map_user_limiter(const struct quota_map *map,
                                             const struct quota_user *user, uint32_t place)
{
    for (; place != 0 && user->scoped_count > 0; place = map->places[place].wider) {
        const struct quota_entry *entry =
            bsearch(&(struct quota_entry){ .place = place }, user->scoped, user->scoped_count,
                    sizeof *entry, compare_places_of_entries);
        if (entry != NULL && entry->limiter.throttle_count > 0)
            return &entry->limiter;
    }
    return user->general;
}

const struct limiter *quota_map_find_limiter(const struct quota_map *map, uint64_t id)
{
    for (uint32_t i = 0; i < map->entry_count; i++)
        if (map->entries[i].limiter.id == id)
            return &map->entries[i].limiter;
    return NULL;
}
