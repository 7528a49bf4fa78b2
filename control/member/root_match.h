/* Whether a directory that the master names is this server's root directory. It blocks. */
#ifndef DORSAL_MEMBER_ROOT_MATCH_H
#define DORSAL_MEMBER_ROOT_MATCH_H

#include "regionstore/root_directory.h"

/* uri is a path or Hadoop's form of a URI. It may lead there through links. */
bool root_match(const struct root_directory *root, const char *uri, struct error *error);

#endif
