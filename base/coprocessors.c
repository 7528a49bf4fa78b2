#include "base/coprocessors.h"

#include "base/span.h"

#define PACKAGE "org.apache.hadoop.hbase.coprocessor."
#define BLANKS " \t\r\n"

/* The class is the text up to the separator or the end, less the blanks around it. */
static bool is_built_in(const char *text, const char *separator)
{
    text += strspn(text, BLANKS);
    struct span name = span_of(text, strcspn(text, separator));
    while (name.len > 0 && strchr(BLANKS, name.ptr[name.len - 1]) != NULL)
        name.len--;
    return span_equal(name, SPAN_LITERAL(PACKAGE "MultiRowMutationEndpoint")) ||
           span_equal(name, SPAN_LITERAL(PACKAGE "AggregateImplementation"));
}

bool coprocessor_list_is_built_in(const char *classes)
{
    for (const char *comma; is_built_in(classes, ","); classes = comma + 1) {
        comma = strchr(classes, ',');
        if (comma == NULL)
            return true;
    }
    return false;
}

bool coprocessor_spec_is_built_in(const char *spec)
{
    const char *bar = strchr(spec, '|');
    return bar != NULL && is_built_in(bar + 1, "|");
}
