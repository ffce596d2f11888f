/* Keeps the journal in step with the tables, and under its cap. Only the flusher calls it. */
#ifndef INSTR_SESSION_RECORDER_H
#define INSTR_SESSION_RECORDER_H

#include "session/output.h"

#include <stdint.h>

void instr_recorder_start(struct instr_output *output, int64_t max_size);

/* Empties the logs' rings into the journal. The rows count from the next commit. */
void instr_recorder_drain(void);

struct instr_flush {
    int64_t ticks, wall_ns, paused_ticks; /* the moment that the tables describe */
    int64_t next_flush_ns;
    const char *state; /* "" unless this is the last */
};

/* Writes what changed. Returns 0 if the journal now holds everything, or else an errno. */
int instr_recorder_commit(const struct instr_flush *flush);

/* Makes what was committed safe from the node's crash. A failure counts as a failed commit. */
void instr_recorder_sync(void);

void instr_recorder_stop(void);

#endif
