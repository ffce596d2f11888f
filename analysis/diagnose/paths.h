/* MPI calls by call path. The paths are sampled, and scaled to each site's exact totals. */
#ifndef INSTR_DIAGNOSE_PATHS_H
#define INSTR_DIAGNOSE_PATHS_H

#include "diagnose/groups.h"
#include "profile/profile.h"

/* Shares of its site's totals. */
struct mpi_path {
    int64_t stack;
    double calls, time, wait;
};

struct site_paths {
    struct mpi_path *paths;
    size_t count;
    double samples;
};

/* Gives a struct site_paths for each function and site. `paths` has merged rows of mpi/paths, and
 * `lengths` is DERIVED_LENGTHS; either may be NULL. */
struct groups mpi_paths_create(const struct table *paths, const struct table *lengths);
void mpi_paths_clear(struct groups *sites);

/* The frames that led to the MPI call, from the innermost outward. The caller frees them. */
struct profile_frame *mpi_path_frames(const struct profile_code *code, int64_t stack,
                                      size_t *count);

/* Where the program itself asked for the costliest of a site's calls: above the libraries, and
 * above any function that only wraps MPI for several callers. `costs` may be NULL. */
struct profile_frame mpi_paths_caller(profile *run, const struct site_paths *site, int64_t address,
                                      bool by_waiting, const struct profile_costs *costs);

#endif
