/* Gives the paths of all ranks their names and their final numbers, which follow from the paths
 * themselves and not from the order in which they were met. */
#ifndef INSTR_MERGE_CODE_H
#define INSTR_MERGE_CODE_H

#include "merge/options.h"
#include "merge/paths.h"

struct code {
    struct table *modules, *functions, *locations, *frames, *stacks, *nodes; /* see tables.h */
    struct table *reparentings;                                              /* see reparent.h */
    int64_t *built_unix_ns; /* of each module's binary; 0 if it was not found */
    /* From the paths' numbers to the final ones. A location goes to the first of its source line.
     */
    struct paths_map map;
};

/* Resolves each address once. Binaries that cannot be used are added to `problems`. */
struct code code_build(const struct paths *paths, const struct profile_options *options,
                       int64_t run_start_unix_ns, struct table *problems);
void code_clear(struct code *code);

/* The second half of code_build: the stacks and the tree, given each location's final number. */
void code_build_tree(struct code *code, const struct paths *paths, const int64_t *locations);

#endif
