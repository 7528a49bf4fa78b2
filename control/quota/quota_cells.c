#include "control/quota/quota_cells.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/printable.h"
#include "control/host/table_name.h"

#define UNSUPPORTED "java.lang.UnsupportedOperationException: "

static const Pb__ThrottleType stored_types[THROTTLE_TYPES] = {
    [THROTTLE_REQUEST_NUMBER] = PB__THROTTLE_TYPE__REQUEST_NUMBER,
    [THROTTLE_REQUEST_SIZE] = PB__THROTTLE_TYPE__REQUEST_SIZE,
    [THROTTLE_REQUEST_CAPACITY_UNIT] = PB__THROTTLE_TYPE__REQUEST_CAPACITY_UNIT,
    [THROTTLE_ATOMIC_REQUEST_NUMBER] = PB__THROTTLE_TYPE__ATOMIC_REQUEST_NUMBER,
    [THROTTLE_WRITE_NUMBER] = PB__THROTTLE_TYPE__WRITE_NUMBER,
    [THROTTLE_WRITE_SIZE] = PB__THROTTLE_TYPE__WRITE_SIZE,
    [THROTTLE_WRITE_CAPACITY_UNIT] = PB__THROTTLE_TYPE__WRITE_CAPACITY_UNIT,
    [THROTTLE_ATOMIC_WRITE_SIZE] = PB__THROTTLE_TYPE__ATOMIC_WRITE_SIZE,
    [THROTTLE_READ_NUMBER] = PB__THROTTLE_TYPE__READ_NUMBER,
    [THROTTLE_READ_SIZE] = PB__THROTTLE_TYPE__READ_SIZE,
    [THROTTLE_READ_CAPACITY_UNIT] = PB__THROTTLE_TYPE__READ_CAPACITY_UNIT,
    [THROTTLE_ATOMIC_READ_SIZE] = PB__THROTTLE_TYPE__ATOMIC_READ_SIZE,
};

/* NULL if there is no such type. */
static Pb__TimedQuota **field_of(Pb__Throttle *throttle, unsigned type)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&pb__throttle__descriptor, type);
    return field == NULL ? NULL : (Pb__TimedQuota **)(void *)((char *)throttle + field->offset);
}

static bool rate_of(const Pb__TimedQuota *quota, struct rate *rate, struct error *error)
{
    static const uint32_t periods_ms[] = {
        [PB__TIME_UNIT__MILLISECONDS] = 1,        [PB__TIME_UNIT__SECONDS] = 1000,
        [PB__TIME_UNIT__MINUTES] = 60 * 1000,     [PB__TIME_UNIT__HOURS] = 3600 * 1000,
        [PB__TIME_UNIT__DAYS] = 24 * 3600 * 1000,
    };
    const int64_t amount = (int64_t)quota->soft_limit;
    const unsigned unit = quota->time_unit;
    if (amount < 1)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         UNSUPPORTED "The throttle limit must be greater then 0, got %" PRId64,
                         amount);
    if (unit >= COUNT_OF(periods_ms) || periods_ms[unit] == 0)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "A throttle's time unit must be from MILLISECONDS to DAYS");
    *rate = (struct rate){ amount, periods_ms[unit] };
    return true;
}

/* Reading the table. */

bool quota_cell_is_too_large(struct quota_key key, struct span value)
{
    return key.row.len + key.column.len + value.len > QUOTA_CELL_BYTES_MAX;
}

bool quota_reading_add(void *context, const struct cell *cell, struct error *error)
{
    struct quota_reading *reading = context;
    if (!span_equal(cell->family, SPAN_LITERAL(QUOTA_FAMILY)))
        return true;
    if (quota_cell_is_too_large((struct quota_key){ cell->row, cell->qualifier }, cell->value)) {
        reading->too_large_count++;
        return true;
    }
    if (buffer_length(&reading->cells) == QUOTA_CELLS_MAX * sizeof(struct quota_cell))
        return error_set(error, ERROR_DO_NOT_RETRY,
                         QUOTA_TABLE_NAME " has more than the %d quotas that Dorsal allows",
                         QUOTA_CELLS_MAX);
    const struct quota_cell kept = {
        { arena_copy(reading->arena, cell->row), arena_copy(reading->arena, cell->qualifier) },
        arena_copy(reading->arena, cell->value),
    };
    buffer_append(&reading->cells, span_of(&kept, sizeof kept));
    return true;
}

struct quota_cells quota_reading_end(struct quota_reading *reading)
{
    if (reading->too_large_count > 0)
        log_warning("ignoring cells of over %d bytes in " QUOTA_TABLE_NAME ": %zu",
                    QUOTA_CELL_BYTES_MAX, reading->too_large_count);
    struct quota_cells cells;
    cells.count = buffer_length(&reading->cells) / sizeof(struct quota_cell);
    cells.cells = ARENA_NEW(reading->arena, struct quota_cell, cells.count);
    span_put((uint8_t *)cells.cells, buffer_span(&reading->cells));
    buffer_release(&reading->cells);
    return cells;
}

const struct quota_cell *quota_cells_find(const struct quota_cells *cells, struct quota_key key)
{
    for (const struct quota_cell *cell = cells->cells; cell < cells->cells + cells->count; cell++)
        if (span_equal(cell->key.row, key.row) && span_equal(cell->key.column, key.column))
            return cell;
    return NULL;
}

void quota_cells_replace_row(struct quota_cells *cells, struct span row,
                             const struct quota_cells *replacement, struct arena *arena)
{
    struct quota_cell *merged =
        ARENA_NEW(arena, struct quota_cell, cells->count + replacement->count);
    size_t count = 0, next = 0;
    while (next < cells->count && span_compare(cells->cells[next].key.row, row) < 0)
        merged[count++] = cells->cells[next++];
    for (size_t i = 0; i < replacement->count; i++)
        merged[count++] = replacement->cells[i];
    for (; next < cells->count; next++)
        if (!span_equal(cells->cells[next].key.row, row))
            merged[count++] = cells->cells[next];
    *cells = (struct quota_cells){ merged, count };
}

/* "default:t" is another name of the table "t". */
static struct span plain_scope(struct span scope)
{
    const struct span prefix = SPAN_LITERAL(DEFAULT_NAMESPACE ":");
    return scope.len > prefix.len && span_starts_with(scope, prefix) ? span_after(scope, prefix.len)
                                                                     : scope;
}

static struct span join(const char *before, struct span name, const char *after,
                        struct arena *arena)
{
    const size_t bytes = strlen(before) + name.len + strlen(after);
    uint8_t *joined = arena_alloc(arena, bytes);
    span_put(span_put(span_put(joined, span_of_text(before)), name), span_of_text(after));
    return span_of(joined, bytes);
}

/* False if the cell is nobody's quota. */
static bool read_owner(struct quota_key key, struct quota_rule *rule, struct arena *arena)
{
    const bool is_general = span_equal(key.column, SPAN_LITERAL(QUOTA_COLUMN));
    const struct span name = span_after(key.row, MIN(key.row.len, 2));
    rule->user = rule->scope = SPAN_LITERAL("");
    rule->has_user = span_starts_with(key.row, SPAN_LITERAL("u."));
    if (rule->has_user) {
        rule->user = name;
        if (span_starts_with(key.column, SPAN_LITERAL(QUOTA_COLUMN ".")))
            rule->scope = plain_scope(span_after(key.column, 2));
        return is_general || rule->scope.len > 0;
    }
    if (span_starts_with(key.row, SPAN_LITERAL("t.")) && !quota_scope_is_namespace(name))
        rule->scope = plain_scope(name);
    else if (span_starts_with(key.row, SPAN_LITERAL("n.")))
        rule->scope = join("", name, ":", arena);
    return is_general &&
           (rule->scope.len > 0 || span_equal(key.row, SPAN_LITERAL(QUOTA_SERVER_ROW)));
}

static void warn_of(const struct quota_cell *cell, const char *fault)
{
    log_warning("not enforcing a quota in row %s, column q:%s of " QUOTA_TABLE_NAME ": %s",
                printable(cell->key.row).text, printable(cell->key.column).text, fault);
}

/* As in HBase, the limits on atomic calls and those of a server are never divided. */
static void divide(struct quota_rule *rule, enum throttle_type type,
                   const struct quota_share *share)
{
    if (stored_types[type] > PB__THROTTLE_TYPE__READ_CAPACITY_UNIT ||
        (!rule->has_user && rule->scope.len == 0))
        return;
    const double part = share->of(
        share->context, quota_scope_is_namespace(rule->scope) ? SPAN_LITERAL("") : rule->scope);
    if (part < 1)
        rule->rates[type].amount = MAX((int64_t)((double)rule->rates[type].amount * part), 1);
}

static bool read_limits(const struct quota_cell *cell, const struct quota_share *share,
                        struct quota_rule *rule, struct arena *arena)
{
    Pb__Quotas *quotas = protobuf_unpack_with_magic(&pb__quotas__descriptor, cell->value, arena);
    if (quotas == NULL) {
        warn_of(cell, "it is malformed");
        return false;
    }
    if (quotas->space != NULL)
        warn_of(cell, "a space quota is not implemented in Dorsal");
    if (quotas->throttle != NULL && quotas->throttle->req_handler_usage_ms != NULL)
        warn_of(cell, "REQUEST_HANDLER_USAGE_MS is not implemented in Dorsal");
    rule->bypasses_globals = quotas->bypass_globals;
    for (enum throttle_type type = 0; quotas->throttle != NULL && type < THROTTLE_TYPES; type++) {
        const Pb__TimedQuota *quota = *field_of(quotas->throttle, stored_types[type]);
        struct error fault;
        if (quota != NULL && !rate_of(quota, &rule->rates[type], &fault))
            warn_of(cell, fault.message);
        else if (quota != NULL && quota->scope == PB__QUOTA_SCOPE__CLUSTER && share != NULL)
            divide(rule, type, share);
    }
    return true;
}

struct quota_rules quota_cells_rules(const struct quota_cells *cells,
                                     const struct quota_share *share, struct arena *arena)
{
    struct quota_rules rules = { .rules = ARENA_NEW(arena, struct quota_rule, cells->count),
                                 .lends_server_quota = quota_cells_have_exceed_mode(cells) };
    for (const struct quota_cell *cell = cells->cells; cell < cells->cells + cells->count; cell++) {
        struct quota_rule rule = { 0 };
        if (read_owner(cell->key, &rule, arena) && read_limits(cell, share, &rule, arena))
            rules.rules[rules.count++] = rule;
    }
    return rules;
}

bool quota_cells_have_exceed_mode(const struct quota_cells *cells)
{
    const struct quota_cell *cell = quota_cells_find(
        cells, (struct quota_key){ SPAN_LITERAL(QUOTA_EXCEED_ROW), SPAN_LITERAL(QUOTA_COLUMN) });
    return cell != NULL && cell->value.len == 1 && cell->value.ptr[0] != 0;
}

Pb__Quotas *quota_cells_unpack(const struct quota_cells *cells, struct quota_key key,
                               struct arena *arena, struct error *error)
{
    const struct quota_cell *cell = quota_cells_find(cells, key);
    Pb__Quotas *quotas =
        cell == NULL ? protobuf_new(&pb__quotas__descriptor, arena)
                     : protobuf_unpack_with_magic(&pb__quotas__descriptor, cell->value, arena);
    if (quotas == NULL)
        error_format(error, ERROR_DO_NOT_RETRY,
                     "Row %s of " QUOTA_TABLE_NAME " holds a malformed quota; delete it",
                     printable(key.row).text);
    return quotas;
}

/* Requests. */

bool quota_key_of_request(const Pb__SetQuotaRequest *request, struct arena *arena,
                          struct quota_key *key, struct error *error)
{
    struct span table = { 0 };
    if (request->table_name != NULL &&
        !(table_name_read(request->table_name, arena, &table, error) &&
          table_name_check(table, error)))
        return false;
    key->column = SPAN_LITERAL(QUOTA_COLUMN);
    if (request->user_name != NULL) {
        key->row = join("u.", span_of_text(request->user_name), "", arena);
        if (request->table_name != NULL)
            key->column = join(QUOTA_COLUMN ".", table, "", arena);
        else if (request->namespace_ != NULL)
            key->column = join(QUOTA_COLUMN ".", span_of_text(request->namespace_), ":", arena);
    } else if (request->table_name != NULL) {
        key->row = join("t.", table, "", arena);
    } else if (request->namespace_ != NULL) {
        key->row = join("n.", span_of_text(request->namespace_), "", arena);
    } else if (request->region_server != NULL) {
        key->row = join("r.", span_of_text(request->region_server), "", arena);
    } else {
        return error_set(error, ERROR_DO_NOT_RETRY,
                         UNSUPPORTED
                         "a user, a table, a namespace or region server must be specified");
    }
    return true;
}

static bool apply_throttle(Pb__Quotas *quotas, const Pb__ThrottleRequest *request,
                           struct arena *arena, struct error *error)
{
    if (!request->has_type) {
        quotas->throttle = NULL;
        return true;
    }
    if (quotas->throttle == NULL)
        quotas->throttle = protobuf_new(&pb__throttle__descriptor, arena);
    Pb__TimedQuota **field = field_of(quotas->throttle, request->type);
    if (field == NULL)
        return error_set(error, ERROR_DO_NOT_RETRY, "There is no throttle type %d",
                         (int)request->type);
    if (request->timed_quota != NULL) {
        struct rate rate;
        if (request->type == PB__THROTTLE_TYPE__REQUEST_HANDLER_USAGE_MS)
            return error_not_implemented(error, "The throttle type REQUEST_HANDLER_USAGE_MS");
        if (!rate_of(request->timed_quota, &rate, error))
            return false;
    }
    *field = request->timed_quota;
    if (protobuf_c_message_get_packed_size(&quotas->throttle->base) == 0)
        quotas->throttle = NULL;
    return true;
}

bool quotas_apply_request(Pb__Quotas *quotas, const Pb__SetQuotaRequest *request,
                          struct arena *arena, struct error *error)
{
    const int change_count = (request->has_bypass_globals != 0) + (request->throttle != NULL) +
                             (request->space_limit != NULL);
    if (change_count != 1)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "SetQuota takes one of bypass_globals, throttle and space_limit");
    if (request->throttle != NULL)
        return apply_throttle(quotas, request->throttle, arena, error);
    if (request->space_limit != NULL) {
        const Pb__SpaceQuota *space = request->space_limit->quota;
        if (space == NULL || !space->remove)
            return error_not_implemented(error, "A space quota");
        quotas->space = NULL;
        return true;
    }
    quotas->has_bypass_globals = true;
    quotas->bypass_globals = request->bypass_globals;
    return true;
}

bool quotas_check_can_lend(const Pb__Quotas *quotas, struct error *error)
{
    Pb__Throttle *throttle = quotas->throttle;
    if (throttle == NULL)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "Please set region server quota before enable exceed throttle quota");
    const bool limits_all = throttle->req_num || throttle->req_size || throttle->req_capacity_unit;
    const bool limits_reads =
        limits_all || throttle->read_num || throttle->read_size || throttle->read_capacity_unit;
    const bool limits_writes =
        limits_all || throttle->write_num || throttle->write_size || throttle->write_capacity_unit;
    if (!limits_reads || !limits_writes)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "Please set at least one %s region server quota before enable exceed "
                         "throttle quota",
                         limits_reads ? "write" : "read");
    for (unsigned type = PB__THROTTLE_TYPE__REQUEST_NUMBER;
         type <= PB__THROTTLE_TYPE__READ_CAPACITY_UNIT; type++) {
        const Pb__TimedQuota *quota = *field_of(throttle, type);
        if (quota != NULL && quota->time_unit != PB__TIME_UNIT__SECONDS)
            return error_set(error, ERROR_DO_NOT_RETRY,
                             "All region server quota must be in seconds time unit if enable "
                             "exceed throttle quota");
    }
    return true;
}
