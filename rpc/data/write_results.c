#include "rpc/data/write_results.h"

#include "regionstore/delta.h"
#include "rpc/data/results.h"

uint32_t write_results_count(const struct mutation *mutation)
{
    const bool has_result =
        mutation->delta != NULL && mutation->delta->returns_cells && mutation->error == NULL;
    return has_result ? mutation->cell_count : 0;
}

void write_results_add(struct call *call, const struct region_write *write)
{
    int64_t uncounted_effort = 0;
    for (size_t i = 0; i < write->mutation_count; i++)
        for (uint32_t j = 0; j < write_results_count(&write->mutations[i]); j++)
            results_add_cell(call, &write->mutations[i].cells[j], &uncounted_effort);
}

Pb__Result *write_results_merge(struct call *call, const struct region_write *write)
{
    bool has_delta = false;
    size_t count = 0;
    for (size_t i = 0; i < write->mutation_count; i++) {
        has_delta |= write->mutations[i].delta != NULL;
        count += write_results_count(&write->mutations[i]);
    }
    if (!has_delta || write->is_condition_false)
        return NULL;
    Pb__Result *result = protobuf_new(&pb__result__descriptor, &call->arena);
    result->cell = ARENA_NEW(&call->arena, Pb__Cell *, count);
    for (size_t i = 0; i < write->mutation_count; i++)
        for (uint32_t j = 0; j < write_results_count(&write->mutations[i]); j++)
            result->cell[result->n_cell++] =
                results_cell_proto(&write->mutations[i].cells[j], &call->arena);
    return result;
}
