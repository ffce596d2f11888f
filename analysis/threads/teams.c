/* Divides each rank's samples among its threads' work, idleness and locks. A worker's idle time is
 * what is left of its leader's time, so it does not matter whether it spins or sleeps. */
#include "schema/core.h"
#include "schema/sampler.h"
#include "store/memory.h"
#include "store/row.h"
#include "threads/private.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Outside OpenMP, a thread counts if it runs or waits for locks for this part of the run. */
static const double WORKING_SHARE = 0.1;
/* One that waits for a lock for more of its life is parked there. */
static const double PARKED_SHARE = 0.99;
/* With more of its time on no call path, a leader does not show what its team did. */
static const double MOST_UNKNOWN = 0.2;
/* Less of all ranks' time in locks is not worth reading every rank's samples for. */
static const double LEAST_LOCK_SHARE = 0.002;
static const double NOTABLE_BLOCKING = 0.05;

enum state { ON_CPU, BLOCKED, STATE_COUNT };

/* A row of either table of samples. */
struct piece {
    size_t thread;
    int64_t stack;
    enum state state;
    double time, kernel, preempted;
    bool in_mpi, in_lock;
};

struct thread {
    double known[STATE_COUNT], unknown[STATE_COUNT];
    double outside; /* of regions and MPI */
    double lock;
    double preempted; /* in the runtime */
    bool is_openmp, is_member;
};

/* One thread in one region. */
struct part {
    double work, idle, lock, mpi, preempted;
};

struct rank {
    teams *teams;
    int number, size;
    struct piece *pieces;
    size_t piece_count;
    struct keyset thread_keys, region_keys;
    struct thread *threads;
    size_t thread_count, leader;
    struct part *parts; /* by region, then thread */
    double time;        /* of all the team, outside MPI */
};

static double amount(int64_t cell)
{
    return cell > 0 && cell_is_known(cell) ? (double)cell : 0;
}

static struct piece piece_of(const teams *self, struct row row, enum state state)
{
    int64_t stack = row_cell(row, "stack");
    return (struct piece){.stack = (uint64_t)stack < self->code->stack_count ? stack : 0,
                          .state = state,
                          .time = amount(row_cell(row, state == BLOCKED ? "time" : "weight")),
                          .kernel = amount(row_cell(row, "kernel_time")),
                          .preempted = amount(row_cell(row, "preempted_time")),
                          .in_mpi = row_cell(row, "mpi_function") > 0,
                          .in_lock = strcmp(row_text(row, "wait"), "lock") == 0};
}

static double lock_time(const teams *self, const struct piece *piece)
{
    enum activity activity = teams_node(self, piece->stack)->activity;
    if (piece->in_mpi || activity == ACTIVITY_IDLE || activity >= ACTIVITY_UNKNOWN)
        return 0;
    if (activity == ACTIVITY_MUTEX && piece->state == ON_CPU)
        return fmin(piece->kernel, piece->time);
    return activity != ACTIVITY_WORK || piece->in_lock ? piece->time : 0;
}

static bool is_time(const teams *self, struct row row, enum state state)
{
    return state == BLOCKED || row_text(row, "event") == profile_time_event(self->run);
}

static const char *const tables[STATE_COUNT] = {TABLE_SAMPLER_PROFILE, TABLE_SAMPLER_BLOCKED};

static void read_pieces(struct rank *self, enum state state)
{
    struct table *rows = profile_rank_table(self->teams->run, tables[state], self->number);
    const char *event = profile_time_event(self->teams->run);
    EACH_ROW (row, rows) {
        if (state == ON_CPU && row_text(row, "event") != event)
            continue;
        struct piece piece = piece_of(self->teams, row, state);
        piece.thread = keyset_add(&self->thread_keys, (int64_t[]){row_cell(row, "thread")});
        struct thread *thread = piece.thread >= self->thread_count
                                    ? APPEND(self->threads, self->thread_count)
                                    : &self->threads[piece.thread];
        const struct team_node *node = teams_node(self->teams, piece.stack);
        if (node->activity == ACTIVITY_UNKNOWN) {
            thread->unknown[state] += piece.time;
        } else if (piece.time > 0) {
            thread->known[state] += piece.time;
            thread->is_openmp |= node->region || node->activity == ACTIVITY_IDLE;
            *APPEND(self->pieces, self->piece_count) = piece;
        }
    }
    table_destroy(rows);
}

/* Time without a call path is taken to be like the thread's other time in that state. */
static void spread_unknown_time(struct rank *self)
{
    for (size_t i = 0; i < self->piece_count; i++) {
        struct piece *piece = &self->pieces[i];
        struct thread *thread = &self->threads[piece->thread];
        const struct team_node *node = teams_node(self->teams, piece->stack);
        double factor = 1 + thread->unknown[piece->state] / thread->known[piece->state];
        piece->time *= factor;
        piece->kernel *= factor;
        thread->lock += lock_time(self->teams, piece);
        thread->preempted += node->activity == ACTIVITY_IDLE ? piece->preempted : 0;
        if (!node->region && !piece->in_mpi && node->activity != ACTIVITY_IDLE)
            thread->outside += piece->time;
    }
}

static double time_in(const struct thread *thread, enum state state)
{
    return thread->known[state] + thread->unknown[state];
}

/* Returns false if the rank has no OpenMP team that the samples describe. */
static bool find_openmp_team(struct rank *self)
{
    for (size_t i = 0; i < self->thread_count; i++) {
        struct thread *thread = &self->threads[i];
        thread->is_member = thread->is_openmp;
        if (thread->is_member &&
            (!self->size++ || thread->outside > self->threads[self->leader].outside))
            self->leader = i;
    }
    if (!self->size)
        return false;
    const struct thread *leader = &self->threads[self->leader];
    double unknown = 0;
    for (enum state state = ON_CPU; state < STATE_COUNT; state++)
        unknown += leader->known[state] > 0 ? 0 : leader->unknown[state];
    return unknown <= MOST_UNKNOWN * (time_in(leader, ON_CPU) + time_in(leader, BLOCKED));
}

static void charge(struct rank *self, enum team_loss_kind kind, struct profile_frame at,
                   double idle, double uneven)
{
    teams_charge(self->teams, (struct team_loss){kind, self->number, .share = idle / self->time},
                 (struct team_cause){at, self->size, idle, uneven});
}

/* ---- OpenMP ---- */

/* Its number in self->region_keys, whose key is that in teams->regions. */
static size_t region_of(struct rank *self, int64_t stack)
{
    teams *all = self->teams;
    struct region_total *total = teams_region(all, teams_own_frame(all, teams_opener(all, stack)));
    return keyset_add(&self->region_keys, &(int64_t){total - all->regions});
}

/* The leader's time outside regions is serial. Others' work outside any known region goes to one
 * without a function, and without time. */
static void sum_parts(struct rank *self, struct team *team)
{
    size_t capacity = 0, count = 0;
    double blocked_at_work = 0;
    for (const struct piece *piece = self->pieces;
         piece && piece < self->pieces + self->piece_count; piece++) {
        const struct team_node *node = teams_node(self->teams, piece->stack);
        bool leads = piece->thread == self->leader;
        if (!self->threads[piece->thread].is_member || node->activity == ACTIVITY_OWN)
            continue;
        double lock = lock_time(self->teams, piece);
        team->time += leads && !piece->in_mpi ? piece->time : 0;
        if (leads && !node->region) {
            team->serial += piece->in_mpi ? 0 : piece->time;
            team->useful += piece->in_mpi ? 0 : (piece->time - lock) / self->size;
            continue;
        }
        size_t first = region_of(self, piece->stack) * self->thread_count;
        if (first >= count) {
            count += self->thread_count;
            self->parts = memory_reserve(self->parts, &capacity, count, sizeof *self->parts);
            memset(self->parts + first, 0, self->thread_count * sizeof *self->parts);
        }
        struct part *part = &self->parts[first + piece->thread];
        bool is_idle = node->activity == ACTIVITY_IDLE;
        *(piece->in_mpi ? &part->mpi : is_idle ? &part->idle : &part->work) += piece->time - lock;
        part->lock += lock;
        part->preempted += piece->in_mpi || is_idle ? 0 : piece->preempted;
        if (!leads && piece->state == BLOCKED && !is_idle && !piece->in_mpi)
            blocked_at_work += piece->time - lock;
    }
    team->leader = *keyset_key(&self->thread_keys, self->leader);
    team->blocks_at_work = blocked_at_work > NOTABLE_BLOCKING * team->time * self->size;
}

/* Its `idle` may be negative, by chance. `stalled` is the part in which workers wanted a CPU, or
 * that they caused by it. */
static struct region_total sum_region(const struct rank *self, size_t region, double *stalled)
{
    const struct part *parts = self->parts + region * self->thread_count;
    const struct part *leader = &parts[self->leader];
    struct region_total sum = {.time = leader->work + leader->idle + leader->lock};
    double longest = 0, preempted = 0;
    for (const struct part *part = parts; part && part < parts + self->thread_count; part++) {
        /* A worker in MPI is not idle, but what it shares with the leader is MPI's time. */
        double work = part->work + fmax(part->mpi - leader->mpi, 0);
        sum.work += work;
        sum.lock += part->lock;
        sum.most_work = fmax(sum.most_work, work * self->size);
        longest = fmax(longest, work + part->preempted - leader->preempted);
        preempted += fmax(part->preempted - leader->preempted, 0);
    }
    sum.available = sum.time * self->size;
    sum.idle = sum.available - sum.work - sum.lock;
    *stalled = fmax(fmin(fmax(longest * self->size - sum.most_work, preempted), sum.idle), 0);
    return sum;
}

/* The part of a region's idle time that neither its threads' work nor their preemption explains. */
static double unexplained(const struct region_total *sum, double stalled)
{
    return fmax(sum->idle - stalled - (sum->most_work - sum->work), 0);
}

static void charge_regions(struct rank *self, struct team *team)
{
    double net = 0, gross = 0, rest = 0, held_up = 0, stalled;
    for (size_t i = 0; i < self->region_keys.count; i++) {
        struct region_total sum = sum_region(self, i, &stalled);
        net += sum.idle;
        gross += fmax(sum.idle, 0);
        rest += unexplained(&sum, stalled);
        team->useful += sum.work / self->size;
    }
    team->useful = fmin(team->useful, team->time);
    /* A worker that loses its CPU in the runtime is late for whichever region comes next. */
    for (size_t i = 0; i < self->thread_count; i++)
        if (i != self->leader)
            held_up = fmax(held_up, self->threads[i].preempted * self->size);
    /* Chance makes some regions look idle, as it makes others look more than busy. */
    double scale = net > 0 ? net / gross : 0;
    for (size_t i = 0; i < self->region_keys.count; i++) {
        struct region_total sum = sum_region(self, i, &stalled);
        struct region_total *total = &self->teams->regions[*keyset_key(&self->region_keys, i)];
        stalled += unexplained(&sum, stalled) * (rest > held_up ? held_up / rest : 1);
        double idle = scale * fmax(sum.idle, 0), imbalance = idle - scale * stalled;
        charge(self, TEAM_IMBALANCE, total->at, imbalance,
               fmin(sum.most_work - sum.work, imbalance));
        charge(self, TEAM_PREEMPTED, (struct profile_frame){.file = ""}, scale * stalled, 0);
        *total = (struct region_total){total->at,
                                       total->time + sum.time,
                                       total->available + sum.available,
                                       total->work + sum.work,
                                       total->most_work + sum.most_work,
                                       total->idle + idle,
                                       total->lock + sum.lock};
    }
}

/* Time in the kernel or blocked is a loss of another kind, whatever the team does meanwhile. */
static void charge_serial(struct rank *self)
{
    const struct profile_code *code = self->teams->code;
    double *times = memory_array(code->function_count, sizeof *times);
    for (const struct piece *piece = self->pieces;
         piece && piece < self->pieces + self->piece_count; piece++) {
        const struct team_node *node = teams_node(self->teams, piece->stack);
        if (piece->thread == self->leader && piece->state == ON_CPU && !piece->in_mpi &&
            !node->region && node->activity == ACTIVITY_WORK)
            times[node->serial] += fmax(piece->time - piece->kernel, 0);
    }
    for (uint32_t i = 0; i < code->function_count; i++)
        charge(self, TEAM_SERIAL,
               (struct profile_frame){i, code->functions[i].line, code->functions[i].file},
               times[i] * (self->size - 1), 0);
    free(times);
}

/* ---- Any threads ---- */

static void charge_locks(struct rank *self, bool is_openmp)
{
    for (const struct piece *piece = self->pieces;
         piece && piece < self->pieces + self->piece_count; piece++) {
        double time = self->threads[piece->thread].is_member ? lock_time(self->teams, piece) : 0;
        bool stops_all = is_openmp && piece->thread == self->leader &&
                         !teams_node(self->teams, piece->stack)->region;
        if (time > 0)
            charge(self, TEAM_LOCK, teams_own_frame(self->teams, piece->stack),
                   stops_all ? time * self->size : time, 0);
    }
}

static void find_plain_team(struct rank *self)
{
    const struct profile_rank *rank = &profile_run(self->teams->run)->rank[self->number];
    struct table *kinds = profile_rank_table(self->teams->run, TABLE_CORE_THREADS, self->number);
    double time = amount(rank->wall) - amount(rank->paused);
    self->size = 0;
    for (size_t i = 0; i < self->thread_count; i++) {
        struct thread *thread = &self->threads[i];
        int64_t index = *keyset_key(&self->thread_keys, i);
        double cpu = time_in(thread, ON_CPU);
        thread->is_member =
            cpu + thread->lock >= WORKING_SHARE * time &&
            (index == 0 || thread->lock < PARKED_SHARE * (cpu + time_in(thread, BLOCKED))) &&
            strcmp(row_text(row_where(kinds, "thread", index), "kind"), "mpi") != 0;
        self->size += thread->is_member;
    }
    /* A lock is waited for outside MPI, so it has no more time than that to share. */
    self->time = self->size * fmax(time - amount(row_cell(row_first(kinds), "mpi_time")), 1);
    table_destroy(kinds);
}

static void measure_rank(teams *all, int number)
{
    struct rank self = {all, number, .thread_keys = {.width = 1}, .region_keys = {.width = 1}};
    struct team *team = &all->ranks[number];
    read_pieces(&self, ON_CPU);
    read_pieces(&self, BLOCKED);
    spread_unknown_time(&self);
    bool is_openmp = find_openmp_team(&self);
    team->threads = self.size ? self.size : team->threads;
    if (is_openmp) {
        sum_parts(&self, team);
        self.time = fmax(team->time, 1) * self.size;
        charge_regions(&self, team);
        charge_serial(&self);
    } else {
        find_plain_team(&self);
        team->threads = self.size > team->threads ? self.size : team->threads;
    }
    charge_locks(&self, is_openmp);
    keyset_clear(&self.thread_keys);
    keyset_clear(&self.region_keys);
    free(self.pieces);
    free(self.threads);
    free(self.parts);
}

static bool waits_for_locks(const teams *self)
{
    const struct profile_run *run = profile_run(self->run);
    double sum = 0;
    for (enum state state = ON_CPU; state < STATE_COUNT; state++) {
        EACH_ROW (row, profile_totals(self->run, tables[state])) {
            struct piece piece = piece_of(self, row, state);
            double time = lock_time(self, &piece);
            sum += time > 0 && is_time(self, row, state) ? time : 0;
        }
    }
    return sum > LEAST_LOCK_SHARE * amount(run->wall) * run->ranks_measured;
}

/* By their clocks. */
static int count_threads(const struct table *clocks, int rank, void *user)
{
    teams *self = user;
    const struct profile_rank *facts = &profile_run(self->run)->rank[rank];
    struct table *kinds =
        table_rows(clocks) > 1 ? profile_rank_table(self->run, TABLE_CORE_THREADS, rank) : NULL;
    int count = 0;
    EACH_ROW (row, clocks)
        count += amount(row_cell(row, "user_time")) + amount(row_cell(row, "kernel_time")) >=
                     WORKING_SHARE * (amount(facts->wall) - amount(facts->paused)) &&
                 strcmp(row_text(row_where(kinds, "thread", row_cell(row, "thread")), "kind"),
                        "mpi") != 0;
    self->ranks[rank].threads = count ? count : 1;
    table_destroy(kinds);
    return 0;
}

teams *teams_measure(profile *run, teams_filter is_own)
{
    teams *self = memory_array(1, sizeof *self);
    *self =
        (struct teams){run,
                       profile_code(run),
                       is_own,
                       .ranks = memory_array((size_t)profile_run(run)->ranks, sizeof(struct team)),
                       .cause_keys = {.width = 4},
                       .region_keys = {.width = 3},
                       .logged_rank = PROFILE_ALL};
    teams_classify_nodes(self);
    profile_each_rank(run, TABLE_SAMPLER_CLOCKS, count_threads, self);
    if (profile_time_event(run) && (self->has_openmp || waits_for_locks(self)))
        for (int rank = 0; rank < profile_run(run)->ranks; rank++)
            measure_rank(self, rank);
    return self;
}

void teams_destroy(teams *self)
{
    keyset_clear(&self->cause_keys);
    keyset_clear(&self->region_keys);
    free(self->nodes);
    free(self->ranks);
    free(self->losses);
    free(self->causes);
    free(self->regions);
    free(self->log);
    free(self);
}
