/*
 * A reply as it comes from a server:
 *
 *   u32 length of the rest
 *   ResponseHeader, after its length as a varint
 *   the method's response, likewise; absent if the header holds an exception
 *   the cell block, if the header gives it a length
 *
 * Parsing copies nothing: every span borrows from the frame.
 */
#ifndef DORSAL_CLIENT_REPLY_H
#define DORSAL_CLIENT_REPLY_H

#include "base/error.h"
#include "base/span.h"

struct client_exception {
    struct span java_class;
    struct span text;
    bool is_final; /* The server says not to retry. Only a reply's header can. */
};

struct client_reply {
    uint32_t call_id;
    bool has_exception;
    struct client_exception exception;
    struct span message;
    struct span cells;
};

/* frame is what follows the length. False if it is malformed. */
bool client_reply_parse(struct span frame, struct client_reply *reply);

/* ExceptionResponse, NameBytesPair and GenericExceptionMessage number the two fields alike. */
bool client_exception_parse(struct span message, struct client_exception *exception);

/*
 * Whether a GetProcedureResultResponse says that the procedure failed. The exception is empty if
 * it gives no cause. Dorsal's master never sends one, so master.proto does not declare the field.
 */
bool client_procedure_failed(struct span result, struct client_exception *exception);

/*
 * Sets the error to the class and the first line of the text. Its kind is ERROR_REGION_TOO_BUSY or
 * ERROR_NOT_SERVING_REGION for those classes, and otherwise ERROR_IO. Always false.
 */
bool client_exception_describe(const struct client_exception *exception, struct error *error);

#endif
