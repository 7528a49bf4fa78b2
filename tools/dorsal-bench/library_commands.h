/* The commands that go through libdorsal's public API. They block, and need no loop. */
#ifndef DORSAL_BENCH_LIBRARY_COMMANDS_H
#define DORSAL_BENCH_LIBRARY_COMMANDS_H

#include "tools/dorsal-bench/options.h"

/* For a command of which command_uses_library is true. It prints the result. */
bool library_command_run(const struct options *options, struct error *error);

#endif
