#include "diagnose/paths.h"

#include "diagnose/job.h"
#include "diagnose/libraries.h"
#include "store/memory.h"

#include <stdlib.h>

/* A function with less of the run's work in it, and under it, may be a mere wrapper. */
static const double WRAPPERS_WORK = 0.02;

static struct mpi_path *path_of(struct site_paths *site, int64_t stack)
{
    for (size_t i = 0; i < site->count; i++)
        if (site->paths[i].stack == stack)
            return &site->paths[i];
    struct mpi_path *path = APPEND(site->paths, site->count);
    path->stack = stack;
    return path;
}

static void normalise(struct site_paths *site)
{
    struct mpi_path sum = {0};
    for (const struct mpi_path *path = site->paths; path < site->paths + site->count; path++)
        sum = (struct mpi_path){0, sum.calls + path->calls, sum.time + path->time,
                                sum.wait + path->wait};
    for (struct mpi_path *path = site->paths; path < site->paths + site->count; path++) {
        path->calls = sum.calls > 0 ? path->calls / sum.calls : 1 / (double)site->count;
        path->time = sum.time > 0 ? path->time / sum.time : path->calls;
        path->wait = sum.wait > 0 ? path->wait / sum.wait : path->time;
    }
}

struct groups mpi_paths_create(const struct table *paths, const struct table *lengths)
{
    struct groups shares = GROUPS_OF(double, 3), sites = GROUPS_OF(struct site_paths, 2);
    EACH_ROW (row, lengths)
        *(double *)groups_get(&shares, (int64_t[]){row_cell(row, "function"), row_cell(row, "site"),
                                                   row_cell(row, "length")}) =
            clamp_share(ratio_of(row_amount(row, "wait"), row_amount(row, "time")));
    EACH_ROW (row, paths) {
        int64_t key[] = {row_cell(row, "mpi_function"), row_cell(row, "site"),
                         row_cell(row, "length")};
        struct site_paths *site = groups_get(&sites, key);
        struct mpi_path *path =
            path_of(site, row_cell(row, "stack") > 0 ? row_cell(row, "stack") : 0);
        site->samples += row_amount(row, "samples");
        path->calls += row_amount(row, "calls");
        path->time += row_amount(row, "time");
        path->wait += row_amount(row, "time") * *(double *)groups_get(&shares, key);
    }
    for (size_t i = 0; i < groups_count(&sites); i++)
        normalise(groups_at(&sites, i));
    groups_clear(&shares);
    return sites;
}

void mpi_paths_clear(struct groups *sites)
{
    for (size_t i = 0; i < groups_count(sites); i++)
        free(((struct site_paths *)groups_at(sites, i))->paths);
    groups_clear(sites);
}

struct profile_frame *mpi_path_frames(const struct profile_code *code, int64_t stack, size_t *count)
{
    struct profile_frame *frames = NULL;
    *count = 0;
    for (; stack > 0 && (size_t)stack < code->stack_count; stack = code->stacks[stack].parent) {
        const struct profile_location *location = &code->locations[code->stacks[stack].location];
        for (size_t i = 0; i < location->frame_count; i++)
            if (code->functions[location->frames[i].function].kind == PROFILE_MPI)
                *count = 0;
            else
                *APPEND(frames, *count) = location->frames[i];
    }
    return frames;
}

/* How many of its innermost frames all the site's paths share; 0 if there is only one path. */
static size_t shared_frames(const struct profile_code *code, const struct site_paths *site,
                            const struct profile_frame *frames, size_t count)
{
    size_t shared = count;
    for (size_t i = 0; i < site->count; i++) {
        size_t other_count, same = 0;
        struct profile_frame *other = mpi_path_frames(code, site->paths[i].stack, &other_count);
        while (same < count && same < other_count &&
               other[same].function == frames[same].function &&
               other[same].line == frames[same].line)
            same++;
        /* A path that was cut short shows no other caller. */
        if (same < other_count && code->functions[other[same].function].kind != PROFILE_MARKER &&
            same < shared)
            shared = same;
        free(other);
    }
    return shared == count ? 0 : shared;
}

struct profile_frame mpi_paths_caller(profile *run, const struct site_paths *site, int64_t address,
                                      bool by_waiting, const struct profile_costs *costs)
{
    const struct profile_code *code = profile_code(run);
    struct profile_frame caller = *profile_site(run, address);
    if (!site || !site->count)
        return caller;
    const struct mpi_path *best = site->paths;
    for (const struct mpi_path *path = best; path < site->paths + site->count; path++)
        best = (by_waiting ? path->wait > best->wait : path->time > best->time) ? path : best;
    size_t count;
    struct profile_frame *frames = mpi_path_frames(code, best->stack, &count);
    size_t shared = shared_frames(code, site, frames, count);
    for (size_t i = 0; i < count; i++) {
        if (!is_users(code, &code->functions[frames[i].function]))
            continue;
        caller = frames[i];
        if (i >= shared || (costs && (double)costs->function_total[caller.function] >
                                         WRAPPERS_WORK * (double)costs->total))
            break;
    }
    free(frames);
    return caller;
}
