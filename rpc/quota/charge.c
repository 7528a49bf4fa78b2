#include "rpc/quota/charge.h"

#include "rpc/quota/wording.h"

#define WRITE_ESTIMATE_BYTES 100
#define GET_ESTIMATE_BYTES 100
#define SCAN_ESTIMATE_BYTES 1000
#define USUAL_BLOCK_BYTES (64 * 1024)

struct chain {
    const struct limiter *limiters[CALL_LIMITERS_MAX];
    uint32_t count;
    uint32_t first_checked; /* Those before it are charged, but refuse nothing. */
    bool counts_bytes;
};

/* Finding the limiters. A memo is a map's generation, and then an index that it gave. */

static uint64_t memo_of(const struct quota_map *map, uint32_t index)
{
    return (uint64_t)map->generation << 32 | index;
}

static uint32_t place_of(const struct quota_map *map, struct region *region)
{
    uint64_t memo = atomic_load_explicit(&region->quota_memo, memory_order_relaxed);
    if (memo >> 32 != map->generation) {
        memo = memo_of(map, quota_map_find_place(map, region->info.table));
        atomic_store_explicit(&region->quota_memo, memo, memory_order_relaxed);
    }
    return (uint32_t)memo;
}

/* Default users are numbered after those of the map. */
static uint32_t find_user(const struct quotas *quotas, const struct quota_map *map,
                          struct span name)
{
    const uint32_t index = quota_map_find_user(map, name);
    if (index != QUOTA_INDEX_NONE || quotas->default_users == NULL)
        return index;
    return map->user_count + default_users_claim(quotas->default_users, name);
}

static uint32_t user_of(const struct call *call, const struct rpc_core *core,
                        const struct quota_map *map)
{
    struct user *user = call->connection->parties.user;
    if (core != call->connection->core)
        return find_user(call_server(call)->quotas, map, user->party.name);
    if (user->quota_memo >> 32 != map->generation)
        user->quota_memo =
            memo_of(map, find_user(call_server(call)->quotas, map, user->party.name));
    return (uint32_t)user->quota_memo;
}

static void add_limiter(struct chain *chain, const struct limiter *limiter)
{
    if (limiter == NULL)
        return;
    chain->limiters[chain->count++] = limiter;
    chain->counts_bytes |= limiter->counts_bytes;
}

static void gather(struct chain *chain, const struct quotas *quotas, const struct quota_map *map,
                   uint32_t user, uint32_t place)
{
    if (user < map->user_count) {
        add_limiter(chain, quota_map_user_limiter(map, &map->users[user], place));
        if (map->users[user].bypasses_globals)
            return;
    } else if (user != QUOTA_INDEX_NONE) {
        add_limiter(chain, &quotas->default_users->users[user - map->user_count].limiter);
    }
    for (uint32_t i = 0; i < map->places[place].limiter_count; i++)
        add_limiter(chain, map->places[place].limiters[i]);
    if (map->lender != NULL)
        chain->first_checked = chain->count - 1;
}

static void list_leases(struct lease_list *list, const struct chain *chain,
                        enum throttle_type own_type, unsigned core)
{
    list->count = 0;
    for (uint32_t i = 0; i < chain->count; i++) {
        for (unsigned j = 0; j < chain->limiters[i]->throttle_count; j++) {
            const struct throttle *throttle = &chain->limiters[i]->throttles[j];
            if (throttle->type == own_type || throttle->type == THROTTLE_REQUEST_NUMBER)
                list->leases[list->count++] = &throttle->bucket->leases[core];
        }
    }
}

static void note_shortcut(const struct rpc_core *core, const struct chain *chain,
                          uint64_t user_memo, uint64_t place_memo)
{
    struct shortcut *shortcut =
        shortcuts_slot(&core->server->quotas->shortcuts[core->index], user_memo, place_memo);
    if (shortcut->user_memo == user_memo && shortcut->place_memo == place_memo)
        return;
    shortcut->user_memo = user_memo;
    shortcut->place_memo = place_memo;
    list_leases(&shortcut->for_reads, chain, THROTTLE_READ_NUMBER, core->index);
    list_leases(&shortcut->for_writes, chain, THROTTLE_WRITE_NUMBER, core->index);
}

/* What a call costs. */

static inline int64_t amount_of(const struct quota_cost *cost, enum throttle_type type)
{
    if (type == THROTTLE_REQUEST_NUMBER)
        return cost->requests;
    switch (type) {
    case THROTTLE_REQUEST_SIZE:
        return cost->read_bytes + cost->write_bytes;
    case THROTTLE_REQUEST_CAPACITY_UNIT:
        return cost->read_units + cost->write_units;
    case THROTTLE_ATOMIC_REQUEST_NUMBER:
        return cost->is_atomic ? cost->requests : 0;
    case THROTTLE_WRITE_NUMBER:
        return cost->writes;
    case THROTTLE_WRITE_SIZE:
        return cost->write_bytes;
    case THROTTLE_WRITE_CAPACITY_UNIT:
        return cost->write_units;
    case THROTTLE_ATOMIC_WRITE_SIZE:
        return cost->is_atomic ? cost->write_bytes : 0;
    case THROTTLE_READ_NUMBER:
        return cost->reads;
    case THROTTLE_READ_SIZE:
        return cost->read_bytes;
    case THROTTLE_READ_CAPACITY_UNIT:
        return cost->read_units;
    default:
        return cost->is_atomic ? cost->read_bytes : 0;
    }
}

static int64_t limit_of(const struct limiter *limiter, enum throttle_type type)
{
    const struct throttle *throttle = limiter_find(limiter, type);
    return throttle == NULL ? INT64_MAX : throttle->bucket->capacity;
}

static int64_t read_bytes_limit(const struct limiter *limiter)
{
    const int64_t of_reads = limit_of(limiter, THROTTLE_READ_SIZE);
    const int64_t of_all = limit_of(limiter, THROTTLE_REQUEST_SIZE);
    return MIN(of_reads, of_all);
}

static int64_t units_of(int64_t bytes, int64_t unit_bytes)
{
    return (bytes + unit_bytes - 1) / unit_bytes;
}

static bool counts_blocks(const struct rpc_server *server)
{
    return server->accounting == ACCOUNTING_2_6 && !server->quotas->options.counts_only_results;
}

static struct quota_cost count_requests(const struct rpc_server *server,
                                        const struct quota_demand *demand)
{
    struct quota_cost cost = { .is_atomic = demand->atomic_writes > 0 };
    if (server->accounting == ACCOUNTING_1_X) {
        cost.reads = demand->reads > 0;
        cost.writes = demand->writes > 0;
        cost.requests = 1;
    } else {
        cost.reads = (int64_t)demand->reads + demand->atomic_writes;
        cost.writes = demand->writes;
        cost.requests = cost.reads + cost.writes;
    }
    return cost;
}

int64_t quota_block_bytes(const struct region *region)
{
    const struct table_schema *schema = region->schema;
    int64_t smallest = INT32_MAX;
    for (unsigned i = 0; i < schema->family_count; i++) {
        const uint32_t bytes = schema->families[i].file_format.block_bytes;
        smallest = MIN(smallest, bytes > 0 ? bytes : USUAL_BLOCK_BYTES);
    }
    return smallest;
}

/* At most nine tenths of any limit, so that a scan does not have to find its bucket full. */
static int64_t estimate_scan(const struct chain *chain, int64_t bytes)
{
    for (uint32_t i = 0; i < chain->count; i++) {
        const int64_t limit = read_bytes_limit(chain->limiters[i]);
        bytes = MIN(bytes, limit - limit / 10);
    }
    return bytes;
}

static int64_t estimate_reads(const struct rpc_server *server, const struct chain *chain,
                              const struct region *region, const struct quota_demand *demand)
{
    const int64_t reads =
        (int64_t)demand->reads + (server->accounting == ACCOUNTING_2_6 ? demand->atomic_writes : 0);
    if (reads == 0)
        return 0;
    if (!counts_blocks(server))
        return demand->is_scan ? SCAN_ESTIMATE_BYTES : reads * GET_ESTIMATE_BYTES;
    const int64_t bytes =
        demand->scan_bytes > 0 ? (int64_t)demand->scan_bytes : quota_block_bytes(region);
    return demand->is_scan ? estimate_scan(chain, bytes) : bytes;
}

/* Admission. */

/*
 * As HBase has it: a call need not wait for more calls or bytes than the limiter
 * allows in a period, and atomic sizes ask for only a byte for each request.
 */
static int64_t amount_to_await(const struct limiter *limiter, struct quota_cost cost,
                               enum throttle_type type)
{
    const int64_t requests = limit_of(limiter, THROTTLE_REQUEST_NUMBER);
    const int64_t reads = limit_of(limiter, THROTTLE_READ_NUMBER);
    const int64_t writes = limit_of(limiter, THROTTLE_WRITE_NUMBER);
    const int64_t bytes = limit_of(limiter, THROTTLE_REQUEST_SIZE);
    const int64_t read_bytes = limit_of(limiter, THROTTLE_READ_SIZE);
    const int64_t write_bytes = limit_of(limiter, THROTTLE_WRITE_SIZE);
    const int64_t asked = cost.reads + cost.writes;
    cost.reads = MIN(cost.reads, MIN(reads, requests));
    cost.writes = MIN(cost.writes, MIN(writes, requests));
    cost.requests -= asked - cost.reads - cost.writes;
    cost.read_bytes = MIN(cost.read_bytes, MIN(read_bytes, bytes));
    cost.write_bytes = MIN(cost.write_bytes, MIN(write_bytes, bytes));
    if (type == THROTTLE_ATOMIC_WRITE_SIZE)
        return cost.writes;
    return type == THROTTLE_ATOMIC_READ_SIZE ? cost.requests : amount_of(&cost, type);
}

/* For a throttle whose lease does not cover the call. */
static bool ask_bucket(struct call *call, const struct limiter *limiter,
                       const struct throttle *throttle, const struct quota_cost *cost,
                       struct error *error)
{
    const struct loop *loop = loop_current();
    struct lease *lease = &throttle->bucket->leases[loop_index(loop)];
    const uint64_t wait_ms =
        bucket_wait_ms(throttle->bucket, lease, amount_to_await(limiter, *cost, throttle->type),
                       loop_now_ns(loop));
    if (wait_ms == 0)
        return true;
    counter_add(&lease->refused, 1);
    core_count(&call_server(call)->cores[loop_index(loop)], COUNT_CALLS_THROTTLED, 1);
    call->was_refused = true;
    if (call_server(call)->accounting == ACCOUNTING_1_X)
        throttle_refusal_of_1_x(throttle->type, wait_ms, error);
    else
        throttle_refusal(throttle->type, wait_ms, error);
    return false;
}

static bool check(struct call *call, const struct limiter *limiter, const struct quota_cost *cost,
                  unsigned core, struct error *error)
{
    for (unsigned i = 0; i < limiter->throttle_count; i++) {
        const struct throttle *throttle = &limiter->throttles[i];
        if (amount_of(cost, throttle->type) > throttle->bucket->leases[core].tokens &&
            !ask_bucket(call, limiter, throttle, cost, error))
            return false;
    }
    return true;
}

static void spend(const struct limiter *limiter, const struct quota_cost *cost, bool is_admission,
                  unsigned core, uint64_t now_ns)
{
    for (unsigned i = 0; i < limiter->throttle_count; i++) {
        struct bucket *bucket = limiter->throttles[i].bucket;
        const int64_t amount = amount_of(cost, limiter->throttles[i].type);
        bucket_spend(bucket, &bucket->leases[core], amount, now_ns);
        counter_add(&bucket->leases[core].admitted, is_admission && amount > 0);
    }
}

/* What is left of READ_SIZE; in exceed mode, of the server's if that is more. */
static int64_t readable_bytes(const struct chain *chain, unsigned core, uint64_t now_ns)
{
    int64_t bytes = INT64_MAX;
    for (uint32_t i = 0; i < chain->count; i++) {
        const struct throttle *throttle = limiter_find(chain->limiters[i], THROTTLE_READ_SIZE);
        const int64_t left = throttle == NULL ? INT64_MAX
                                              : bucket_available(throttle->bucket, now_ns) +
                                                    throttle->bucket->leases[core].tokens;
        bytes = i > 0 && i == chain->first_checked ? MAX(bytes, left) : MIN(bytes, left);
    }
    return bytes;
}

static struct quota_ticket *make_ticket(struct call *call, const struct quota_map *map,
                                        const struct chain *chain, const struct quota_cost *cost)
{
    struct quota_ticket *ticket = arena_alloc(&call->arena, sizeof *ticket);
    ticket->use = (struct quota_use){ 0 };
    ticket->counts_blocks = counts_blocks(call_server(call));
    ticket->charged = *cost;
    ticket->generation = map->generation;
    ticket->limiter_count = 0;
    for (uint32_t i = 0; i < chain->count; i++) {
        if (!chain->limiters[i]->counts_bytes)
            continue;
        ticket->limiters[ticket->limiter_count] = chain->limiters[i];
        ticket->limiter_ids[ticket->limiter_count++] = chain->limiters[i]->id;
    }
    return ticket;
}

bool quota_admit_in_full(struct call *call, const struct rpc_core *core, struct region *region,
                         const struct quota_demand *demand, struct quota_ticket **ticket,
                         struct error *error)
{
    const struct rpc_server *server = core->server;
    const struct quotas *quotas = server->quotas;
    const struct quota_map *map = atomic_load_explicit(&quotas->map, memory_order_acquire);
    const uint32_t place = place_of(map, region);
    if (place == QUOTA_INDEX_NONE)
        return true;
    struct chain chain = { .count = 0 };
    const uint32_t user = user_of(call, core, map);
    gather(&chain, quotas, map, user, place);
    if (!chain.counts_bytes)
        note_shortcut(core, &chain, memo_of(map, user), memo_of(map, place));

    struct quota_cost cost = count_requests(server, demand);
    if (chain.counts_bytes) {
        cost.read_bytes = estimate_reads(server, &chain, region, demand);
        cost.write_bytes = (int64_t)demand->writes * WRITE_ESTIMATE_BYTES;
        cost.read_units = units_of(cost.read_bytes, quotas->options.read_unit_bytes);
        cost.write_units = units_of(cost.write_bytes, quotas->options.write_unit_bytes);
    }
    const uint64_t now_ns = loop_now_ns(core->loop);
    for (uint32_t i = chain.first_checked; i < chain.count; i++)
        if (!check(call, chain.limiters[i], &cost, core->index, error))
            return false;
    if (chain.counts_bytes) {
        const int64_t left =
            demand->is_scan ? readable_bytes(&chain, core->index, now_ns) : INT64_MAX;
        *ticket = make_ticket(call, map, &chain, &cost);
        (*ticket)->read_bytes_max = (uint64_t)MAX(left, cost.read_bytes);
    }
    for (uint32_t i = 0; i < chain.count; i++)
        spend(chain.limiters[i], &cost, true, core->index, now_ns);
    return true;
}

void quota_correct_in_full(const struct rpc_core *core, struct quota_ticket *ticket)
{
    const struct quotas *quotas = core->server->quotas;
    const struct quota_use *use = &ticket->use;
    const struct quota_cost before = ticket->charged;
    struct quota_cost *after = &ticket->charged;
    after->read_bytes =
        (int64_t)MAX(use->result_bytes, ticket->counts_blocks ? use->block_bytes : 0);
    after->write_bytes = (int64_t)use->written_bytes;
    /* As in HBase, blocks do not count towards capacity units. */
    after->read_units = units_of((int64_t)use->result_bytes, quotas->options.read_unit_bytes);
    after->write_units = units_of(after->write_bytes, quotas->options.write_unit_bytes);
    const struct quota_cost change = { .read_bytes = after->read_bytes - before.read_bytes,
                                       .write_bytes = after->write_bytes - before.write_bytes,
                                       .read_units = after->read_units - before.read_units,
                                       .write_units = after->write_units - before.write_units,
                                       .is_atomic = before.is_atomic };

    const struct quota_map *map = atomic_load_explicit(&quotas->map, memory_order_acquire);
    for (uint32_t i = 0; i < ticket->limiter_count; i++) {
        const struct limiter *limiter =
            map->generation == ticket->generation || ticket->limiter_ids[i] == 0
                ? ticket->limiters[i]
                : quota_map_find_limiter(map, ticket->limiter_ids[i]);
        if (limiter != NULL)
            spend(limiter, &change, false, core->index, loop_now_ns(core->loop));
    }
}
