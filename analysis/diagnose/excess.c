#include "diagnose/excess.h"

#include "diagnose/libraries.h"
#include "present/units.h"
#include "store/memory.h"

#include <string.h>

enum { RANKS_COMPARED = 24, OUTER_LOOPS = 3 };

/* A culprit stands this many standard errors clear of the sampling noise, */
static const double SIGNIFICANCE = 3;
/* holds this part of the largest excess, */
static const double LEAST_SHARE = 0.4;
/* and is nearly as special to the late ranks as any other such function. */
static const double NEARLY = 0.85;

struct function_sums {
    struct excess_sums total, self;
    double depth, inlined; /* weighted by total.late */
    double from_main_caller;
    uint32_t main_caller;
};

struct tally {
    const struct profile_code *code;
    struct groups functions; /* struct function_sums */
    struct groups calls;     /* a double for each function and caller */
    struct excess_sums all;
    double period, largest;
};

void excess_add(struct groups *excess, int64_t stack, int64_t weight, double factor)
{
    if (weight <= 0)
        return;
    struct excess_sums *sums = groups_get(excess, &stack);
    double scaled = factor * (double)weight;
    sums->late += fmax(scaled, 0);
    sums->difference += scaled;
    sums->variance += factor * scaled;
}

static double weight_of(const struct groups *side)
{
    double weight = 0;
    for (size_t i = 0; i < groups_count(side); i++)
        weight += ((const struct excess_sums *)groups_at(side, i))->late;
    return weight;
}

void excess_add_shares(struct groups *excess, const struct groups *late,
                       const struct groups *others)
{
    const struct groups *sides[] = {late, others};
    double late_weight = weight_of(late), other_weight = weight_of(others);
    for (int side = 0; side < 2 && late_weight > 0 && other_weight > 0; side++)
        for (size_t i = 0; i < groups_count(sides[side]); i++) {
            double weight = ((const struct excess_sums *)groups_at(sides[side], i))->late;
            struct excess_sums *sums = groups_get(excess, groups_key(sides[side], i));
            sums->late += side ? 0 : weight / late_weight;
            sums->difference += side ? -weight / other_weight : weight / late_weight;
            /* Pooled: that a small set lacks a stack is no proof that it never occurs there. */
            sums->variance += weight / (late_weight * other_weight);
        }
}

static void add_sums(struct excess_sums *to, const struct excess_sums *sums)
{
    to->late += sums->late;
    to->difference += sums->difference;
    to->variance += sums->variance;
}

static void add_stack(struct tally *tally, uint32_t leaf, const struct excess_sums *sums)
{
    const struct profile_node *nodes = tally->code->nodes;
    add_sums(&tally->all, sums);
    for (uint32_t at = leaf; at; at = nodes[at].parent) {
        int64_t call[] = {nodes[at].function, nodes[nodes[at].parent].function};
        struct function_sums *function = groups_get(&tally->functions, call);
        if (at == leaf)
            add_sums(&function->self, sums);
        if (nodes[at].recursive)
            continue;
        add_sums(&function->total, sums);
        function->depth += sums->late * nodes[at].depth;
        function->inlined += sums->late * nodes[at].inlined;
        double *from_caller = groups_get(&tally->calls, call);
        if ((*from_caller += sums->late) > function->from_main_caller) {
            function->from_main_caller = *from_caller;
            function->main_caller = (uint32_t)call[1];
        }
    }
}

static const struct profile_function *function_at(const struct tally *tally, size_t number)
{
    return &tally->code->functions[*groups_key(&tally->functions, number)];
}

static double specificity(const struct excess_sums *sums)
{
    return ratio_of(sums->difference, sums->late);
}

static bool stands_out(const struct tally *tally, size_t number, bool users_only)
{
    const struct function_sums *sums = groups_at(&tally->functions, number);
    const struct profile_function *function = function_at(tally, number);
    return sums->total.difference >= LEAST_SHARE * tally->largest &&
           sums->total.difference > SIGNIFICANCE * sqrt(sums->total.variance * tally->period) &&
           function->kind != PROFILE_MARKER && (!users_only || is_users(tally->code, function));
}

/* Among functions that explain the excess equally well, the innermost says most; but a helper that
 * is inlined or has several callers says less than the function that it helps. */
static double telling(const struct tally *tally, size_t number)
{
    const struct function_sums *sums = groups_at(&tally->functions, number);
    double late = sums->total.late, depth = sums->depth / late;
    if (strcmp(function_at(tally, number)->name, "main") == 0)
        return -INFINITY;
    return sums->inlined > late / 2 || sums->from_main_caller < 0.9 * late ? -depth : depth;
}

static ptrdiff_t choose(const struct tally *tally, bool users_only)
{
    size_t count = groups_count(&tally->functions);
    double most_special = 0;
    for (size_t i = 0; i < count; i++)
        if (stands_out(tally, i, users_only))
            most_special = fmax(most_special, specificity(groups_at(&tally->functions, i)));

    ptrdiff_t best = -1;
    for (size_t i = 0; i < count; i++)
        if (stands_out(tally, i, users_only) &&
            specificity(groups_at(&tally->functions, i)) >= NEARLY * most_special &&
            (best < 0 || telling(tally, i) > telling(tally, (size_t)best)))
            best = (ptrdiff_t)i;
    return best;
}

/* Like `main`, a function that holds nearly all the time says nothing. */
static bool holds_everything(const struct tally *tally, const struct function_sums *sums)
{
    return sums->total.late >= 0.85 * tally->all.late;
}

/* A time loop can stand out where none of its callees does, as the excess is spread over them or
 * their samples are few. The largest then stands for them all. */
static size_t leave_outer_loop(const struct tally *tally, size_t chosen)
{
    const struct function_sums *outer = groups_at(&tally->functions, chosen);
    size_t best = chosen;
    double largest = 0, in_callees = 0;
    for (size_t i = 0; i < groups_count(&tally->functions); i++) {
        const struct function_sums *sums = groups_at(&tally->functions, i);
        if (sums->main_caller != *groups_key(&tally->functions, chosen) ||
            !is_users(tally->code, function_at(tally, i)))
            continue;
        in_callees += sums->total.difference;
        if (sums->total.difference > largest) {
            largest = sums->total.difference;
            best = i;
        }
    }
    bool descends = best != chosen && holds_everything(tally, outer) &&
                    in_callees > outer->total.difference / 2 &&
                    (largest < 0.65 * in_callees || telling(tally, best) > 0);
    return descends ? best : chosen;
}

static bool is_even(const struct tally *tally)
{
    double alike = 0, largest = 0;
    for (size_t i = 0; i < groups_count(&tally->functions); i++) {
        const struct function_sums *sums = groups_at(&tally->functions, i);
        largest = fmax(largest, sums->self.late);
        if (specificity(&sums->self) >= specificity(&tally->all) / 2)
            alike += sums->self.late;
    }
    return alike > 0.75 * tally->all.late && largest < 0.6 * tally->all.late;
}

static void describe(const struct tally *tally, size_t chosen, struct culprit *culprit)
{
    const struct function_sums *sums = groups_at(&tally->functions, chosen);
    culprit->function = function_at(tally, chosen);
    culprit->difference = sums->total.difference;
    culprit->specificity = specificity(&sums->total);
    /* Without names, one function falls apart into its addresses. */
    culprit->broad = culprit->function->kind == PROFILE_NAMED &&
                     culprit->difference < 0.65 * (culprit->sampled - culprit->noise);
    for (size_t i = 0; i < groups_count(&tally->functions); i++) {
        const struct function_sums *other = groups_at(&tally->functions, i);
        if (i != chosen && other->self.difference > 0.6 * tally->largest &&
            function_at(tally, i)->kind == PROFILE_NAMED)
            culprit->inner = function_at(tally, i);
    }
    const struct profile_function *caller = &tally->code->functions[sums->main_caller];
    const struct function_sums *outer =
        groups_find(&tally->functions, &(int64_t){sums->main_caller});
    if (!culprit->inner && outer && !holds_everything(tally, outer) &&
        is_users(tally->code, caller) &&
        specificity(&outer->total) >= NEARLY * culprit->specificity)
        culprit->caller = caller;
}

/* The CPU time that one sample stands for, on average. */
static double sampling_period(const struct study *study)
{
    const struct summary *events = profile_summary(study->profile, "sampler/events");
    const char *event = profile_time_event(study->profile);
    const struct table *rows = events ? events->totals : NULL;
    ptrdiff_t row =
        event && rows ? table_find(rows, table_column(rows, "event"), string_id(event)) : -1;
    int64_t period = row < 0 ? 0 : table_cell(rows, (size_t)row, table_column(rows, "period"));
    return period > 0 ? (double)period : 4e6;
}

struct culprit excess_conclude(const struct study *study, struct groups *excess)
{
    struct tally tally = {.code = study->code,
                          .functions = GROUPS_OF(struct function_sums, 1),
                          .calls = GROUPS_OF(double, 2),
                          .period = sampling_period(study)};
    for (size_t i = 0; i < groups_count(excess); i++) {
        uint64_t stack = (uint64_t)*groups_key(excess, i);
        if (stack < study->code->stack_count)
            add_stack(&tally, study->code->stacks[stack].node, groups_at(excess, i));
    }
    for (size_t i = 0; i < groups_count(&tally.functions); i++) {
        const struct function_sums *sums = groups_at(&tally.functions, i);
        tally.largest = fmax(tally.largest, sums->total.difference);
    }

    struct culprit culprit = {.sampled = tally.all.difference,
                              .noise = sqrt(tally.all.variance * tally.period),
                              .even = is_even(&tally)};
    ptrdiff_t chosen = choose(&tally, true);
    if (chosen < 0)
        chosen = choose(&tally, false);
    for (int level = 0; chosen >= 0 && level < OUTER_LOOPS; level++)
        chosen = (ptrdiff_t)leave_outer_loop(&tally, (size_t)chosen);
    if (chosen >= 0)
        describe(&tally, (size_t)chosen, &culprit);
    groups_clear(&tally.functions);
    groups_clear(&tally.calls);
    groups_clear(excess);
    return culprit;
}

static void add_profile(const struct study *study, struct groups *excess, int rank, double factor)
{
    struct table *rows = profile_rank_table(study->profile, "sampler/profile", rank);
    int64_t time_event = string_id(profile_time_event(study->profile));
    int thread = table_column(rows, "thread"), event = table_column(rows, "event");
    int call = table_column(rows, "mpi_function"), stack = table_column(rows, "stack");
    int weight = table_column(rows, "weight"), samples = table_column(rows, "samples");
    /* Rows without samples hold time that is not known to be outside MPI. */
    for (size_t row = 0; row < table_rows(rows); row++)
        if (table_cell(rows, row, event) == time_event && table_cell(rows, row, call) == 0 &&
            table_cell(rows, row, samples) > 0 &&
            table_cell(rows, row, thread) == study->rank[rank].thread)
            excess_add(excess, table_cell(rows, row, stack), table_cell(rows, row, weight), factor);
    table_destroy(rows);
}

static void add_mean(const struct study *study, struct groups *excess,
                     const struct rank_list *ranks, double sign)
{
    size_t taken = ranks->count < RANKS_COMPARED ? ranks->count : RANKS_COMPARED;
    for (size_t i = 0; i < taken; i++)
        add_profile(study, excess, ranks->ranks[i * ranks->count / taken], sign / (double)taken);
}

struct culprit excess_over_run(const struct study *study, const struct rank_list *late)
{
    struct rank_list others = {0};
    for (int rank = 0; rank < study->run->ranks; rank++)
        if (study->rank[rank].measured && !rank_list_has(late, rank))
            rank_list_add(&others, rank);
    struct groups excess = EXCESS_NONE;
    if (others.count && profile_time_event(study->profile)) {
        add_mean(study, &excess, late, 1);
        add_mean(study, &excess, &others, -1);
    }
    rank_list_clear(&others);
    struct culprit culprit = excess_conclude(study, &excess);
    culprit.over_run = true;
    return culprit;
}

const char *culprit_text(const struct culprit *culprit)
{
    const char *name = function_text(culprit->function);
    if (culprit->broad)
        return memory_format("%s and other functions", name);
    if (culprit->inner)
        return memory_format("%s, mostly in %s", name, function_text(culprit->inner));
    if (culprit->caller)
        return memory_format("%s, called from %s", name, function_text(culprit->caller));
    return name;
}

void culprit_mark(const struct culprit *culprit, struct finding *finding)
{
    if (!culprit->function)
        return;
    finding->function = culprit->function->name;
    finding->file = culprit->function->file;
    finding->line = culprit->function->line;
}
