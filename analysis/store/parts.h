/* A run may lie in parts: programs with working directories of their own, or hosts with local
 * disks, each write their ranks into another folder. */
#ifndef INSTR_STORE_PARTS_H
#define INSTR_STORE_PARTS_H

#include "store/folder.h"

/* As run_files_find, with NULL or the NULL-ended paths of the run's other parts. INSTR_EINVAL if
 * they are not all of one run. */
int run_parts_find(const char *path, const char *const *other_parts, struct run_files *run);

struct run_list {
    size_t count;
    struct run_paths {
        const char **paths;      /* NULL-ended */
        size_t count;            /* with the NULL */
        struct rank_data header; /* of its first part; `ranks` is 0 for a profile */
    } * runs;                    /* in the order in which they were first named */
};

/* Sorts NULL-ended paths into runs, putting parts of one together. With `every_run`, a folder of
 * runs or profiles stands for all of them, and not for its newest. Returns 0 or an instr_error;
 * clear the list either way. */
int run_list_create(const char *const *paths, bool every_run, struct run_list *list);
void run_list_clear(struct run_list *list);

#endif
