#include "control/host/table_name.h"

#include "base/printable.h"
#include "control/host/name_pattern.h"

/* Java checks a name one UTF-16 unit at a time, so it rejects letters beyond U+FFFF. */
#define NAME_SYNTAX(marks) \
    "(?!zookeeper$|[.-]|.*[\\x{10000}-\\x{10FFFF}])[\\p{Alphabetic}\\p{Nd}" marks "]+"
#define NAMESPACE_SYNTAX NAME_SYNTAX("_")
#define QUALIFIER_SYNTAX NAME_SYNTAX("_.-")
#define QUALIFIER_MARKS ", '_', and after the first also '-' and '.'"

static bool check_name(struct span name, const char *expression, const char *kind,
                       const char *characters, struct error *error)
{
    struct name_pattern *syntax = name_pattern_compile(expression, error);
    if (syntax == NULL)
        return false;
    bool matches = false;
    const bool is_legal = name.len <= TABLE_QUALIFIER_BYTES_MAX &&
                          name_pattern_test(syntax, name, &matches, error) && matches;
    name_pattern_free(syntax);
    return is_legal ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "Illegal %s name '%s': it takes at most %d bytes of letters, digits%s", kind,
                     printable(name).text, TABLE_QUALIFIER_BYTES_MAX, characters);
}

bool namespace_name_check(struct span namespace, struct error *error)
{
    return check_name(namespace, NAMESPACE_SYNTAX, "namespace", " and '_'", error);
}

bool snapshot_name_check(const char *name, struct error *error)
{
    return check_name(span_of_text(name), QUALIFIER_SYNTAX, "snapshot", QUALIFIER_MARKS, error);
}

bool table_name_check(struct span table, struct error *error)
{
    return namespace_name_check(table_namespace(table), error) &&
           check_name(table_qualifier(table), QUALIFIER_SYNTAX, "table", QUALIFIER_MARKS, error);
}

bool table_name_is_masters_own(struct span table)
{
    return span_equal(table, SPAN_LITERAL(META_TABLE_NAME)) ||
           span_equal(table, SPAN_LITERAL(NAMESPACE_TABLE_NAME));
}

bool table_name_check_not_reserved(struct span table, struct error *error)
{
    static const char *const reserved[] = { ACL_TABLE_NAME, LABELS_TABLE_NAME };
    if (span_equal(table, SPAN_LITERAL(QUOTA_TABLE_NAME)))
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "The name " QUOTA_TABLE_NAME
                         " is reserved for the table that hbase.quota.enabled creates");
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (span_equal(table, span_of_text(reserved[i])))
            return error_set(error, ERROR_DO_NOT_RETRY,
                             "The name %s is reserved for a feature that is not implemented in "
                             "Dorsal",
                             reserved[i]);
    return true;
}

bool table_name_read(const Pb__TableName *message, struct arena *arena, struct span *table,
                     struct error *error)
{
    if (message == NULL)
        return error_set(error, ERROR_DO_NOT_RETRY, "The table has no name");
    *table = table_name_of_message(message, arena);
    /* A colon in either part would make the text stand for another table. */
    return (span_equal(table_namespace(*table), span_of_binary(message->namespace_)) &&
            span_equal(table_qualifier(*table), span_of_binary(message->qualifier))) ||
           error_set(error, ERROR_DO_NOT_RETRY, "Illegal table name '%s': a part of it has a colon",
                     printable(*table).text);
}

bool table_name_check_not_guard(struct span table, struct error *error)
{
    if (span_equal(table, SPAN_LITERAL(ACL_TABLE_NAME)))
        return error_not_implemented(error, "access control");
    if (span_equal(table, SPAN_LITERAL(LABELS_TABLE_NAME)))
        return error_not_implemented(error, "cell visibility");
    return true;
}
