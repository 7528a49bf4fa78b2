#include "regionstore/condition.h"

bool condition_begin(const struct condition *condition, const struct region *region,
                     struct column_query *columns, struct error *error)
{
    if ((condition->names_column && region_find_family(region, condition->family, error) < 0) ||
        !region_check_row(region, condition->row, ERROR_WRONG_REGION, error))
        return false;
    column_query_begin(columns, condition->row, 1);
    if (condition->names_column)
        column_query_add(columns, condition->family, condition->qualifier);
    columns->query.min_timestamp = condition->times.min;
    columns->query.max_timestamp = condition->times.max;
    columns->query.filter = condition->filter;
    columns->query.loads_all_families = true;
    if (condition->row_bytes_max > 0)
        columns->query.row_bytes_max = condition->row_bytes_max;
    return true;
}

static bool compare(Pb__CompareType op, int order, bool *is_true, struct error *error)
{
    const bool outcomes[] = {
        [PB__COMPARE_TYPE__LESS] = (order < 0),
        [PB__COMPARE_TYPE__LESS_OR_EQUAL] = order <= 0,
        [PB__COMPARE_TYPE__EQUAL] = order == 0,
        [PB__COMPARE_TYPE__NOT_EQUAL] = order != 0,
        [PB__COMPARE_TYPE__GREATER_OR_EQUAL] = order >= 0,
        [PB__COMPARE_TYPE__GREATER] = (order > 0),
    };
    if ((unsigned)op >= COUNT_OF(outcomes))
        return error_set(error, ERROR_IO, "Unknown Compare op %d", (int)op);
    *is_true = outcomes[op];
    return true;
}

bool condition_judge(const struct condition *condition, const struct cell *found, bool *is_true,
                     struct error *error)
{
    if (condition->filter == NULL && condition->operand.len == 0)
        *is_true = (found == NULL || found->value.len == 0) !=
                   (condition->op == PB__COMPARE_TYPE__NOT_EQUAL);
    else if (condition->filter == NULL && found != NULL)
        return compare(condition->op, span_compare(condition->operand, found->value), is_true,
                       error);
    else
        *is_true = found != NULL;
    return true;
}
