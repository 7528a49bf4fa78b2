/* Waiting for another thread. The limit only keeps a broken test from hanging. */
#ifndef DORSAL_TEST_EVENTUALLY_H
#define DORSAL_TEST_EVENTUALLY_H

#include <unistd.h>

#include "tests/support/unit.h"

#define EVENTUALLY_SECONDS 30

#define assert_eventually(condition)                      \
    for (int waited_ms = 0; !(condition); waited_ms++) {  \
        if (waited_ms == EVENTUALLY_SECONDS * 1000)       \
            fail_msg("%s never became true", #condition); \
        usleep(1000);                                     \
    }

#endif
