/* The input is all that a client sends on a connection to the lookup port. */
#include <stdlib.h>

#include "control/lookup/lookup_session.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct znodes *example_znodes(void)
{
    static struct table_states states;
    static struct znodes *znodes;
    if (znodes == NULL) {
        const struct table_state tables[] = { { SPAN_LITERAL("t"), false },
                                              { SPAN_LITERAL("hbase:meta"), true } };
        table_states_publish(&states, tables, COUNT_OF(tables));
        znodes = znodes_create("/h", &(struct identity){ "id", "host", 1, 2 }, &states);
    }
    return znodes;
}

/* A reply is exactly one frame, and the answer to exactly one. */
static void converse(struct lookup_session session, struct span in)
{
    for (enum lookup_step step = LOOKUP_ANSWERED; step == LOOKUP_ANSWERED;) {
        const struct span before = in;
        struct buffer out = { 0 };
        step = lookup_session_step(&session, example_znodes(), &in, &out);
        const struct span reply = buffer_span(&out);
        const bool is_sound = step == LOOKUP_ANSWERED || step == LOOKUP_FINISHED
                                  ? load_be32(reply.ptr) + 4 == reply.len &&
                                        load_be32(before.ptr) + 4 == before.len - in.len
                                  : reply.len == 0;
        if (!is_sound || (step == LOOKUP_INCOMPLETE && in.len != before.len))
            abort();
        buffer_release(&out);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    converse((struct lookup_session){ .id = 1 }, span_of(data, size));
    converse((struct lookup_session){ .id = 1, .is_connected = true }, span_of(data, size));
    return 0;
}
