/* libinstr: counter sets, regions and whole-program measurements. Needs neither MPI nor HDF5. */
#ifndef INSTR_INSTR_H
#define INSTR_INSTR_H

#include <instr/base.h>
#include <instr/counters.h>
#include <instr/events.h>
#include <instr/machine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts measuring a program without MPI, as a run of one rank, with the INSTR_ variables'
 * settings. Fails with INSTR_ESTATE if the process has had its measurement, through MPI_Init too.
 * Thread-safe; not for signal handlers. */
INSTR_API int instr_start(void);

/* Ends the measurement that instr_start began, and returns once its file is written or a time limit
 * has passed. INSTR_ESTATE if there is none. Thread-safe; not for signal handlers. */
INSTR_API int instr_stop(void);

/* Opens a region on this thread, inside those already open. The name is copied. Does nothing while
 * no measurement runs. Thread-safe; not for signal handlers. */
INSTR_API void instr_region_begin(const char *name);

/* Closes this thread's innermost region. Any other name gives INSTR_ESTATE and is counted in the
 * report: an outer region's name closes that region and all within it, an unknown one closes
 * nothing. Thread-safe; not for signal handlers. */
INSTR_API int instr_region_end(const char *name);

#ifdef __cplusplus
}
#endif

#endif
