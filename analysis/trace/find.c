#include "trace/find.h"

#include "base/error.h"
#include "store/memory.h"
#include "store/path.h"
#include "store/row.h"

#include <string.h>

bool trace_was_taken(profile *run)
{
    return profile_schema(run, TRACE_SITES);
}

static int open_own(const char *path, int rank, const struct profile_rank *facts,
                    struct trace_file *file)
{
    int status = trace_open(path, file);
    if (status < 0 || (file->rank == rank && file->pid == facts->pid &&
                       file->start_unix_ns == facts->start_unix_ns))
        return status;
    trace_close(file);
    return instr_fail(INSTR_EINVAL, "is from another run");
}

/* The end of a path that is one name longer than `tail`; NULL once that is all of it. */
static const char *longer_tail(const char *path, const char *tail)
{
    return memrchr(path, '/', (size_t)(tail - path));
}

int trace_find(profile *run, int rank, struct trace_file *file)
{
    struct table *noted = profile_rank_table(run, TRACE_FILES, rank);
    const char *path = row_text(row_first(noted), "path"), *tail = path + strlen(path);
    table_destroy(noted);
    if (!*path)
        return instr_fail(INSTR_EUNKNOWN, "was not taken");
    const struct profile_run *facts = profile_run(run);
    int worst = open_own(path, rank, &facts->rank[rank], file);
    if (worst == 0)
        return 0;
    const char *reason = string_keep(instr_last_error());
    while (facts->is_stored && (tail = longer_tail(path, tail))) {
        const char *place = memory_format("%s%s", path_folder(facts->path), tail);
        int status = open_own(place, rank, &facts->rank[rank], file);
        if (status == 0)
            return 0;
        if (worst == INSTR_EUNKNOWN) {
            worst = status;
            reason = string_keep(instr_last_error());
        }
    }
    return instr_fail(worst, "%s", reason);
}

enum { PASS_THREAD, PASS_START, PASS_DURATION, PASS_NAME };

struct nesting {
    struct table *passes;
    int64_t thread, wall;
    size_t open[INSTR_MAX_REGION_DEPTH], depth;
};

static bool add_edge(const struct trace_record *edge, void *user)
{
    struct nesting *self = user;
    if (edge->flags & INSTR_RECORD_POSTS && self->depth < INSTR_MAX_REGION_DEPTH) {
        self->open[self->depth++] = table_rows(self->passes);
        table_append(self->passes,
                     (int64_t[]){self->thread, edge->end, self->wall - edge->end, edge->name});
    } else if (edge->flags & INSTR_RECORD_COMPLETES && self->depth) {
        int64_t *pass = table_row(self->passes, self->open[--self->depth]);
        pass[PASS_DURATION] = edge->end > pass[PASS_START] ? edge->end - pass[PASS_START] : 0;
    }
    return true;
}

struct table *trace_regions(struct trace_file *file)
{
    static const instr_column columns[] = {{"thread"},
                                           {"start", INSTR_TIMESTAMP},
                                           {"duration", INSTR_DURATION},
                                           {"name", INSTR_STRING}};
    struct table *passes = TABLE_CREATE("passes", "", columns);
    for (size_t i = 0; i < file->lane_count; i++)
        if (file->lanes[i].kind == TRACE_REGIONS)
            trace_read(file, &file->lanes[i], add_edge,
                       &(struct nesting){passes, file->lanes[i].thread, file->wall});
    return passes;
}
