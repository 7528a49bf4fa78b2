/*
 * A Delete of "the latest version" must read the row to learn that version's
 * timestamp. For the region's owner only.
 *
 * If the read needs a block, the write waits while later writes go ahead. It then
 * reads the row again from the start, keeping the blocks that it has, so the read
 * that counts and the write are one step, and no row has to be held meanwhile.
 */
#ifndef DORSAL_VERSION_AIM_H
#define DORSAL_VERSION_AIM_H

#include "regionstore/mutation.h"

struct version_aim;

/*
 * Gives each such marker of a prepared Delete its timestamp, or the mutation an
 * error. False if a block is needed first: with may_wait, *aim is then set, to be
 * waited on and passed in again. Otherwise *aim is NULL afterwards.
 */
bool version_aim(struct version_aim **aim, struct mutation *mutation, struct region *region,
                 struct arena *arena, bool may_wait);

void version_aim_wait(struct version_aim *aim, struct executor *owner, struct task *task,
                      void (*run)(struct task *task));

/* After a wait. *aim may be NULL. */
void version_aim_abandon(struct version_aim **aim);

#endif
