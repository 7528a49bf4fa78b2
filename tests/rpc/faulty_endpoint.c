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

static bool fail_at_cell(struct dorsal_call *call, const struct dorsal_endpoint_cell *cell)
{
    (void)cell;
    call->fail(call, "a bad cell");
    return false;
}

static void fail_in_visitor(struct dorsal_call *call)
{
    call->scan(call, call->request, fail_at_cell, do_nothing);
}

static void scan_without_visitor(struct dorsal_call *call)
{
    call->scan(call, call->request, NULL, do_nothing);
}

static void scan_without_next(struct dorsal_call *call)
{
    call->scan(call, call->request, fail_at_cell, NULL);
}

static void put_without_next(struct dorsal_call *call)
{
    call->put(call, NULL, 0, NULL);
}

static const struct dorsal_method methods[] = {
    { "Faulty", "DoNothing", .run = do_nothing },
    { "Faulty", "ReplyTwice", .run = reply_twice },
    { "Faulty", "FailInVisitor", .run = fail_in_visitor },
    { "Faulty", "ScanWithoutVisitor", .run = scan_without_visitor },
    { "Faulty", "ScanWithoutNext", .run = scan_without_next },
    { "Faulty", "ScanWithoutNext", .is_for_server = true, .run = scan_without_next },
    { "Faulty", "PutWithoutNext", .run = put_without_next },
    { "Faulty", "PutForEver", .run = put_for_ever },
    { "Faulty", "PutForEver", .is_for_server = true, .run = put_for_ever },
};

const struct dorsal_endpoint dorsal_endpoint = { DORSAL_ENDPOINT_VERSION, methods,
                                                 sizeof methods / sizeof *methods };
