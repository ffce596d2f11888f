/* The merge is one coordinator and some workers, which are forked processes or MPI ranks. Each
 * worker takes a consecutive share of the ranks' files, and these packets pass in turn:
 *
 *   to a worker                          from it
 *   its files                            PROGRESS..., READY      (it reads and spools the ranks)
 *   a request                            its survey: ranks, tables and paths
 *   the plan: numbers, columns, rows     PROGRESS, CHUNK..., READY
 *   a request                            its reducers, and the rows at the ends of its share
 *
 * Requests go out in the workers' order, so nothing depends on who finishes first. An empty packet
 * dismisses a worker. Every packet is a stream of its own. */
#ifndef INSTR_MERGE_POOL_H
#define INSTR_MERGE_POOL_H

#include "merge/packet.h"

enum message { MESSAGE_PROGRESS, MESSAGE_CHUNK, MESSAGE_READY, MESSAGE_FAILED };

/* The coordinator's end. Its functions return false if a worker is lost. */
struct worker_pool {
    size_t size;
    bool (*send)(struct worker_pool *self, size_t worker, const struct packet *packet);
    /* The next packet from any worker. */
    bool (*receive)(struct worker_pool *self, struct packet *packet);
};

/* A worker's end. */
struct link {
    bool (*send)(struct link *self, const struct packet *packet);
    bool (*receive)(struct link *self, struct packet *packet);
};

/* A worker's whole life. */
void merge_work(struct link *link);

/* Forks `size` workers. Returns 0 or an instr_error. */
int forked_pool_create(size_t size, struct worker_pool **pool);
void forked_pool_destroy(struct worker_pool *pool);

/* Whether a packet, or a worker's end, arrives within the time. */
bool forked_pool_wait(struct worker_pool *pool, int milliseconds);

#endif
