/* The turns of a region lookup and a table creation that a healthy server never takes. */
#include "base/cell_codec.h"
#include "base/proto/client.pb-c.h"
#include "base/proto/master.pb-c.h"
#include "base/proto/registry.pb-c.h"
#include "rpc/client/direct/region_lookup.h"
#include "rpc/client/direct/table_creation.h"
#include "tests/rpc/client/fake_transport.h"
#include "tests/support/unit.h"

#define NEW(type) protobuf_new(&pb__##type##__descriptor, &fake.arena)

static struct fake_transport fake;
static const struct client_cluster cluster = { &fake.transport, "registry:1", 1000 };
static struct client_region_lookup lookup;
static struct client_table_creation creation;
static const char *outcome; /* NULL until the errand is done; empty for success. */

static void record(struct client_errand *errand, const struct error *failure)
{
    (void)errand;
    assert_null(outcome);
    outcome = arena_format(&fake.arena, "%s", failure == NULL ? "" : failure->message);
}

static int set_up(void **state)
{
    (void)state;
    fake_transport_init(&fake);
    outcome = NULL;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    client_errand_release(&lookup.errand);
    client_errand_release(&creation.errand);
    fake_transport_release(&fake);
    return 0;
}

/* Returns the request that it answered. */
static struct span answer(const char *address, const char *method, const void *response,
                          struct span cells)
{
    const struct fake_request request = fake_take_request(&fake);
    assert_string_equal(fake.address, address);
    assert_string_equal(request.header->method_name, method);
    fake_deliver(&fake, fake_reply_frame(&fake, request.header->call_id, response, cells));
    return request.message;
}

static Pb__ServerName *server_named(const char *host)
{
    Pb__ServerName *server = NEW(server_name);
    server->host_name = (char *)host;
    server->has_port = true;
    server->port = 2;
    return server;
}

static Pb__RegionInfo *region_info(const char *start_key, const char *end_key)
{
    Pb__RegionInfo *info = NEW(region_info);
    info->table_name = NEW(table_name);
    info->has_start_key = info->has_end_key = true;
    info->start_key = binary_of_span(span_of_text(start_key));
    info->end_key = binary_of_span(span_of_text(end_key));
    return info;
}

static void start_lookup(void)
{
    client_region_lookup_start(&lookup, &cluster, "t", record);
    Pb__RegionLocation *location = NEW(region_location);
    location->region_info = region_info("", "");
    location->server_name = server_named("meta");
    Pb__GetMetaRegionLocationsResponse *response = NEW(get_meta_region_locations_response);
    response->n_meta_locations = 1;
    response->meta_locations = &location;
    answer("registry:1", "GetMetaRegionLocations", response, SPAN_LITERAL(""));
}

/* Answers with a page of one row, and returns the row after which that page was to start. */
static struct span answer_page(const char *name, const Pb__RegionInfo *info, const char *server)
{
    const struct cell cells[] = {
        { .row = span_of_text(name),
          .qualifier = SPAN_LITERAL("regioninfo"),
          .value = protobuf_pack_with_magic(&info->base, &fake.arena) },
        { .row = span_of_text(name),
          .qualifier = SPAN_LITERAL("server"),
          .value = span_of_text(server) },
    };
    uint8_t block[256];
    const uint8_t *end = cell_encode(cell_encode(block, &cells[0]), &cells[1]);
    uint32_t cell_count = COUNT_OF(cells);
    Pb__ScanResponse *page = NEW(scan_response);
    page->n_cells_per_result = 1;
    page->cells_per_result = &cell_count;
    const Pb__ScanRequest *request = protobuf_unpack(
        &pb__scan_request__descriptor,
        answer("meta:2", "Scan", page, span_of(block, (size_t)(end - block))), &fake.arena);
    require(request != NULL);
    assert_false(request->scan->include_start_row);
    return span_of_binary(request->scan->start_row);
}

TEST(lookup_pages_through_meta_and_skips_split_parents)
{
    Pb__RegionInfo *parent = region_info("", "");
    parent->has_split = parent->split = true;
    start_lookup();
    assert_span_equal(answer_page("t,,1", parent, "old:3"), SPAN_LITERAL("t,,"));
    assert_span_equal(answer_page("t,,2", region_info("", "g"), "a:3"), SPAN_LITERAL("t,,1"));
    answer_page("t,g,2", region_info("g", "p"), "b:3");
    answer_page("t,p,2", region_info("p", ""), "c:3");
    assert_string_equal(outcome, "");
    assert_int_equal(lookup.region_count, 3);
    assert_span_equal(client_region_of(&lookup, SPAN_LITERAL("fz"))->name, SPAN_LITERAL("t,,2"));
    assert_string_equal(client_region_of(&lookup, SPAN_LITERAL("g"))->address, "b:3");
    assert_string_equal(client_region_of(&lookup, SPAN_LITERAL("z"))->address, "c:3");
}

TEST(lookup_refuses_a_hole_in_meta)
{
    start_lookup();
    answer_page("t,,1", region_info("", "g"), "a:3");
    answer_page("t,p,1", region_info("p", ""), "a:3");
    assert_string_equal(outcome, "hbase:meta has a hole or an overlap before t,p,1");
}

TEST(lookup_refuses_a_table_without_its_last_region)
{
    start_lookup();
    answer_page("t,,1", region_info("", "g"), "a:3");
    answer("meta:2", "Scan", NEW(scan_response), SPAN_LITERAL(""));
    assert_string_equal(outcome, "hbase:meta lacks the last region of t");
}

TEST(creation_polls_the_master_and_reports_a_failed_procedure)
{
    const struct client_table_plan plan = { .schema = NEW(table_schema) };
    client_table_creation_start(&creation, &cluster, plan, record);
    Pb__GetActiveMasterResponse *master = NEW(get_active_master_response);
    master->server_name = server_named("master");
    answer("registry:1", "GetActiveMaster", master, SPAN_LITERAL(""));
    answer("master:2", "CreateTable", NEW(create_table_response), SPAN_LITERAL(""));

    Pb__GetProcedureResultResponse *running = NEW(get_procedure_result_response);
    running->state = PB__GET_PROCEDURE_RESULT_RESPONSE__STATE__RUNNING;
    answer("master:2", "getProcedureResult", running, SPAN_LITERAL(""));
    assert_null(outcome);
    require(fake.scheduled != NULL);
    fake.scheduled->run(fake.scheduled);

    /* state: FINISHED, exception { generic_exception { class_name: "E", message: "why" } } */
    const struct span failed = SPAN_LITERAL("\010\002\052\012\022\010\012\001E\022\003why");
    answer("master:2", "getProcedureResult",
           protobuf_unpack(running->base.descriptor, failed, &fake.arena), SPAN_LITERAL(""));
    assert_string_equal(outcome, "E: why");
}

#define WITH_FAKE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FAKE(lookup_pages_through_meta_and_skips_split_parents),
        WITH_FAKE(lookup_refuses_a_hole_in_meta),
        WITH_FAKE(lookup_refuses_a_table_without_its_last_region),
        WITH_FAKE(creation_polls_the_master_and_reports_a_failed_procedure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
