/* An endpoint whose methods break the rules of dorsal_endpoint.h, or never end. */
#include "rpc/client/dorsal.h" /* Only to show that the two public headers go together. */
#include "rpc/endpoint/dorsal_endpoint.h"

static void do_nothing(struct dorsal_call *call)
{
    (void)call;
}

static void reply_twice(struct dorsal_call *call)
{
    call->reply(call, call->request);
    call->reply(call, call->request);
}

static void put_for_ever(struct dorsal_call *call)
{
    call->put(call, NULL, 0, put_for_ever);
}

static const struct dorsal_method methods[] = {
    { "Faulty", "DoNothing", .run = do_nothing },
    { "Faulty", "ReplyTwice", .run = reply_twice },
    { "Faulty", "PutForEver", .run = put_for_ever },
    { "Faulty", "PutForEver", .is_for_server = true, .run = put_for_ever },
};

const struct dorsal_endpoint dorsal_endpoint = { DORSAL_ENDPOINT_VERSION, methods,
                                                 sizeof methods / sizeof *methods };
