/* The parts of the replication source that need no ZooKeeper and no peer. */
#include "base/cell_codec.h"
#include "base/proto/shipping.pb-c.h"
#include "control/replication/batch.h"
#include "control/replication/names.h"
#include "control/replication/peer_config.h"
#include "control/replication/sink_set.h"
#include "tests/support/unit.h"

#define CLUSTER_IDS_FIELD 8
#define BINARY(text)                        \
    {                                       \
        sizeof(text) - 1, (uint8_t *)(text) \
    }

static struct arena arena;

static int release_arena(void **state)
{
    (void)state;
    arena_release(&arena);
    return 0;
}

TEST(claimed_queue_keeps_its_peer_whatever_the_hosts_are_called)
{
    const char *once = queue_id_claimed("east_1", "ip-10-0-0-1,16020,5", &arena);
    const char *twice = queue_id_claimed(once, "b,16020,7", &arena);

    assert_string_equal(twice, "east_1-ip-10-0-0-1,16020,5-b,16020,7");
    assert_span_equal(queue_id_peer(twice), SPAN_LITERAL("east_1"));
    assert_span_equal(queue_id_peer("east_1"), SPAN_LITERAL("east_1"));
    assert_true(queue_id_is_claimed(once));
    assert_false(queue_id_is_claimed("east_1"));
}

TEST(logs_of_a_group_differ_only_in_their_time)
{
    assert_span_equal(log_name_group("a.b%2C1%2C2.1700"), SPAN_LITERAL("a.b%2C1%2C2"));
    assert_span_equal(log_name_group("s.s.regiongroup-12.9"), SPAN_LITERAL("s.s.regiongroup-12"));
    assert_span_equal(log_name_group("odd"), SPAN_LITERAL("odd"));
}

TEST(peer_id_must_make_one_znode_and_one_queue_name)
{
    struct error error;
    const char *const faulty[] = { "", ".", "..", "a-b", "a/b", "a\nb", "\xc3\xa9" };
    for (size_t i = 0; i < COUNT_OF(faulty); i++) {
        assert_false(peer_id_check(faulty[i], &error));
        assert_error(&error, ERROR_DO_NOT_RETRY, "invalid peer name");
    }
    assert_true(peer_id_check("East_1.b", &error));
}

/* Which of the families f and g of the table are selected. */
static const char *selected(const Pb__ReplicationPeer *config, const char *table)
{
    const struct selection selection = selection_of(config, &arena);
    const struct family_choice choice = selection_choose(&selection, span_of_text(table));
    return arena_format(&arena, "%s%s", family_choice_has(choice, SPAN_LITERAL("f")) ? "f" : "",
                        family_choice_has(choice, SPAN_LITERAL("g")) ? "g" : "");
}

static Pb__TableCF *listed(const char *namespace, const char *qualifier,
                           ProtobufCBinaryData *family)
{
    Pb__TableCF *table = protobuf_new(&pb__table_cf__descriptor, &arena);
    table->table_name = protobuf_new(&pb__table_name__descriptor, &arena);
    table->table_name->namespace_ = binary_of_span(span_of_text(namespace));
    table->table_name->qualifier = binary_of_span(span_of_text(qualifier));
    table->families = family;
    table->n_families = family != NULL;
    return table;
}

TEST(lists_include_or_exclude_and_system_tables_stay)
{
    ProtobufCBinaryData namespaces[] = { BINARY("sales"), BINARY("hbase") };
    ProtobufCBinaryData g = BINARY("g");
    Pb__TableCF *tables[] = { listed("ops", "whole", NULL), listed("default", "part", &g) };
    Pb__ReplicationPeer all = PB__REPLICATION_PEER__INIT;
    Pb__ReplicationPeer excluding = all;
    excluding.exclude_namespaces = namespaces;
    excluding.exclude_table_cfs = tables;
    excluding.n_exclude_namespaces = excluding.n_exclude_table_cfs = 2;
    Pb__ReplicationPeer including = all;
    including.has_replicate_all = true;
    including.namespaces = namespaces;
    including.table_cfs = tables;
    including.n_namespaces = including.n_table_cfs = 2;

    const char *const cases[][4] = {
        { "other", "fg", "fg", "" },     { "sales:any", "fg", "", "fg" },
        { "ops:whole", "fg", "", "fg" }, { "whole", "fg", "fg", "" },
        { "part", "fg", "f", "g" },      { "ops:part", "fg", "fg", "" },
        { "sales", "fg", "fg", "" },     { "hbase:meta", "", "", "" },
        { "hbase:quota", "", "", "" },   { "hbase:acl", "fg", "", "fg" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(selected(&all, cases[i][0]), cases[i][1]);
        assert_string_equal(selected(&excluding, cases[i][0]), cases[i][2]);
        assert_string_equal(selected(&including, cases[i][0]), cases[i][3]);
    }
}

/* Each letter of families is a cell, of scoped a family's scope, and of visited a cluster. */
static struct wal_entry entry_of(const char *region, const char *families, const char *scoped,
                                 const char *visited)
{
    struct wal_entry entry = { .encoded_region_name = span_of_text(region),
                               .table_name = SPAN_INIT("t"),
                               .write_time_ms = 77,
                               .cell_count = (uint32_t)strlen(families) };
    uint8_t *start = arena_alloc(&arena, KIB);
    uint8_t *out = start;
    for (const char *family = families; *family != '\0'; family++)
        out = cell_encode(out, &(struct cell){ .row = SPAN_INIT("row"),
                                               .family = span_of(family, 1),
                                               .tags = SPAN_INIT("tag"),
                                               .type = CELL_PUT });
    entry.cells = span_of(start, (size_t)(out - start));
    for (start = out; *scoped != '\0'; scoped++)
        out = wal_put_scope(out, span_of(scoped, 1), REPLICATION_SCOPE_GLOBAL);
    entry.scope_fields = span_of(start, (size_t)(out - start));
    for (start = out; *visited != '\0'; visited++)
        out = wal_put_cluster_id(out, (uint8_t[CLUSTER_ID_BYTES]){ [15] = (uint8_t)*visited });
    entry.cluster_id_fields = span_of(start, (size_t)(out - start));
    return entry;
}

/* This cluster is O, and the peer P. */
static void add(struct batch *batch, struct wal_entry entry)
{
    const Pb__ReplicationPeer all = PB__REPLICATION_PEER__INIT;
    const struct entry_filter filter = { .selection = selection_of(&all, &arena),
                                         .own_id = { [15] = 'O' },
                                         .peer_id = { [15] = 'P' } };
    batch_add(batch, &filter, &entry);
}

/* "region/families/clusters " for each entry, as protobuf-c reads the part. */
static const char *shown(const struct batch_part *part)
{
    const Pb__ReplicateWALEntryRequest *request = protobuf_unpack(
        &pb__replicate_walentry_request__descriptor, buffer_span(&part->request), &arena);
    require(request != NULL);
    struct span cells = buffer_span(&part->cells);
    const char *text = "";
    for (size_t i = 0; i < request->n_entry; i++) {
        const Pb__WALKey *key = request->entry[i]->key;
        assert_int_equal(key->write_time, 77);
        text = arena_format(&arena, "%s%s/", text,
                            printable(span_of_binary(key->encoded_region_name)).text);
        for (int32_t j = 0; j < request->entry[i]->associated_cell_count; j++) {
            struct cell cell;
            require(cell_decode(&cells, &cell));
            assert_span_equal(cell.tags, SPAN_LITERAL("tag"));
            text = arena_format(&arena, "%s%c", text, cell.family.ptr[0]);
        }
        text = arena_format(&arena, "%s/", text);
        for (size_t j = 0; j < key->base.n_unknown_fields; j++) {
            const ProtobufCMessageUnknownField *field = &key->base.unknown_fields[j];
            const Pb__UUID *id = protobuf_unpack(&pb__uuid__descriptor,
                                                 span_of(field->data + 1, field->len - 1), &arena);
            require(field->tag == CLUSTER_IDS_FIELD && id != NULL);
            text = arena_format(&arena, "%s%c", text, (char)id->least_sig_bits);
        }
        text = arena_format(&arena, "%s ", text);
    }
    assert_int_equal(cells.len, 0);
    return text;
}

TEST(batch_has_the_scoped_cells_that_the_peer_has_not_seen)
{
    struct batch batch = { 0 };
    batch_reset(&batch, 1);
    add(&batch, entry_of("whole", "ffg", "fg", ""));
    add(&batch, entry_of("holes", "xffxxgx", "fg", ""));
    add(&batch, entry_of("unscoped", "f", "", ""));
    add(&batch, entry_of("otherscope", "x", "f", ""));
    add(&batch, entry_of("echo", "f", "f", "AP"));
    add(&batch, entry_of("relayed", "f", "f", "ABCDEFGHIJKLMN"));
    add(&batch, entry_of("marked", "f", "f", "OA"));

    assert_string_equal(shown(batch.parts),
                        "whole/ffg/O holes/ffg/O relayed/f/ABCDEFGHIJKLMNO marked/f/AO ");
    assert_int_equal(batch.entry_count, 4);
    assert_int_equal(batch.read_count, 7);
    assert_int_equal(batch.bytes,
                     buffer_length(&batch.parts->request) + buffer_length(&batch.parts->cells));
    batch_release(&batch);
}

TEST(region_stays_in_one_part_and_in_order)
{
    struct batch batch = { 0 };
    batch_reset(&batch, 2);
    add(&batch, entry_of("0", "f", "fg", ""));
    add(&batch, entry_of("1", "g", "fg", ""));
    add(&batch, entry_of("0", "g", "fg", ""));
    add(&batch, entry_of("1", "f", "fg", ""));

    assert_string_equal(shown(&batch.parts[0]), "0/f/O 0/g/O ");
    assert_string_equal(shown(&batch.parts[1]), "1/g/O 1/f/O ");
    batch_release(&batch);
}

static const char *servers[] = { "a:1", "b:1", "c:1", "d:1", "e:1" };

static unsigned choose(struct sink_set *set, size_t server_count, double ratio)
{
    struct replication_settings settings = REPLICATION_DEFAULT_SETTINGS;
    settings.sink_ratio = ratio;
    sink_set_choose(set, &(struct peer_cluster){ "", servers, server_count }, &settings);
    unsigned chosen = 0;
    for (size_t i = 0; i < set->count; i++)
        chosen |= 1U << (set->sinks[i].address[0] - 'a');
    return chosen;
}

TEST(share_of_sinks_is_random_and_rounded_up)
{
    unsigned ever_chosen = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct sink_set set = { .random = { seed } };
        const unsigned chosen = choose(&set, 5, 0.5);
        assert_int_equal(__builtin_popcount(chosen), 3);
        assert_int_equal(choose(&set, 5, 0.5), chosen);
        ever_chosen |= chosen;
        assert_int_equal(__builtin_popcount(choose(&set, 5, 0)), 1);
        assert_int_equal(choose(&set, 0, 0.5), 0);
        sink_set_release(&set);
    }
    assert_int_equal(ever_chosen, 0x1f);
}

TEST(sink_is_replaced_at_its_fourth_failure_in_a_row)
{
    struct sink_set set = { 0 };
    assert_int_equal(choose(&set, 1, 0.5), 1);
    for (const char *outcome = "fffsfff"; *outcome != '\0'; outcome++) {
        sink_set_note(&set, "a:1", *outcome == 's');
        assert_int_equal(choose(&set, 2, 0.5), 1);
    }
    sink_set_note(&set, "a:1", false);
    assert_int_equal(choose(&set, 2, 0.5), 2);
    sink_set_release(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(claimed_queue_keeps_its_peer_whatever_the_hosts_are_called),
        cmocka_unit_test(logs_of_a_group_differ_only_in_their_time),
        cmocka_unit_test(peer_id_must_make_one_znode_and_one_queue_name),
        cmocka_unit_test(lists_include_or_exclude_and_system_tables_stay),
        cmocka_unit_test(batch_has_the_scoped_cells_that_the_peer_has_not_seen),
        cmocka_unit_test(region_stays_in_one_part_and_in_order),
        cmocka_unit_test(share_of_sinks_is_random_and_rounded_up),
        cmocka_unit_test(sink_is_replaced_at_its_fourth_failure_in_a_row),
    };
    return cmocka_run_group_tests(tests, NULL, release_arena);
}
