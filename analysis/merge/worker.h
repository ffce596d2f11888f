/* What a worker's two passes share. */
#ifndef INSTR_MERGE_WORKER_H
#define INSTR_MERGE_WORKER_H

#include "merge/paths.h"
#include "merge/pool.h"

struct worker {
    struct link *link;
    struct packet packet;
    int spool;      /* the prepared ranks, between the passes */
    size_t spooled; /* how many */
    size_t unreported;
};

/* Empties the packet for a new message; sends it; waits for the coordinator's next, which is false
 * if it is a dismissal. */
struct packet *worker_begin(struct worker *self, enum message message);
bool worker_send(struct worker *self);
bool worker_receive(struct worker *self);

/* Reports instr_last_error, and returns false. */
bool worker_fail(struct worker *self);

/* After each rank. */
bool worker_progress(struct worker *self);

/* Says READY and waits for the request for its results. */
bool worker_finish_pass(struct worker *self);

/* Each takes its orders from the packet just received, and ends by sending its results. */
bool worker_survey(struct worker *self);
bool worker_emit(struct worker *self);

#endif
