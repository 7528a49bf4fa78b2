/* Compares a table across two clusters: two scans in step, with one row of each in hand. */
#include <inttypes.h>

#include "tools/dorsalctl/cli/escapes.h"
#include "tools/dorsalctl/cli/grid.h"
#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/selection.h"

#define SHOWN_ROWS 10
#define SHOWN_ROWS_MAX 10000

enum verdict {
    VERDICT_EQUAL,
    VERDICT_DIFFERENT,
    VERDICT_ONLY_HERE,
    VERDICT_ONLY_IN_PEER,
    VERDICTS,
};

static const char *const verdict_names[VERDICTS] = { "equal", "different", "only_here",
                                                     "only_in_peer" };

struct side {
    struct session *session;
    struct dorsal_scanner *scanner;
    const struct dorsal_row *row; /* NULL at the end. */
};

struct difference {
    struct span row;
    enum verdict verdict;
    const char *detail;
};

struct comparison {
    struct invocation *call;
    struct side here;
    struct side peer;
    const struct session *failed; /* Whose scan has, or NULL. */
    uint64_t row_count;
    uint64_t counts[VERDICTS];
    struct difference *shown;
    size_t shown_count;
    size_t shown_max;
};

static int compare_bytes(struct dorsal_bytes a, struct dorsal_bytes b)
{
    return span_compare(span_of_bytes(a), span_of_bytes(b));
}

/* By column and version, as in a row. */
static int compare_places(const struct dorsal_cell *a, const struct dorsal_cell *b)
{
    int order = compare_bytes(a->family, b->family);
    if (order == 0)
        order = compare_bytes(a->qualifier, b->qualifier);
    return order != 0 ? order : (a->timestamp < b->timestamp) - (a->timestamp > b->timestamp);
}

static size_t count_equal_cells(const struct dorsal_row *a, const struct dorsal_row *b)
{
    size_t i = 0;
    while (i < MIN(a->cell_count, b->cell_count) &&
           compare_places(&a->cells[i], &b->cells[i]) == 0 &&
           a->cells[i].type == b->cells[i].type &&
           compare_bytes(a->cells[i].value, b->cells[i].value) == 0)
        i++;
    return i;
}

/* Of the first cell that differs. */
static const char *describe(const struct dorsal_row *here, const struct dorsal_row *peer,
                            struct arena *arena)
{
    const size_t i = count_equal_cells(here, peer);
    const int order = i == here->cell_count   ? 1
                      : i == peer->cell_count ? -1
                                              : compare_places(&here->cells[i], &peer->cells[i]);
    const struct dorsal_cell *cell = order > 0 ? &peer->cells[i] : &here->cells[i];
    const char *what = order < 0 ? "is only here" : "is only in the peer";
    if (order == 0)
        what = cell->type == peer->cells[i].type ? "has another value" : "has another type";
    struct span qualifier = span_of_bytes(cell->qualifier);
    qualifier.len = MIN(qualifier.len, KIB);
    return arena_format(arena, "%s:%s at %" PRId64 " %s",
                        escape_bytes(span_of_bytes(cell->family), arena),
                        escape_bytes(qualifier, arena), cell->timestamp, what);
}

static enum verdict judge(const struct dorsal_row *here, const struct dorsal_row *peer)
{
    const int order = here == NULL ? 1 : peer == NULL ? -1 : compare_bytes(here->key, peer->key);
    if (order != 0)
        return order < 0 ? VERDICT_ONLY_HERE : VERDICT_ONLY_IN_PEER;
    return count_equal_cells(here, peer) == MAX(here->cell_count, peer->cell_count)
               ? VERDICT_EQUAL
               : VERDICT_DIFFERENT;
}

static void note(struct comparison *comparison, enum verdict verdict)
{
    comparison->row_count++;
    comparison->counts[verdict]++;
    if (verdict == VERDICT_EQUAL || comparison->shown_count == comparison->shown_max)
        return;
    struct arena *arena = &comparison->call->arena;
    const struct dorsal_row *here = comparison->here.row;
    const struct dorsal_row *peer = comparison->peer.row;
    const char *detail =
        verdict == VERDICT_ONLY_HERE ? "the row is only here" : "the row is only in the peer";
    comparison->shown[comparison->shown_count++] = (struct difference){
        .row =
            arena_copy(arena, span_of_bytes((verdict == VERDICT_ONLY_IN_PEER ? peer : here)->key)),
        .verdict = verdict,
        .detail = verdict == VERDICT_DIFFERENT ? describe(here, peer, arena) : detail,
    };
}

static bool step(struct comparison *comparison, struct side *side)
{
    if (side->scanner == NULL ||
        !dorsal_scanner_next(side->scanner, &side->row, &side->session->error))
        comparison->failed = side->session;
    return comparison->failed == NULL;
}

/* The limit counts the rows of either side, or the side with more would seem to lack the last. */
static void compare(struct comparison *comparison, struct dorsal_scan scan)
{
    struct side *here = &comparison->here;
    struct side *peer = &comparison->peer;
    const uint64_t rows_max = scan.limit > 0 ? scan.limit : UINT64_MAX;
    here->scanner = dorsal_scanner_open(here->session->table, &scan, &here->session->error);
    peer->scanner = dorsal_scanner_open(peer->session->table, &scan, &peer->session->error);
    for (enum verdict verdict = VERDICT_EQUAL;
         comparison->row_count < rows_max &&
         (verdict == VERDICT_ONLY_IN_PEER || step(comparison, here)) &&
         (verdict == VERDICT_ONLY_HERE || step(comparison, peer)) &&
         (here->row != NULL || peer->row != NULL);) {
        verdict = judge(here->row, peer->row);
        note(comparison, verdict);
    }
    dorsal_scanner_close(here->scanner);
    dorsal_scanner_close(peer->scanner);
}

static void report(const struct comparison *comparison)
{
    const bool wants_json = comparison->call->wants_json;
    json_t *summary = json_pack("{sI}", "rows", (json_int_t)comparison->row_count);
    for (enum verdict verdict = 0; verdict < VERDICTS; verdict++)
        json_object_set_new(summary, verdict_names[verdict],
                            json_integer((json_int_t)comparison->counts[verdict]));
    if (wants_json)
        json_object_set_new(summary, "differences", json_array());
    struct grid grid = grid_of("ROW\tDIFFERENCE");
    for (const struct difference *each = comparison->shown;
         each < comparison->shown + comparison->shown_count; each++) {
        if (wants_json) {
            json_array_append_new(json_object_get(summary, "differences"),
                                  json_pack("{so ss ss}", "row", json_of_bytes(each->row), "kind",
                                            verdict_names[each->verdict], "detail", each->detail));
        } else {
            grid_add_bytes(&grid, each->row);
            grid_add(&grid, "%s", each->detail);
        }
    }
    grid_finish(&grid);
    if (!wants_json && comparison->shown_count > 0)
        putchar('\n');
    print_record(comparison->call, summary);
}

/* A key has a colon, since without its port it could not be told from an id. NULL on failure. */
static const char *cluster_key_of(struct session *session, const char *word)
{
    if (strchr(word, ':') != NULL)
        return word;
    struct dorsal_peer *peer = dorsal_describe_peer(session->connection, word, &session->error);
    const char *key =
        peer == NULL ? NULL : arena_format(&session->call->arena, "%s", peer->cluster_key);
    dorsal_free(peer);
    return key;
}

/* A region's name has its table and its time of creation. What cannot be listed fails its scan. */
static bool is_same_table(const struct session *here, const struct session *peer)
{
    struct dorsal_regions *ours = dorsal_list_regions(here->connection, here->arguments[0], NULL);
    struct dorsal_regions *theirs = dorsal_list_regions(peer->connection, peer->arguments[0], NULL);
    const bool is_same = ours != NULL && theirs != NULL &&
                         compare_bytes(ours->items[0].name, theirs->items[0].name) == 0 &&
                         strcmp(ours->items[0].server, theirs->items[0].server) == 0;
    dorsal_free(ours);
    dorsal_free(theirs);
    return is_same;
}

static enum outcome compare_with(struct comparison *comparison, const struct dorsal_scan *scan)
{
    struct session *peer = comparison->peer.session;
    if (!session_open_table(peer))
        comparison->failed = peer;
    else if (is_same_table(comparison->here.session, peer))
        return fail(OUTCOME_USAGE, "%s leads to this cluster, so %s would be compared with itself",
                    peer->options.zookeeper, peer->arguments[0]);
    else
        compare(comparison, *scan);
    if (comparison->failed == peer)
        complain("cannot read %s in the cluster at %s", peer->arguments[0],
                 peer->options.zookeeper);
    if (comparison->failed != NULL)
        return session_fail(comparison->failed);
    report(comparison);
    if (comparison->row_count == 0)
        complain("no row was compared: neither copy has one, or the options leave all out");
    return comparison->counts[VERDICT_EQUAL] == comparison->row_count ? OUTCOME_OK
                                                                      : OUTCOME_DIFFERENT;
}

static enum outcome verify(struct session *session)
{
    struct invocation *call = session->call;
    struct dorsal_scan scan;
    int64_t shown_max = SHOWN_ROWS;
    if (!read_scan(call, &scan) || !flag_number(call, "show", 0, SHOWN_ROWS_MAX, &shown_max))
        return OUTCOME_USAGE;
    scan.is_raw = flag_is_set(call, "raw");
    scan.query.skips_block_cache = true;

    const char *peer_table =
        flag_is_set(call, "peer-table") ? flag_value(call, "peer-table") : call->arguments[0];
    struct session peer = { .call = call, .arguments = &peer_table, .options = session->options };
    peer.options.bootstrap = NULL;
    peer.options.zookeeper =
        session_open_table(session) ? cluster_key_of(session, call->arguments[1]) : NULL;
    if (peer.options.zookeeper == NULL)
        return session_fail(session);
    struct comparison comparison = {
        .call = call,
        .here.session = session,
        .peer.session = &peer,
        .shown = ARENA_NEW(&call->arena, struct difference, (size_t)shown_max),
        .shown_max = (size_t)shown_max,
    };
    const enum outcome outcome = compare_with(&comparison, &scan);
    session_close(&peer);
    return outcome;
}

const struct command verify_command = {
    .name = "verify",
    .arguments = "TABLE PEER",
    .summary = "compare a table with its copy in another cluster",
    .details =
        "PEER is a peer's id, or a cluster key: HOST:PORT[,...][:/parent]. Rows are equal if\n"
        "their columns, timestamps and values are. The exit status is 7 if any is not.\n"
        "While the table is written to, --before leaves out what may be on its way.\n",
    .flags = FLAGS(
        RANGE_FLAGS,
        { .name = "versions", .value = "N", .help = "compare this many of each column (1)" },
        { .name = "raw", .help = "delete markers too, and the cells that they hide" },
        { .name = "peer-table", .value = "TABLE", .help = "the copy's name, if it has another" },
        { .name = "show", .value = "N", .help = "name this many rows that differ (10)" }),
    .examples = "verify greetings backup\n"
                "verify greetings zk9:2181:/hbase --start a --stop m --versions 3\n",
    .run_in_session = verify,
};
