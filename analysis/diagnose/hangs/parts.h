/* The steps of hang_find. */
#ifndef INSTR_DIAGNOSE_HANG_PARTS_H
#define INSTR_DIAGNOSE_HANG_PARTS_H

#include "diagnose/hangs/hang.h"
#include "profile/profile.h"
#include "store/keyset.h"

/* A call that has been open for less says nothing, and a rank not sampled for longer is idle. */
#define HANG_PATIENCE_NS 500000000

/* ---- ranks.c ---- */

/* Each rank's part in the communicators of the open calls. */
struct hang_comms {
    struct keyset ids;     /* comm */
    struct keyset entries; /* comm, rank */
    struct hang_comm {
        const char *name, *members;
    } * comms;
    int64_t *collectives; /* entered so far, for each entry */
};

void hang_read_ranks(profile *source, struct hang *hang, struct hang_comms *comms);
void hang_comms_clear(struct hang_comms *comms);

/* NULL if no rank recorded it. */
const struct hang_comm *hang_comm(const struct hang_comms *comms, int64_t comm);
int64_t hang_collectives_entered(const struct hang_comms *comms, int64_t comm, int rank);

/* ---- activity.c ---- */

struct hang_activity hang_read_activity(profile *source, int rank);

/* ---- graph.c ---- */

/* Who waits for whom. The first nodes are the ranks. Each further one is a meeting: a collective,
 * which leads to the members that are not in it, or a receive from any member of a communicator.
 * So the graph grows with the number of ranks, and not with its square. */
struct hang_graph {
    struct hang_node {
        int *next;
        size_t next_count;
        bool is_any;
        bool is_silent; /* a rank whose journal ends before some wait for it began */
        /* Nodes that all reach each other and nothing else form a knot, which cannot come undone
         * from outside. This is the first node of a knot that it leads to, or is in. */
        int knot;
        bool in_knot;
    } * nodes;
    size_t count, rank_count;
};

struct hang_graph hang_graph_build(const struct profile_run *run, const struct hang *hang,
                                   const struct hang_comms *comms);
void hang_graph_clear(struct hang_graph *graph);

/* ---- knots.c ---- */

/* Sets each node's `knot` and `in_knot`. */
void hang_graph_find_knots(struct hang_graph *graph);

/* ---- causes.c ---- */

void hang_explain(profile *source, const struct hang_graph *graph, struct hang *hang);

#endif
