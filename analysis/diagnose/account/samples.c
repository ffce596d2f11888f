#include "diagnose/account/samples.h"

#include "schema/sampler.h"
#include "schema/waits.h"
#include "store/memory.h"
#include "store/search.h"

#include <stdlib.h>

enum { MOST_SAMPLES = 1000000, BINS_AN_OCTAVE = 16, BIN_BITS = 10, SITE_BITS = 30 };

/* With so many samples before a site, a rank's own stand for it. */
enum { ENOUGH_OF_A_RANK = 32 };

static uint64_t key_of(int rank, int64_t address, int bin)
{
    return ((uint64_t)(rank + 1) << SITE_BITS | ((uint64_t)(address + 1) & ((1 << SITE_BITS) - 1)))
               << BIN_BITS |
           (uint64_t)bin;
}

static int bin_of(double length)
{
    return (int)(BINS_AN_OCTAVE * log2(fmax(length, 1)));
}

struct segment {
    int64_t thread, site;
    double start, end;
};

static int compare_segments(const void *left, const void *right)
{
    const struct segment *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->start > b->end) - (a->end < b->start);
}

struct reader {
    struct samples *samples;
    int64_t event;
    int least_level, rank;
    struct segment *segments;
    size_t segment_count;
};

static void add_sample(struct samples *self, uint64_t key, int64_t stack, double weight)
{
    const struct profile_code *code = self->job->code;
    if ((uint64_t)stack < code->stack_count && weight > 0)
        *APPEND(self->all, self->count) =
            (struct sample){key, code->stacks[stack].node, (float)weight};
}

static void add_of_segment(struct reader *self, int64_t site, double length, int64_t stack,
                           double weight)
{
    add_sample(self->samples, key_of(NONE, site, bin_of(length)), stack, weight);
    add_sample(self->samples, key_of(self->rank, site, bin_of(length)), stack, weight);
}

static void read_log(struct reader *self, const char *name, int least_level)
{
    const struct job *job = self->samples->job;
    struct table *log = profile_rank_table(job->profile, name, self->rank);
    int thread = table_column(log, "thread"), time = table_column(log, "time"),
        event = table_column(log, "event");
    int stack = table_column(log, "stack"), call = table_column(log, "mpi_function");
    int weight = table_column(log, "weight"), level = table_column(log, "level");
    least_level = log && log->kept_level > least_level ? log->kept_level : least_level;
    for (size_t row = 0; row < table_rows(log); row++) {
        if ((event >= 0 && table_cell(log, row, event) != self->event) ||
            table_cell(log, row, level) < least_level)
            continue;
        double at = amount_of(table_cell(log, row, time)),
               amount = ldexp(amount_of(table_cell(log, row, weight)), least_level);
        struct segment wanted = {table_cell(log, row, thread), 0, at, at};
        const struct segment *segment = self->segment_count
                                            ? bsearch(&wanted, self->segments, self->segment_count,
                                                      sizeof wanted, compare_segments)
                                            : NULL;
        int64_t path =
            teams_stand_in(job->teams, self->rank, table_cell(log, row, stack), (int64_t)at);
        if (segment)
            add_of_segment(self, segment->site, segment->end - segment->start, path, amount);
        if (wanted.thread == job->rank[self->rank].thread &&
            (segment || table_cell(log, row, call) <= 0))
            add_sample(self->samples, key_of(self->rank, NONE, 0), path, amount);
    }
    table_destroy(log);
}

static void read_rank(struct reader *self)
{
    struct table *rows =
        profile_rank_table(self->samples->job->profile, WAITS_SEGMENTS, self->rank);
    self->segments = memory_array(table_rows(rows), sizeof *self->segments);
    self->segment_count = 0;
    EACH_ROW (row, rows)
        if (row_cell(row, "level") >= self->least_level)
            self->segments[self->segment_count++] = (struct segment){
                row_cell(row, "thread"), row_cell(row, "site"), row_amount(row, "start"),
                row_amount(row, "start") + row_amount(row, "duration")};
    qsort(self->segments, self->segment_count, sizeof *self->segments, compare_segments);
    int least_level =
        rows && rows->kept_level > self->least_level ? rows->kept_level : self->least_level;
    read_log(self, TABLE_SAMPLER_SAMPLES, least_level);
    read_log(self, TABLE_SAMPLER_BLOCKED_SAMPLES, least_level);
    free(self->segments);
    table_destroy(rows);
    rows = profile_rank_table(self->samples->job->profile, WAITS_SEGMENT_SAMPLES, self->rank);
    EACH_ROW (row, rows)
        add_of_segment(self, row_cell(row, "site"), row_amount(row, "duration"),
                       row_cell(row, "stack"), row_amount(row, "weight"));
    table_destroy(rows);
}

static int compare_samples(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void read_all(struct samples *self)
{
    profile *run = self->job->profile;
    const struct table *schema = profile_schema(run, TABLE_SAMPLER_SAMPLES);
    struct reader reader = {self, string_id(profile_time_event(run))};
    self->is_read = true;
    int64_t rows = profile_row_count(run, TABLE_SAMPLER_SAMPLES);
    if (rows > MOST_SAMPLES)
        reader.least_level = schema->kept_level + ilogb((double)rows / MOST_SAMPLES) + 1;
    for (; reader.event && reader.rank < self->job->run->ranks; reader.rank++)
        read_rank(&reader);
    if (self->count)
        qsort(self->all, self->count, sizeof *self->all, compare_samples);
    for (size_t first = 0, end = 0; first < self->count; first = end) {
        double weight = 0;
        for (; end < self->count && self->all[end].key == self->all[first].key; end++)
            weight += self->all[end].share;
        for (size_t i = first; i < end; i++)
            self->all[i].share = (float)(self->all[i].share / weight);
    }
}

/* The first sample with that key or a greater one. */
static size_t find(const struct samples *self, uint64_t key)
{
    return PARTITION_POINT(i, self->count, self->all[i].key < key);
}

static int32_t nearest_class(const struct samples *self, uint64_t key, uint64_t reach)
{
    size_t at = find(self, key);
    uint64_t above = at < self->count ? self->all[at].key - key : UINT64_MAX;
    uint64_t below = at ? key - self->all[at - 1].key : UINT64_MAX;
    if (above > reach && below > reach)
        return NONE;
    return (int32_t)(above <= below ? at : find(self, key - below));
}

int32_t samples_of_rank(struct samples *self, int rank)
{
    if (!self->is_read)
        read_all(self);
    return nearest_class(self, key_of(rank, NONE, 0), 0);
}

int32_t samples_class(struct samples *self, int rank, int64_t address, double length)
{
    if (!self->is_read)
        read_all(self);
    int32_t class = NONE;
    int bin = bin_of(length);
    if (find(self, key_of(rank, address + 1, 0)) - find(self, key_of(rank, address, 0)) >=
        ENOUGH_OF_A_RANK)
        class = nearest_class(self, key_of(rank, address, bin), BINS_AN_OCTAVE / 4);
    return class != NONE ? class : nearest_class(self, key_of(NONE, address, bin), BINS_AN_OCTAVE);
}

struct samples *samples_create(const struct job *job)
{
    struct samples *self = memory_array(1, sizeof *self);
    self->job = job;
    return self;
}

void samples_destroy(struct samples *self)
{
    free(self->all);
    free(self);
}
