/* A word at a fixed address, so that the breakpoint mem:0x10000000/8:w counts writes exactly. */
#ifndef WATCHED_H
#define WATCHED_H

#include <stdint.h>

#define WATCHED_ADDRESS 0x10000000
#define WATCHED (*(volatile int64_t *)WATCHED_ADDRESS) /* NOLINT(performance-no-int-to-ptr) */

#endif
