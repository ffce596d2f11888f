/* Seeded random programs on hosts with skewed clocks, each with one planted cause.
 * Usage: unit_random_programs [PROGRAMS MOST_RANKS [FIRST_SEED]] */
#include "simulator.h"

#include "present/units.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum pattern { ALL_MEET, ROOTED, RING, STENCIL, PIPELINE, WAVEFRONT, GROUPS, PATTERN_COUNT };
static const char *const pattern_names[] = {"all meet", "rooted",    "ring",  "stencil",
                                            "pipeline", "wavefront", "groups"};

static int programs = 42, most_ranks = 24, first_seed;

static struct program {
    uint64_t seed;
    enum pattern pattern;
    int ranks, width, steps, culprit;
    int meets_every; /* so many steps, in a barrier; or 0 */
    int64_t work, extra;
    double jitter;
    bool extra_comes_first, is_mended;
} program;

static double uniform(uint64_t number)
{
    uint64_t hash = (program.seed * 0x100000001b3u + number + 1) * 0x9e3779b97f4a7c15u;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9u;
    return (double)((hash ^ hash >> 27) * 0x94d049bb133111ebu >> 11) / 0x1p53;
}

static void work(int rank, int step)
{
    int64_t extra = program.is_mended         ? program.extra / program.ranks
                    : rank == program.culprit ? program.extra
                                              : 0;
    double noise = 1 + program.jitter *
                           uniform(100 + (uint64_t)step * (uint64_t)program.ranks + (uint64_t)rank);
    compute(REFINE, program.extra_comes_first ? extra : 0);
    compute(ASSEMBLE, program.work / 3);
    compute(SOLVE, (int64_t)((double)program.work * 2 / 3 * noise));
    compute(REFINE, program.extra_comes_first ? 0 : extra);
}

/* In a grid of that width: those before the rank, and then those after it. */
static int neighbors_of(int rank, int width, int *before, int peers[4])
{
    int count = 0;
    if (rank % width)
        peers[count++] = rank - 1;
    if (rank >= width)
        peers[count++] = rank - width;
    *before = count;
    if ((rank + 1) % width && rank + 1 < program.ranks)
        peers[count++] = rank + 1;
    if (rank + width < program.ranks)
        peers[count++] = rank + width;
    return count;
}

static void script(int rank)
{
    enum pattern pattern = program.pattern;
    bool flows = pattern == PIPELINE || pattern == WAVEFRONT;
    int peers[4], before, ranks = program.ranks;
    int count = neighbors_of(
        rank, pattern == STENCIL || pattern == WAVEFRONT ? program.width : ranks, &before, peers);
    int first = rank / program.width * program.width;
    for (int step = 1; step <= program.steps; step++) {
        receive_from(peers, flows ? before : 0);
        work(rank, step);
        for (int i = flows ? before : 0; pattern >= RING && pattern != GROUPS && i < count; i++)
            send_to(peers[i], 64);
        receive_from(peers, pattern == RING || pattern == STENCIL ? count : 0);
        if (pattern == ROOTED) {
            collective(REDUCE, 0, ranks, 8);
            collective(BCAST, 0, ranks, 8);
        }
        if (pattern == GROUPS)
            collective(BARRIER, first,
                       first + program.width > ranks ? ranks - first : program.width, 0);
        if (pattern == ALL_MEET || (program.meets_every && step % program.meets_every == 0))
            collective(BARRIER, 0, ranks, 0);
    }
}

static struct scenario draw_program(int seed)
{
    program = (struct program){(uint64_t)seed, (enum pattern)(seed % PATTERN_COUNT)};
    bool flows = program.pattern == PIPELINE || program.pattern == WAVEFRONT;
    program.ranks =
        seed == first_seed ? most_ranks : (int)(4 * pow(most_ranks / 4.0, pow(uniform(0), 1.5)));
    program.width = (int)sqrt(program.ranks);
    program.culprit = (int)(uniform(1) * program.ranks * (flows ? 0.3 : 1));
    program.work = (int64_t)(300 * US * pow(30, uniform(2)));
    program.extra = (int64_t)((double)program.work * (0.5 + uniform(3)));
    program.jitter = 0.1 * uniform(4);
    program.extra_comes_first = uniform(5) < 0.5;
    /* Filling a pipeline, or reaching its far end, must not take most of the run. */
    int depth =
        program.pattern == RING || program.pattern == PIPELINE ? program.ranks : 2 * program.width;
    program.steps =
        (int)fmax(fmax(50, 600.0 * MS / (double)program.work * fmin(1, 256.0 / program.ranks)),
                  flows ? 8 * depth : 0);
    program.steps = (int)fmin(program.steps, 4e6 / program.ranks);
    program.meets_every =
        program.pattern == GROUPS || (!flows && uniform(6) < 0.3) ? 1 + (int)(uniform(7) * 8) : 0;
    return (struct scenario){program.ranks, 1 + (int)(uniform(8) * program.width), script,
                             .clock_skew = (int64_t)(2 * MS * uniform(9))};
}

static bool root_comes_first(const struct diagnosis *diagnosis)
{
    const struct finding *first = diagnosis->findings;
    return diagnosis->finding_count && first->ranks.count == 1 &&
           first->ranks.ranks[0] == program.culprit && first->function &&
           strcmp(first->function, "simulated_refine") == 0;
}

static void rows_add_up_and_the_planted_root_comes_first(void **state)
{
    (void)state;
    int found = 0, priced = 0;
    for (int seed = first_seed; seed < first_seed + programs; seed++) {
        struct scenario scenario = draw_program(seed);
        struct outcome outcome = simulate(scenario);
        const struct diagnosis *diagnosis = outcome.diagnosis;
        double lost = 0;
        for (size_t i = 0; i < diagnosis->loss_count; i++)
            lost += (double)diagnosis->losses[i].cost_ns;
        program.is_mended = true;
        double saving = outcome.wall - simulate_wall(scenario);
        bool is_found = root_comes_first(diagnosis);
        bool is_priced =
            is_found && fabs((double)diagnosis->findings->saving_ns - saving) <= 0.2 * saving;
        found += is_found;
        priced += is_priced;
        if (!is_priced)
            print_message(
                "seed %d, %s of %d ranks, rank %d: %s of ranks %s in %s, %.0f%% of the loss, "
                "saving %.2f of the truth\n",
                seed, pattern_names[program.pattern], program.ranks, program.culprit,
                diagnosis->finding_count ? diagnosis->findings->kind : "nothing",
                diagnosis->finding_count ? rank_list_ranges(&diagnosis->findings->ranks) : "",
                diagnosis->finding_count && diagnosis->findings->function
                    ? diagnosis->findings->function
                    : "no function",
                diagnosis->finding_count ? 100 * (double)diagnosis->findings->cost_ns / lost : 0,
                diagnosis->finding_count ? cell_value(diagnosis->findings->saving_ns) / saving : 0);
        assert_true(fabs(lost - outcome.lost) <= 1e-3 * outcome.wall * program.ranks);
        outcome_clear(&outcome);
    }
    print_message("Of %d programs, the root came first in %d, with its saving within 20%% in %d.\n",
                  programs, found, priced);
    assert_true(found >= 0.95 * programs);
    assert_true(priced >= 0.85 * programs);
}

int main(int argc, char **argv)
{
    int *settings[] = {&programs, &most_ranks, &first_seed};
    for (int i = 1; i < argc && i <= 3; i++)
        *settings[i - 1] = (int)strtol(argv[i], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_add_up_and_the_planted_root_comes_first)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
