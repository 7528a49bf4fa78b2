#include "rpc/client/direct/table_creation.h"

#include "base/proto/master.pb-c.h"
#include "base/proto/registry.pb-c.h"
#include "base/protobuf.h"

#define POLL_PERIOD_MS 100

static struct client_table_creation *creation_of(struct client_errand *errand)
{
    return CONTAINER_OF(errand, struct client_table_creation, errand);
}

static void end_with_outcome(struct client_errand *errand, const ProtobufCMessage *result)
{
    struct client_exception exception;
    struct error error;
    if (!client_procedure_failed(protobuf_pack(result, &errand->arena), &exception)) {
        errand->done(errand, NULL);
    } else if (exception.java_class.len > 0) {
        client_exception_describe(&exception, &error);
        errand->done(errand, &error);
    } else {
        client_errand_fail(errand, "creating the table failed, and the master gives no cause");
    }
}

static void read_procedure_state(struct client_errand *errand, const void *response,
                                 struct span cells)
{
    (void)cells;
    const Pb__GetProcedureResultResponse *result = response;
    struct client_transport *transport = errand->cluster->transport;
    if (result->state == PB__GET_PROCEDURE_RESULT_RESPONSE__STATE__RUNNING)
        transport->schedule(transport, &creation_of(errand)->poll_task, POLL_PERIOD_MS);
    else if (result->state != PB__GET_PROCEDURE_RESULT_RESPONSE__STATE__FINISHED)
        client_errand_fail(errand, "the master has forgotten that it was creating the table");
    else
        end_with_outcome(errand, &result->base);
}

static void poll_procedure(struct task *task)
{
    static const struct client_method method = { CLIENT_MASTER_SERVICE, "getProcedureResult",
                                                 &pb__get_procedure_result_response__descriptor };
    struct client_table_creation *creation =
        CONTAINER_OF(task, struct client_table_creation, poll_task);
    Pb__GetProcedureResultRequest request = PB__GET_PROCEDURE_RESULT_REQUEST__INIT;
    request.proc_id = creation->procedure_id;
    client_errand_ask(&creation->errand, creation->master_address, &method, &request.base,
                      read_procedure_state);
}

static void read_procedure_id(struct client_errand *errand, const void *response, struct span cells)
{
    (void)cells;
    struct client_table_creation *creation = creation_of(errand);
    creation->procedure_id = ((const Pb__CreateTableResponse *)response)->proc_id;
    poll_procedure(&creation->poll_task);
}

static void read_master(struct client_errand *errand, const void *response, struct span cells)
{
    (void)cells;
    static const struct client_method method = { CLIENT_MASTER_SERVICE, "CreateTable",
                                                 &pb__create_table_response__descriptor };
    struct client_table_creation *creation = creation_of(errand);
    const Pb__ServerName *master = ((const Pb__GetActiveMasterResponse *)response)->server_name;
    if (master == NULL) {
        client_errand_fail(errand, "%s knows no active master", errand->cluster->registry);
        return;
    }
    creation->master_address = client_errand_address(errand, master);

    Pb__CreateTableRequest request = PB__CREATE_TABLE_REQUEST__INIT;
    request.table_schema = (Pb__TableSchema *)creation->plan.schema;
    request.split_keys = creation->plan.split_keys;
    request.n_split_keys = creation->plan.split_key_count;
    client_errand_ask(errand, creation->master_address, &method, &request.base, read_procedure_id);
}

void client_table_creation_start(struct client_table_creation *creation,
                                 const struct client_cluster *cluster,
                                 struct client_table_plan plan, client_errand_done *done)
{
    static const struct client_method method = { CLIENT_REGISTRY_SERVICE, "GetActiveMaster",
                                                 &pb__get_active_master_response__descriptor };
    *creation = (struct client_table_creation){
        .errand = { .cluster = cluster, .done = done },
        .plan = plan,
        .poll_task = { .run = poll_procedure },
    };
    const Pb__GetActiveMasterRequest request = PB__GET_ACTIVE_MASTER_REQUEST__INIT;
    client_errand_ask(&creation->errand, cluster->registry, &method, &request.base, read_master);
}
