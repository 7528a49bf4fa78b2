/* The work that a master asks for by the name of a Java class, and hears of by ReportProcedureDone.
 */
#ifndef DORSAL_MEMBER_REMOTE_PROCEDURES_H
#define DORSAL_MEMBER_REMOTE_PROCEDURES_H

#include "control/member/member.h"

/* Any thread. Copies it to a crew, unless it is under way. An unknown class is reported to fail. */
void remote_procedure_submit(struct member *member, const Pb__RemoteProcedureRequest *request);

#endif
