/* Each rank's memory against its limit, and the call paths that allocate it. */
#include "report/data/data.h"

#include "diagnose/groups.h"
#include "diagnose/libraries.h"
#include "profile/memory_use.h"
#include "schema/heap.h"
#include "store/derived.h"

#include <stdlib.h>

static json_t *bytes(double amount)
{
    return json_cell(cell_of_time(amount));
}

void data_memory(struct report *report, struct sink sink)
{
    static const char *const kills[] = {[MEMORY_LIKELY_KILLED] = "likely", [MEMORY_KILLED] = "yes"};
    struct memory_use *uses = memory_use_create(report->profile);
    for (int rank = 0; rank < report->run->ranks; rank++) {
        const struct memory_use *use = &uses[rank];
        if (!report_shows(report, rank, PROFILE_ALL) || isnan(use->resident))
            continue;
        sink.take(
            JSON_OBJECT(
                {"rank", json_integer(rank)}, {"host", json_text(report->run->rank[rank].host)},
                {"resident_bytes", bytes(use->resident)}, {"peak_bytes", bytes(use->peak)},
                {"growing", use->is_judged ? json_boolean(use->is_growing) : json_null()},
                {"growth", json_figure(use->growth)}, {"cgroup", json_text_or_null(use->cgroup)},
                {"limit_bytes", bytes(use->limit)}, {"available_bytes", bytes(use->available)},
                {"exhausted_in_s", json_figure(use->exhausted_in)},
                {"oom_kills", bytes(use->oom_kills)},
                {"out_of_memory", json_text(kills[use->kill])}),
            sink.user);
    }
    free(uses);
}

/* By stack; NULL if no rank that is shown ran for long enough. */
static double *heap_growth(struct report *report)
{
    struct memory_use *uses = memory_use_create(report->profile);
    double *growth = memory_array(profile_code(report->profile)->stack_count, sizeof *growth);
    bool is_known = false;
    for (int rank = 0; rank < report->run->ranks; rank++)
        if (report_shows(report, rank, PROFILE_ALL))
            is_known |= memory_use_add_heap_growth(report->profile, rank, &uses[rank], growth);
    free(uses);
    if (is_known)
        return growth;
    free(growth);
    return NULL;
}

struct heap_path {
    double allocated, live, growth;
};

json_t *data_heap(struct report *report)
{
    const struct table *totals = report_totals(report, TABLE_HEAP_PATHS);
    json_t *rows = json_array();
    if (!totals)
        return rows;
    const struct profile_code *code = profile_code(report->profile);
    double *growth = heap_growth(report);
    struct groups paths = GROUPS_OF(struct heap_path, 1);
    EACH_ROW (row, totals) {
        int64_t stack = row_cell(row, "stack");
        struct users_path own = users_path_of(code, stack);
        struct heap_path *path = groups_get(&paths, &own.stack);
        path->allocated += cell_value(row_cell(row, "allocated"));
        path->live += cell_value(row_cell(row, "live"));
        path->growth += growth && (uint64_t)stack < code->stack_count ? growth[stack] : NAN;
        free(own.frames);
    }
    for (size_t i = 0; i < groups_count(&paths); i++) {
        const struct heap_path *path = groups_at(&paths, i);
        struct users_path own = users_path_of(code, *groups_key(&paths, i));
        json_t *row = json_object();
        data_put_path(report, row, own.frames, own.count);
        json_put(row, "allocated_bytes", bytes(path->allocated));
        json_put(row, "live_bytes", bytes(path->live));
        json_put(row, "growth", json_figure(path->growth));
        json_array_append_new(rows, row);
        free(own.frames);
    }
    groups_clear(&paths);
    free(growth);
    return data_sort(data_sort(data_sort(rows, "allocated_bytes"), "live_bytes"), "growth");
}
