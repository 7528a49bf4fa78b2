#include "control/quota/quota_keeper.h"

#include "base/log.h"
#include "base/printable.h"
#include "control/host/table_name.h"
#include "control/master/switches.h"
#include "control/quota/quota_settings.h"
#include "control/quota/quota_table.h"

/* Under the change lock. */
static void publish(struct quota_keeper *keeper, const struct quota_cells *cells,
                    struct arena *arena)
{
    quotas_publish(keeper->quotas, quota_cells_rules(cells, NULL, arena),
                   switch_is_on(keeper->master, SWITCH_RPC_THROTTLE));
}

void quota_keeper_refresh(struct quota_keeper *keeper)
{
    if (keeper->quotas == NULL)
        return;
    struct arena arena = { 0 };
    struct quota_cells cells;
    struct error error;
    master_begin_change(keeper->master);
    if (quota_table_read(keeper->master, &arena, &cells, &error))
        publish(keeper, &cells, &arena);
    else
        log_error("cannot read the quotas, so they stay as they were: %s", error.message);
    master_end_change(keeper->master);
    arena_release(&arena);
}

void quota_keeper_start(struct quota_keeper *keeper)
{
    if (keeper->quotas == NULL)
        return;
    struct error error;
    master_begin_change(keeper->master);
    /* A server with a full disk must still start. The first quota that is set tries again. */
    if (!quota_table_establish(keeper->master, &error))
        log_warning("cannot create " QUOTA_TABLE_NAME " for now: %s", error.message);
    master_end_change(keeper->master);
}

static bool store(struct quota_keeper *keeper, const struct quota_cells *cells,
                  struct quota_key key, struct span value, struct error *error)
{
    if (cells->count == QUOTA_CELLS_MAX && quota_cells_find(cells, key) == NULL)
        return error_set(error, ERROR_DO_NOT_RETRY, "Dorsal allows %d quotas", QUOTA_CELLS_MAX);
    return quota_table_put(keeper->master, key, value, error);
}

static bool apply(struct quota_keeper *keeper, const Pb__SetQuotaRequest *request,
                  const struct quota_cells *cells, struct quota_key key, struct arena *arena,
                  struct error *error)
{
    Pb__Quotas *quotas = quota_cells_unpack(cells, key, arena, error);
    if (quotas == NULL || !quotas_apply_request(quotas, request, arena, error))
        return false;
    if (quotas->throttle != NULL || quotas->space != NULL || quotas->has_bypass_globals)
        return store(keeper, cells, key, protobuf_pack_with_magic(&quotas->base, arena), error);
    /* Only a user's row has other columns to take along. */
    return (request->user_name == NULL && quota_cells_find(cells, key) == NULL) ||
           quota_table_delete(keeper->master, key, error);
}

/* Gives the table's cells as they are afterwards. */
static bool edit(struct quota_keeper *keeper, const Pb__SetQuotaRequest *request,
                 struct quota_cells *cells, struct arena *arena, struct error *error)
{
    struct master *master = keeper->master;
    struct quota_key key;
    if (!quota_key_of_request(request, arena, &key, error))
        return false;
    /* The deletion comes first, so that it works on a table with too many quotas to be read. */
    if (request->remove_all)
        return quota_table_delete(master, key, error) &&
               quota_table_read(master, arena, cells, error);
    return quota_table_read(master, arena, cells, error) &&
           apply(keeper, request, cells, key, arena, error) &&
           quota_table_reread_row(master, key.row, arena, cells, error);
}

bool quota_keeper_set(struct quota_keeper *keeper, const Pb__SetQuotaRequest *request,
                      struct error *error)
{
    struct arena arena = { 0 };
    struct quota_cells cells;
    master_begin_change(keeper->master);
    const bool is_set = edit(keeper, request, &cells, &arena, error);
    if (is_set)
        publish(keeper, &cells, &arena);
    master_end_change(keeper->master);
    arena_release(&arena);
    return is_set;
}

/* It reads no quota, so that it works whatever has become of the table. */
bool quota_keeper_switch_throttles(struct quota_keeper *keeper, bool is_on, struct error *error)
{
    master_begin_change(keeper->master);
    const bool is_set = switch_set(keeper->master, SWITCH_RPC_THROTTLE, is_on, error);
    quotas_switch(keeper->quotas, switch_is_on(keeper->master, SWITCH_RPC_THROTTLE));
    master_end_change(keeper->master);
    return is_set;
}

/* Gives the table's cells as they are afterwards. */
static bool edit_exceed_mode(struct quota_keeper *keeper, bool is_on, bool *was_on,
                             struct quota_cells *cells, struct arena *arena, struct error *error)
{
    if (!quota_table_read(keeper->master, arena, cells, error))
        return false;
    *was_on = quota_cells_have_exceed_mode(cells);
    if (is_on == *was_on)
        return true;
    struct quota_key key = { SPAN_LITERAL(QUOTA_SERVER_ROW), SPAN_LITERAL(QUOTA_COLUMN) };
    if (is_on) {
        const Pb__Quotas *of_server = quota_cells_unpack(cells, key, arena, error);
        if (of_server == NULL || !quotas_check_can_lend(of_server, error))
            return false;
    }
    const uint8_t java_boolean = is_on ? UINT8_MAX : 0;
    key.row = SPAN_LITERAL(QUOTA_EXCEED_ROW);
    return store(keeper, cells, key, span_of(&java_boolean, 1), error) &&
           quota_table_reread_row(keeper->master, key.row, arena, cells, error);
}

bool quota_keeper_switch_exceed_mode(struct quota_keeper *keeper, bool is_on, bool *was_on,
                                     struct error *error)
{
    struct arena arena = { 0 };
    struct quota_cells cells;
    master_begin_change(keeper->master);
    const bool is_set = edit_exceed_mode(keeper, is_on, was_on, &cells, &arena, error);
    if (is_set)
        publish(keeper, &cells, &arena);
    master_end_change(keeper->master);
    arena_release(&arena);
    return is_set;
}

/* As in HBase, the quotas that users have there stay. */
static void unthrottle_deleted(void *context, struct span name, bool is_namespace)
{
    struct arena arena = { 0 };
    Pb__SetQuotaRequest request = PB__SET_QUOTA_REQUEST__INIT;
    request.throttle = protobuf_new(&pb__throttle_request__descriptor, &arena);
    if (is_namespace)
        request.namespace_ = arena_format(&arena, "%.*s", (int)name.len, name.ptr);
    else
        request.table_name = table_name_message(name, &arena);
    struct error error;
    if (!quota_keeper_set(context, &request, &error))
        log_warning("cannot remove the quota of %s: %s", printable(name).text, error.message);
    arena_release(&arena);
}

void quota_keeper_init(struct quota_keeper *keeper, struct master *master,
                       const struct quota_settings *settings)
{
    *keeper =
        (struct quota_keeper){ master,
                               quotas_of_settings(settings, master->host->options.owner_count) };
    if (keeper->quotas == NULL)
        return;
    if (settings->goes_with_table)
        master->deletions = (struct deletion_listener){ unthrottle_deleted, keeper };
    quota_keeper_refresh(keeper);
}

void quota_keeper_release(struct quota_keeper *keeper)
{
    quotas_destroy(keeper->quotas);
}
