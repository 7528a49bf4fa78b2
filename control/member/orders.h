/* ExecuteProcedures. It only checks and queues the master's orders; the crews report on each. */
#ifndef DORSAL_MEMBER_ORDERS_H
#define DORSAL_MEMBER_ORDERS_H

#include "control/member/member.h"

/* Its handler never blocks. */
struct rpc_service order_service(struct member *member, struct executor *executor);

#endif
