/* What a member tells the master unasked. Each is for its own reporter's thread, at every tick. */
#ifndef DORSAL_MEMBER_REPORTS_H
#define DORSAL_MEMBER_REPORTS_H

#include "control/member/member.h"

/* The load and the flushed sequence ids: once a period, and at once to a new master. */
void report_load_if_due(struct member *member);

/* The same now, in one attempt. */
bool report_load(struct member *member);

/* READY_TO_SPLIT, for the regions that have outgrown their policy. */
void report_growth(struct member *member);

#endif
