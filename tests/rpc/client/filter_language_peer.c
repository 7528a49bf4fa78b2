/* For tests/interop/test_filter_language.py: answers each line with its Filter in hex, or why not.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/protobuf.h"
#include "rpc/client/filter/filter_language.h"

int main(void)
{
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        struct arena arena = { 0 };
        struct error error;
        Pb__Filter *filter;
        if (filter_language_parse(line, &arena, &filter, &error)) {
            const struct span bytes = protobuf_pack(&filter->base, &arena);
            for (size_t i = 0; i < bytes.len; i++)
                printf("%02x", bytes.ptr[i]);
            putchar('\n');
        } else {
            printf("! %s\n", error.message);
        }
        fflush(stdout);
        arena_release(&arena);
    }
    free(line);
    return 0;
}
