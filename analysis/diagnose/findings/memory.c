/* Findings about memory that keeps rising, or has run out. */
#include "diagnose/findings/findings.h"
#include "diagnose/libraries.h"
#include "profile/memory_use.h"

#include "store/memory.h"

#include <stdlib.h>

/* Page faults cannot name it: they show who touched a page first, which may be a function that
 * frees it again for another to keep. So this needs the heap plugin, and most of the growth. */
static void name_keeper(struct finding *finding, const struct job *job, const double *by_stack,
                        double growth)
{
    double *by_function = memory_array(job->code->function_count, sizeof *by_function), most = 0;
    struct profile_frame *frames = memory_array(job->code->stack_count, sizeof *frames);
    for (size_t stack = 0; stack < job->code->stack_count; stack++) {
        struct users_path own = users_path_of(job->code, by_stack[stack] ? (int64_t)stack : 0);
        if (own.count)
            frames[stack] = own.frames[0];
        by_function[frames[stack].function] += by_stack[stack];
        free(own.frames);
    }
    for (size_t stack = 0; stack < job->code->stack_count; stack++) {
        const struct profile_frame *frame = &frames[stack];
        if (!frame->function || by_function[frame->function] < growth / 2 ||
            by_stack[stack] <= most)
            continue;
        most = by_stack[stack];
        finding->function = job->code->functions[frame->function].name;
        finding->file = *frame->file ? frame->file : NULL;
        finding->line = frame->line;
    }
    free(frames);
    free(by_function);
}

/* The example is the rank nearest to its limit, or else the one that grows fastest. */
static bool is_worse(const struct memory_use *a, const struct memory_use *b)
{
    double left = fmin(a->exhausted_in, INFINITY), others = fmin(b->exhausted_in, INFINITY);
    return left != others ? left < others : a->growth > b->growth;
}

static void find_growth(struct findings *self, const struct memory_use *uses)
{
    const struct job *job = self->job;
    struct rank_list ranks = {0};
    double *by_stack = memory_array(job->code->stack_count, sizeof *by_stack);
    double growth = 0, sampled_growth = 0;
    int worst = -1;
    for (int rank = 0; rank < job->run->ranks; rank++) {
        if (!uses[rank].is_growing)
            continue;
        rank_list_add(&ranks, rank);
        growth += uses[rank].growth;
        worst = worst < 0 || is_worse(&uses[rank], &uses[worst]) ? rank : worst;
        if (memory_use_add_heap_growth(job->profile, rank, &uses[rank], by_stack))
            sampled_growth += uses[rank].growth;
    }
    if (worst >= 0) {
        struct finding *finding = findings_add(
            self, "memory_growth", *uses[worst].cgroup ? "cgroup" : "node", EVIDENCE_MEMORY, ranks);
        finding->subject = job->run->rank[worst].host;
        finding->figures[0] = growth / (double)ranks.count;
        finding->figures[1] = uses[worst].limit;
        finding->figures[2] = uses[worst].exhausted_in;
        name_keeper(finding, job, by_stack, sampled_growth);
    }
    free(by_stack);
}

/* Once one host is known to have run out, the others' ranks were ended by the launcher. */
static void find_kills(struct findings *self, const struct memory_use *uses)
{
    const struct profile_run *run = self->job->run;
    enum memory_kill surest = MEMORY_NOT_KILLED;
    for (int rank = 0; rank < run->ranks; rank++)
        surest = uses[rank].kill > surest ? uses[rank].kill : surest;
    if (surest == MEMORY_NOT_KILLED)
        return;
    struct rank_list ranks = {0};
    for (int rank = 0; rank < run->ranks; rank++)
        if (uses[rank].kill == surest)
            rank_list_add(&ranks, rank);
    const struct memory_use *use = &uses[ranks.ranks[0]];
    struct finding *finding = findings_add(self, "out_of_memory", *use->cgroup ? "cgroup" : "node",
                                           EVIDENCE_MEMORY, ranks);
    finding->subject = run->rank[ranks.ranks[0]].host;
    finding->figures[0] = use->oom_kills;
    finding->figures[1] = use->limit;
    finding->figures[2] = use->available;
}

void findings_from_memory(struct findings *self)
{
    struct memory_use *uses = memory_use_create(self->job->profile);
    find_kills(self, uses);
    find_growth(self, uses);
    free(uses);
}
