/* The names of the functions that stand in a call path where there is no code to show. */
#ifndef INSTR_MERGE_MARKERS_H
#define INSTR_MERGE_MARKERS_H

#define MARKER_INCOMPLETE "[incomplete stack]"
#define MARKER_FOLDED "[folded paths]"
#define MARKER_UNKNOWN "[no module]"
#define MARKER_KERNEL "[kernel]"
#define MARKER_UNSAMPLED "[unsampled]"
#define MARKER_SEARCHED "[no unwind information]"
#define MARKER_OWN "[instr]"

/* In place of an OpenMP runtime's frames. */
#define MARKER_REGION "[parallel region]"
#define MARKER_IDLE "[OpenMP idle]"
#define MARKER_LOCK "[OpenMP lock]"

#endif
