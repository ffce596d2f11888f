/* INSTR_PIN's rules. Each rank applies them alone, and the results fit together. */
#ifndef INSTR_TOPOLOGY_PINNING_H
#define INSTR_TOPOLOGY_PINNING_H

#include "topology/node.h"
#include "topology/placement.h"

/* What a rank finds when it starts. */
struct instr_launch {
    struct instr_cpus cpus;    /* its affinity */
    struct instr_cpus job;     /* its launcher's affinity; empty if not known */
    bool bound;                /* the launcher says that it bound the rank */
    int node_rank, node_ranks; /* -1 if not known */
};

/* Fills `cpus`, `job` and `bound` for the calling thread. */
int instr_launch_read(struct instr_launch *launch);

/* Whether the rank starts on a part of the job's CPUs that was chosen for it. */
bool instr_launch_is_bound(const struct instr_launch *launch, const struct instr_node *node);

/* Sets where the rank belongs, which may be where it is. If the policy cannot be followed, that is
 * where it is too, and the result is INSTR_EUNSUPPORTED. Has no other effect. */
int instr_pinning_choose(const struct instr_node *node, const struct instr_launch *launch,
                         enum instr_pin pin, struct instr_cpus *chosen);

/* How many objects of a level have a CPU in `cpus`. */
int instr_pinning_count(const struct instr_node *node, enum instr_level level,
                        const struct instr_cpus *cpus);

#endif
