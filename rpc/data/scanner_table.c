#include "rpc/data/scanner_table.h"

#include <stdlib.h>

#define SLOT_COUNT 16384

/* Serves the ids that are equal modulo SLOT_COUNT: those that are open, and the last to end. */
struct scanner_slot {
    LIST_HEAD(, scanner) open;
    uint64_t ended_id;
    uint64_t ended_next_call_seq;
    uint64_t closed_until_ns;
};

static struct scanner_slot *slot_of(const struct scanner_table *table, uint64_t id)
{
    return &table->slots[(id >> SCANNER_HOME_BITS) % SLOT_COUNT];
}

void scanner_table_init(struct scanner_table *table, unsigned home, uint64_t lease_ns,
                        struct counter *open_count)
{
    uint64_t random;
    arc4random_buf(&random, sizeof random);
    /* Clients hold ids as signed numbers, so these start well below the sign bit. */
    const uint64_t first_id = (random >> (2 + SCANNER_HOME_BITS) << SCANNER_HOME_BITS) + home;
    *table = (struct scanner_table){ .first_id = first_id,
                                     .next_id = first_id,
                                     .lease_ns = lease_ns,
                                     .open_count = open_count,
                                     .slots = memory_alloc(SLOT_COUNT, sizeof *table->slots) };
}

void scanner_table_destroy(struct scanner_table *table)
{
    free(table->slots);
}

static void set_weight(struct scanner_table *table, struct scanner *scanner, size_t weight)
{
    table->weights[scanner->region->info.is_meta] += weight - scanner->weight;
    scanner->weight = weight;
}

static void weigh(struct scanner_table *table, struct scanner *scanner)
{
    const size_t bytes = scanner->arena.block_bytes + region_scanner_held_bytes(&scanner->cells);
    set_weight(table, scanner, 1 + bytes / SCANNER_WEIGHT_BYTES);
}

void scanner_table_rest(struct scanner_table *table, struct scanner *scanner)
{
    region_scanner_suspend(&scanner->cells);
    weigh(table, scanner);
}

struct scanner *scanner_table_open(struct scanner_table *table, struct region *region,
                                   struct arena arena, const struct query *query,
                                   uint64_t read_point, int64_t wall_ms)
{
    struct scanner *scanner = ARENA_NEW(&arena, struct scanner, 1);
    scanner->arena = arena;
    scanner->id =
        table->next_id | (name_is_of_system_table(region->info.table) ? SCANNER_SYSTEM_MARK : 0);
    table->next_id += 1U << SCANNER_HOME_BITS;
    scanner->region = region;
    region_retain(region);
    scanner->query = *query;
    region_scanner_open(&scanner->cells, region, &scanner->query, read_point, wall_ms);
    LIST_INSERT_HEAD(&slot_of(table, scanner->id)->open, scanner, bucket_link);
    LIST_INSERT_HEAD(&table->open, scanner, open_link);
    counter_add(table->open_count, 1);
    weigh(table, scanner);
    return scanner;
}

struct scanner *scanner_table_find(const struct scanner_table *table, uint64_t id)
{
    struct scanner *scanner = LIST_FIRST(&slot_of(table, id)->open);
    while (scanner != NULL && scanner->id != id)
        scanner = LIST_NEXT(scanner, bucket_link);
    return scanner;
}

enum scanner_fate scanner_table_fate(const struct scanner_table *table, uint64_t id,
                                     uint64_t now_ns, uint64_t *next_call_seq)
{
    const struct scanner_slot *slot = slot_of(table, id);
    if (id < table->first_id || id >= table->next_id)
        return SCANNER_UNKNOWN;
    if (slot->ended_id != id)
        return SCANNER_FORGOTTEN;
    *next_call_seq = slot->ended_next_call_seq;
    return now_ns < slot->closed_until_ns ? SCANNER_CLOSED : SCANNER_UNKNOWN;
}

static void end(struct scanner_table *table, struct scanner *scanner, uint64_t closed_until_ns)
{
    struct scanner_slot *slot = slot_of(table, scanner->id);
    slot->ended_id = scanner->id;
    slot->ended_next_call_seq = scanner->next_call_seq;
    slot->closed_until_ns = closed_until_ns;

    LIST_REMOVE(scanner, bucket_link);
    LIST_REMOVE(scanner, open_link);
    counter_subtract(table->open_count, 1);
    set_weight(table, scanner, 0);
    region_scanner_close(&scanner->cells);
    region_release(scanner->region);
    arena_release(&scanner->arena);
}

void scanner_table_close(struct scanner_table *table, struct scanner *scanner, uint64_t now_ns)
{
    end(table, scanner, now_ns + table->lease_ns);
}

void scanner_table_discard(struct scanner_table *table, struct scanner *scanner)
{
    end(table, scanner, 0);
}

void scanner_table_expire(struct scanner_table *table, uint64_t now_ns)
{
    struct scanner *next;
    for (struct scanner *each = LIST_FIRST(&table->open); each != NULL; each = next) {
        next = LIST_NEXT(each, open_link);
        if (!each->is_busy &&
            (each->lease_end_ns < now_ns || !atomic_load(&each->region->is_serving)))
            scanner_table_discard(table, each);
    }
}
