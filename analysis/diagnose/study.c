#include "diagnose/study.h"

#include "present/names.h"
#include "present/units.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

/* Where the rank is, or would go. */
static size_t position_of(const struct rank_list *list, int rank)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->ranks[middle] < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool rank_list_has(const struct rank_list *list, int rank)
{
    size_t at = position_of(list, rank);
    return at < list->count && list->ranks[at] == rank;
}

void rank_list_add(struct rank_list *list, int rank)
{
    if (rank_list_has(list, rank))
        return;
    size_t at = position_of(list, rank);
    list->ranks = memory_reserve(list->ranks, &list->capacity, list->count + 1, sizeof(int));
    memmove(list->ranks + at + 1, list->ranks + at, (list->count++ - at) * sizeof(int));
    list->ranks[at] = rank;
}

void rank_list_clear(struct rank_list *list)
{
    free(list->ranks);
    *list = (struct rank_list){0};
}

const char *rank_list_text(const struct rank_list *list, bool capital)
{
    return memory_format("%cank%s %s", capital ? 'R' : 'r', plural((double)list->count),
                         units_ranks(list->ranks, list->count).text);
}

double mean_time(const struct study *study, const struct rank_list *list, size_t offset)
{
    double sum = 0;
    for (size_t i = 0; i < list->count; i++)
        sum += *(const double *)((const char *)&study->rank[list->ranks[i]] + offset);
    return ratio_of(sum, (double)list->count);
}

double cpu_share_of(const struct study *study, const struct rank_list *list)
{
    return 1 - fmax(MEAN_TIME(study, list, preempted), 0) / study->run_time;
}

bool was_off_cpu(const struct study *study, const struct rank_list *late, double delay)
{
    double blocked = MEAN_TIME(study, late, blocked), others = 0, count = 0;
    for (int rank = 0; rank < study->run->ranks; rank++)
        if (study->rank[rank].measured && !rank_list_has(late, rank)) {
            others += study->rank[rank].blocked;
            count++;
        }
    return blocked - ratio_of(others, count) >= delay / 2 ||
           (blocked >= 0.75 * delay && MEAN_TIME(study, late, preempted) < delay / 4);
}

void study_add_finding(struct study *study, struct finding finding, const struct rank_list *ranks,
                       const int64_t *site)
{
    finding.rank_count = ranks->count;
    finding.ranks = memory_array(ranks->count, sizeof(int));
    if (ranks->count)
        memcpy(finding.ranks, ranks->ranks, ranks->count * sizeof(int));
    if (site && (!finding.file || !*finding.file)) {
        const struct profile_frame *frame = profile_site(study->profile, site[1]);
        finding.file = frame->file;
        finding.line = frame->line;
    }

    size_t at = study->finding_count++;
    study->findings =
        memory_reserve(study->findings, &study->finding_capacity, at + 1, sizeof finding);
    study->finding_sites = memory_reserve(study->finding_sites, &study->finding_site_capacity,
                                          2 * (at + 1), sizeof(int64_t));
    study->findings[at] = finding;
    study->finding_sites[2 * at] = site ? site[0] : 0;
    study->finding_sites[2 * at + 1] = site ? site[1] : 0;
}

bool study_has_finding(const struct study *study, const char *kind)
{
    for (size_t i = 0; i < study->finding_count; i++)
        if (strcmp(study->findings[i].kind, kind) == 0)
            return true;
    return false;
}

const char *site_text(const struct study *study, const int64_t *site)
{
    const char *call = string_text(site[0]);
    const struct profile_frame *frame = profile_site(study->profile, site[1]);
    if (frame->line)
        return memory_format("%s at %s:%d", call, name_of_file(frame->file), frame->line);
    if (frame->function)
        return memory_format("%s in %s", call,
                             name_brief_kept(study->code->functions[frame->function].name));
    return call;
}

const char *time_text(double time)
{
    return string_keep(units_seconds(time / 1e9).text);
}

const char *function_text(const struct profile_function *function)
{
    if (!function->line)
        return name_brief_kept(function->name);
    return memory_format("%s (%s:%d)", name_brief_kept(function->name),
                         name_of_file(function->file), function->line);
}

int64_t cell_of_time(double time)
{
    return isnan(time) ? INSTR_NOT_MEASURED : (int64_t)fmin(fmax(round(time), 0), 0x1p62);
}
