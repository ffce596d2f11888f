/* Names what a rank was running from the last samples in its log. */
#include "diagnose/hangs/parts.h"
#include "present/units.h"
#include "schema/mpi.h"
#include "schema/sampler.h"
#include "store/memory.h"
#include "store/row.h"
#include "symbols/runtimes.h"

#include <stdlib.h>

/* A rank that uses the CPU does not skip this many of the samples that its log keeps. */
enum { LONGEST_GAP_IN_SAMPLES = 20 };

/* The innermost frame that the application's author would recognise: "solve", not "memcpy". */
static const struct profile_frame *own_frame(const struct profile_code *code, int64_t stack)
{
    for (; stack > 0; stack = code->stacks[stack].parent) {
        const struct profile_location *location = &code->locations[code->stacks[stack].location];
        enum profile_function_kind kind = code->functions[location->frames[0].function].kind;
        if ((kind == PROFILE_NAMED || kind == PROFILE_UNNAMED) && location->module &&
            !library_is_common(code->modules[location->module].name))
            return &location->frames[0];
    }
    return NULL;
}

/* Samples in a call that is still open say where it waits, not what the rank does meanwhile. */
static bool counts(struct row sample, const struct table *open_calls)
{
    struct row open = row_where(open_calls, "thread", row_cell(sample, "thread"));
    return !*row_text(sample, "mpi_function") || !*row_text(open, "function");
}

/* Where the rank was last seen blocked, if that was after `since`. */
static const struct profile_frame *blocked_in(profile *source, int rank,
                                              const struct table *open_calls, double since)
{
    struct table *looks = profile_rank_table(source, TABLE_SAMPLER_BLOCKED_SAMPLES, rank);
    int64_t stack = 0, thread = INT64_MAX;
    double latest = 0;
    EACH_ROW (look, looks) {
        double time = cell_value(row_cell(look, "time"));
        if (!counts(look, open_calls) || time <= since || row_cell(look, "thread") > thread ||
            (row_cell(look, "thread") == thread && time < latest))
            continue;
        latest = time;
        thread = row_cell(look, "thread");
        stack = row_cell(look, "stack");
    }
    table_destroy(looks);
    return own_frame(profile_code(source), stack);
}

struct tally {
    size_t votes;
    const struct profile_frame *frame;
};

static const struct profile_frame *commonest_since(const struct profile_code *code,
                                                   const struct table *samples, double since)
{
    struct keyset functions = {.width = 1};
    struct tally *tallies = memory_array(table_rows(samples), sizeof *tallies), best = {0};
    EACH_ROW (sample, samples) {
        const struct profile_frame *frame = own_frame(code, row_cell(sample, "stack"));
        if (!frame || !(cell_value(row_cell(sample, "time")) >= since))
            continue;
        struct tally *tally = &tallies[keyset_add(&functions, (int64_t[]){frame->function})];
        *tally = (struct tally){tally->votes + 1, frame};
        best = tally->votes >= best.votes ? *tally : best;
    }
    keyset_clear(&functions);
    free(tallies);
    return best.frame;
}

struct hang_activity hang_read_activity(profile *source, int rank)
{
    struct table *log = profile_rank_table(source, TABLE_SAMPLER_SAMPLES, rank);
    if (!log)
        return (struct hang_activity){0};
    struct table *open_calls = profile_rank_table(source, TABLE_MPI_OPEN_CALLS, rank);
    struct table *samples = table_create_like(log);
    int64_t event = string_id(profile_time_event(source));
    double last = NAN, period = 0;
    EACH_ROW (sample, log) {
        if (row_cell(sample, "event") != event || !counts(sample, open_calls))
            continue;
        table_append(samples, table_row(log, sample.index));
        last = fmax(last, cell_value(row_cell(sample, "time")));
        /* The rate may have fallen, so the latest samples count most. */
        period +=
            (cell_value(row_cell(sample, "weight")) - period) / fmin((double)samples->row_count, 8);
    }
    double gap = fmax(HANG_PATIENCE_NS, ldexp(LONGEST_GAP_IN_SAMPLES * period, log->kept_level));
    const struct profile_code *code = profile_code(source);
    const struct profile_frame *frame = commonest_since(code, samples, last - gap / 2);
    bool is_idle = !(cell_value(profile_run(source)->rank[rank].wall) - last <= gap);
    const struct profile_frame *blocked =
        is_idle ? blocked_in(source, rank, open_calls, last) : NULL;
    frame = blocked ? blocked : frame;
    table_destroy(samples);
    table_destroy(open_calls);
    table_destroy(log);
    if (!frame)
        return (struct hang_activity){0};
    return (struct hang_activity){code->functions[frame->function].name, frame->file, frame->line,
                                  is_idle, blocked};
}
