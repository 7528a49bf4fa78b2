/*
 * Throttle quotas. The master sets them, and they are read from hbase:quota, whose rows are
 * u.USER, t.TABLE, n.NAMESPACE and r.all. Column q:s holds the row's own quotas, and a user's
 * q:s.TABLE and q:s.NAMESPACE: hold those within a table or a namespace.
 */

#include "base/proto/quota.pb-c.h"
#include "rpc/client/admin/ask.h"

#define QUOTA_TABLE "hbase:quota"
#define EVERY_REGION_SERVER "all"

static const Pb__TimeUnit time_units[] = {
    [DORSAL_PER_SECOND] = PB__TIME_UNIT__SECONDS,
    [DORSAL_PER_MINUTE] = PB__TIME_UNIT__MINUTES,
    [DORSAL_PER_HOUR] = PB__TIME_UNIT__HOURS,
    [DORSAL_PER_DAY] = PB__TIME_UNIT__DAYS,
    [DORSAL_PER_MILLISECOND] = PB__TIME_UNIT__MILLISECONDS,
};

/* enum dorsal_throttle_type has the numbers of ThrottleType. quota is NULL to remove. */
static bool set_quota(struct client_admin *admin, const struct dorsal_quota_subject *subject,
                      enum dorsal_throttle_type type, Pb__TimedQuota *quota)
{
    const bool has_name =
        subject->user != NULL || subject->table != NULL || subject->namespace_name != NULL;
    if (has_name == subject->is_region_server ||
        (subject->table != NULL && subject->namespace_name != NULL))
        return client_invalid(admin->error, "a quota is for a user, a table, a namespace, a user "
                                            "within a table or a namespace, or the RegionServers");
    if ((unsigned)type > DORSAL_THROTTLE_READ_CAPACITY_UNIT)
        return client_invalid(admin->error, "there is no type of throttle %d", type);

    Pb__ThrottleRequest throttle = PB__THROTTLE_REQUEST__INIT;
    throttle.has_type = type != DORSAL_THROTTLE_ALL;
    throttle.type = (Pb__ThrottleType)type;
    throttle.timed_quota = quota;
    Pb__SetQuotaRequest request = PB__SET_QUOTA_REQUEST__INIT;
    request.throttle = &throttle;
    request.user_name = (char *)subject->user;
    request.namespace_ = (char *)subject->namespace_name;
    request.region_server = subject->is_region_server ? EVERY_REGION_SERVER : NULL;
    if (subject->table != NULL &&
        (request.table_name = client_table_name(admin, subject->table)) == NULL)
        return false;
    return client_ask_master(admin, "SetQuota", &request.base,
                             &pb__set_quota_response__descriptor) != NULL;
}

bool dorsal_set_throttle(struct dorsal *connection, const struct dorsal_throttle *throttle,
                         struct dorsal_error *error)
{
    if (throttle->type == DORSAL_THROTTLE_ALL || throttle->limit == 0 ||
        throttle->limit > INT64_MAX || (size_t)throttle->period >= COUNT_OF(time_units))
        return client_invalid(error,
                              "a throttle needs a type, a limit from 1 to 2^63-1, and a period");
    Pb__TimedQuota quota = PB__TIMED_QUOTA__INIT;
    quota.time_unit = time_units[throttle->period];
    quota.has_soft_limit = quota.has_scope = true;
    quota.soft_limit = throttle->limit;
    quota.scope = throttle->is_for_cluster ? PB__QUOTA_SCOPE__CLUSTER : PB__QUOTA_SCOPE__MACHINE;
    struct client_admin admin = { .connection = connection, .error = error };
    return client_admin_end(&admin, set_quota(&admin, &throttle->subject, throttle->type, &quota));
}

bool dorsal_remove_throttle(struct dorsal *connection, const struct dorsal_quota_subject *subject,
                            enum dorsal_throttle_type type, struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    return client_admin_end(&admin, set_quota(&admin, subject, type, NULL));
}

/* False if the cell holds no quotas. */
static bool parse_subject(struct client_admin *admin, struct span row, struct span qualifier,
                          struct dorsal_quota_subject *subject)
{
    if (row.len < 2 || row.ptr[1] != '.')
        return false;
    const char *name = client_text_of(admin, binary_of_span(span_after(row, 2)));
    *subject = (struct dorsal_quota_subject){ .user = row.ptr[0] == 'u' ? name : NULL,
                                              .table = row.ptr[0] == 't' ? name : NULL,
                                              .namespace_name = row.ptr[0] == 'n' ? name : NULL,
                                              .is_region_server = row.ptr[0] == 'r' };
    if (subject->user == NULL || !span_starts_with(qualifier, SPAN_LITERAL("s.")))
        return span_equal(qualifier, SPAN_LITERAL("s"));
    const bool is_namespace = qualifier.ptr[qualifier.len - 1] == ':';
    const char *within = client_text_of(
        admin, binary_of_span(span_of(qualifier.ptr + 2, qualifier.len - 2 - is_namespace)));
    *(is_namespace ? &subject->namespace_name : &subject->table) = within;
    return true;
}

static bool add_throttles(struct client_admin *admin, struct buffer *listed,
                          const struct dorsal_row *row, const struct dorsal_cell *cell)
{
    struct dorsal_throttle item = { 0 };
    if (!parse_subject(admin, span_of_bytes(row->key), span_of_bytes(cell->qualifier),
                       &item.subject))
        return true;
    const Pb__Quotas *quotas = protobuf_unpack_with_magic(
        &pb__quotas__descriptor, span_of_bytes(cell->value), &admin->arena);
    if (quotas == NULL)
        return client_fail(admin->error, DORSAL_ERROR_PROTOCOL,
                           "a cell of " QUOTA_TABLE " is malformed");
    const Pb__Throttle *set = quotas->throttle;
    if (set == NULL)
        return true;
    const Pb__TimedQuota *by_type[] = { NULL,
                                        set->req_num,
                                        set->req_size,
                                        set->write_num,
                                        set->write_size,
                                        set->read_num,
                                        set->read_size,
                                        set->req_capacity_unit,
                                        set->write_capacity_unit,
                                        set->read_capacity_unit };
    for (; item.type < COUNT_OF(by_type); item.type++) {
        const Pb__TimedQuota *quota = by_type[item.type];
        if (quota == NULL)
            continue;
        for (item.period = 0; time_units[item.period] != quota->time_unit;)
            if (++item.period == COUNT_OF(time_units))
                return client_fail(admin->error, DORSAL_ERROR_PROTOCOL,
                                   "a throttle has a period of under a millisecond");
        item.limit = quota->soft_limit;
        item.is_for_cluster = quota->scope == PB__QUOTA_SCOPE__CLUSTER;
        buffer_append(listed, span_of(&item, sizeof item));
    }
    return true;
}

struct dorsal_throttles *dorsal_list_throttles(struct dorsal *connection,
                                               struct dorsal_error *error)
{
    struct dorsal_error cause;
    struct client_admin admin = { .connection = connection, .error = &cause };
    struct dorsal_table table;
    client_table_init(&table, connection, QUOTA_TABLE, NULL);
    const struct dorsal_column family = { .family = dorsal_text("q"), .is_whole_family = true };
    struct dorsal_scanner *scanner = dorsal_scanner_open(
        &table, &(struct dorsal_scan){ .query = { .columns = &family, .column_count = 1 } },
        &cause);

    struct buffer listed = { 0 };
    const struct dorsal_row *row;
    bool succeeded = scanner != NULL;
    while (succeeded && (succeeded = dorsal_scanner_next(scanner, &row, &cause)) && row != NULL)
        for (size_t i = 0; succeeded && i < row->cell_count; i++)
            succeeded = add_throttles(&admin, &listed, row, &row->cells[i]);
    dorsal_scanner_close(scanner);
    if (!succeeded && cause.kind == DORSAL_ERROR_NOT_FOUND)
        client_error_format(error, DORSAL_ERROR_REFUSED,
                            "quotas are off: there is no " QUOTA_TABLE "; see hbase.quota.enabled");
    else if (!succeeded)
        client_error_copy(error, &cause);

    const struct dorsal_throttles throttles = {
        (const void *)arena_copy(&admin.arena, buffer_span(&listed)).ptr,
        buffer_length(&listed) / sizeof *throttles.items
    };
    buffer_release(&listed);
    return client_admin_result(&admin, succeeded, &throttles, sizeof throttles);
}
