#include "control/master/table_name.h"

#include "base/printable.h"
#include "control/master/name_pattern.h"

/* Java checks a name one UTF-16 unit at a time, so it rejects letters beyond U+FFFF. */
#define QUALIFIER_SYNTAX \
    "(?!zookeeper$|[.-]|.*[\\x{10000}-\\x{10FFFF}])[\\p{Alphabetic}\\p{Nd}_.-]+"

bool namespace_check_exists(struct span namespace, struct error *error)
{
    return span_equal(namespace, SPAN_LITERAL(DEFAULT_NAMESPACE)) ||
           span_equal(namespace, SPAN_LITERAL(SYSTEM_NAMESPACE)) ||
           error_set(error, ERROR_NAMESPACE_NOT_FOUND, "%s", printable(namespace).text);
}

static bool check_qualifier(struct span qualifier, struct error *error)
{
    struct name_pattern *syntax = name_pattern_compile(QUALIFIER_SYNTAX, error);
    if (syntax == NULL)
        return false;
    bool matches = false;
    const bool is_legal = qualifier.len <= TABLE_QUALIFIER_BYTES_MAX &&
                          name_pattern_test(syntax, qualifier, &matches, error) && matches;
    name_pattern_free(syntax);
    return is_legal || error_set(error, ERROR_DO_NOT_RETRY,
                                 "Illegal table name '%s': it takes at most %d bytes of letters, "
                                 "digits, '_', and after the first also '-' and '.'",
                                 printable(qualifier).text, TABLE_QUALIFIER_BYTES_MAX);
}

bool table_name_check(struct span table, struct error *error)
{
    return namespace_check_exists(table_namespace(table), error) &&
           check_qualifier(table_qualifier(table), error);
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
