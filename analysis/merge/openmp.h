/* Rewrites the call paths that pass through an OpenMP runtime. Its frames become markers, and a
 * worker's paths get a copy under each path that may have opened their region. */
#ifndef INSTR_MERGE_OPENMP_H
#define INSTR_MERGE_OPENMP_H

#include "merge/code.h"

/* What code/locations does not keep. */
struct location_facts {
    uint64_t entry;   /* of its real function */
    bool is_outlined; /* that is the body of an OpenMP construct */
    int line;         /* if so, that of its directive; or 0 */
};

/* code_build_tree, for the rewritten paths; it also fills code->reparentings. `facts` is by final
 * location. */
void openmp_build_tree(struct code *code, const struct paths *paths, const int64_t *locations,
                       const struct location_facts *facts);

#endif
