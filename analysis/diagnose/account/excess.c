#include "diagnose/account/samples.h"
#include "diagnose/libraries.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

/* A function is named if it has this much of the excess that is left, clear of the sampling noise.
 */
static const double LEAST_SHARE = 0.25, STANDARD_ERRORS = 3;
enum { LEAST_SAMPLES = 3, SAMPLES_TO_RULE_OUT = 30 };

/* A function is more to the point than another if the part of its time that is excess is this much
 * greater. Among equals, a callee is named if it has this much of its caller's excess. */
static const double MORE_SPECIFIC = 1.2, MOST_OF_IT = 2.0 / 3, DISTINCT = 2.0 / 3;

/* Samples that keep step with a short run can put this much of a function into code that
 * all ranks run. */
static const double IN_STEP_ERROR = 0.3;

/* Over the samples in some code, of the time that each stands for. */
struct moments {
    double excess, late, both, squares;
    double samples; /* of the late side */
};

struct search {
    const struct profile_code *code;
    struct moments *nodes, *functions, all;
    double *own_excess; /* by function: with what it calls of libraries only */
};

static void add_moments(struct moments *sum, struct moments more)
{
    *sum = (struct moments){sum->excess + more.excess, sum->late + more.late, sum->both + more.both,
                            sum->squares + more.squares, sum->samples + more.samples};
}

static void add_terms(struct search *self, const struct samples *samples, const struct term *terms,
                      size_t count)
{
    /* A class that both sides have cancels, with its noise; but it still counts as the late side's.
     */
    struct groups classes = GROUPS_OF(double[2], 1);
    for (size_t i = 0; i < count; i++)
        if (terms[i].class != NONE) {
            double *times = groups_get(&classes, &(int64_t){terms[i].class});
            times[0] += terms[i].time;
            times[1] += fmax(terms[i].time, 0);
        }
    for (size_t i = 0; i < groups_count(&classes); i++) {
        const double *times = groups_at(&classes, i);
        EACH_SAMPLE(sample, samples, *groups_key(&classes, i))
        {
            double time = times[0] * sample->share;
            struct moments own = {time, times[1] * sample->share, fabs(time), time * time,
                                  time > 0};
            add_moments(&self->nodes[sample->node], own);
            add_moments(&self->all, own);
        }
    }
    groups_clear(&classes);
}

/* The position among the blamed functions of the first that a path passes through, or NONE. */
static int blamed_on_path(const struct profile_code *code, const struct blamed_functions *blamed,
                          uint32_t node)
{
    int found = NONE;
    for (; node; node = code->nodes[node].parent)
        for (int i = 0; i < blamed->count && i != found; i++)
            found = code->nodes[node].function == blamed->functions[i] ? i : found;
    return found;
}

/* Sums up by function the samples that are in no blamed function yet, and returns their whole. */
static struct moments sum_functions(struct search *self, const struct blamed_functions *blamed)
{
    const struct profile_code *code = self->code;
    struct moments left = {0};
    memset(self->functions, 0, code->function_count * sizeof *self->functions);
    memset(self->own_excess, 0, code->function_count * sizeof *self->own_excess);
    for (uint32_t leaf = 1; leaf < code->node_count; leaf++) {
        struct moments own = self->nodes[leaf];
        if ((!own.both && !own.late) || blamed_on_path(code, blamed, leaf) != NONE)
            continue;
        add_moments(&left, own);
        bool has_owner = false;
        for (uint32_t at = leaf; at; at = code->nodes[at].parent) {
            const struct profile_node *node = &code->nodes[at];
            bool is_owner = !has_owner && is_users(code, &code->functions[node->function]);
            if (is_owner)
                self->own_excess[node->function] += own.excess;
            has_owner |= is_owner;
            if (!node->recursive)
                add_moments(&self->functions[node->function], own);
        }
        if (!has_owner)
            self->own_excess[code->nodes[leaf].function] += own.excess;
    }
    return left;
}

static double standard_error(const struct search *self, struct moments in)
{
    double share = clamp_share(ratio_of(in.both, self->all.both));
    return sqrt((1 - share) * (1 - share) * in.squares +
                share * share * fmax(self->all.squares - in.squares, 0));
}

static bool is_candidate(const struct search *self, uint32_t function, struct moments left,
                         bool only_users)
{
    const struct profile_function *facts = &self->code->functions[function];
    struct moments in = self->functions[function];
    if (!(in.excess >= LEAST_SHARE * left.excess && in.samples >= LEAST_SAMPLES &&
          in.excess >= STANDARD_ERRORS * standard_error(self, in)) ||
        (only_users ? !is_users(self->code, facts) : facts->kind == PROFILE_MARKER))
        return false;
    /* A mere caller of everything, such as main, says nothing. */
    return self->own_excess[function] >= in.excess / 2 ||
           (only_users && in.excess * left.late >= MORE_SPECIFIC * left.excess * in.late);
}

static bool is_better(const struct search *self, uint32_t function, uint32_t other)
{
    double own = self->own_excess[function], others = self->own_excess[other];
    return own != others ? own > others
                         : self->functions[function].late < self->functions[other].late;
}

/* The function in which the late side differs most, and of those the innermost: not the helper that
 * all code shares, and not its callers' caller. 0 if there is none. */
static uint32_t choose(const struct search *self, struct moments left, bool only_users)
{
    const struct moments *functions = self->functions;
    double specific = 0, most = 0;
    uint32_t best = 0;
    for (int pass = 0; pass < 3; pass++)
        for (uint32_t i = 1; i < self->code->function_count; i++) {
            if (!is_candidate(self, i, left, only_users))
                continue;
            double own = functions[i].excess / functions[i].late;
            if (pass == 0)
                specific = fmax(specific, own);
            else if (own * MORE_SPECIFIC < specific)
                continue;
            else if (pass == 1)
                most = fmax(most, functions[i].excess);
            else if (functions[i].excess >= MOST_OF_IT * most &&
                     (!best || is_better(self, i, best)))
                best = i;
        }
    return best;
}

struct blamed_functions excess_find(struct samples *samples, const struct term *terms, size_t count)
{
    const struct profile_code *code = samples->job->code;
    struct search self = {code, memory_array(code->node_count, sizeof(struct moments)),
                          memory_array(code->function_count, sizeof(struct moments)),
                          .own_excess = memory_array(code->function_count, sizeof(double))};
    struct blamed_functions blamed = {0};
    double total = 0, explained = 0, variance = 0;
    for (size_t i = 0; i < count; i++)
        total += terms[i].time;
    add_terms(&self, samples, terms, count);
    while (blamed.count < MOST_BLAMED && total - explained > total / 10) {
        struct moments left = sum_functions(&self, &blamed);
        left.excess = total - explained;
        uint32_t function = choose(&self, left, true);
        if (!function && !blamed.count)
            function = choose(&self, left, false);
        if (!function)
            break;
        struct moments in = self.functions[function];
        if (!blamed.count)
            blamed.is_distinct = in.excess >= DISTINCT * in.late;
        blamed.functions[blamed.count] = function;
        blamed.shares[blamed.count++] = in.excess;
        explained += in.excess;
        variance += pow(standard_error(&self, in), 2);
    }
    /* A remainder that is within the noise is no cause of its own, unless it is in code that the
     * others hardly run. */
    struct moments rest = sum_functions(&self, &blamed);
    bool is_common_code = total - explained < rest.late / 2;
    bool is_own_code = rest.excess > fmax(total / 10, DISTINCT * rest.late);
    blamed.is_whole = !is_own_code &&
                      total - explained <=
                          fmax(total * (blamed.is_distinct && is_common_code ? IN_STEP_ERROR : 0.1),
                               2 * sqrt(variance));
    for (int i = 0; i < blamed.count; i++)
        blamed.shares[i] /= blamed.is_whole ? explained : total;
    blamed.is_spread = self.all.samples >= SAMPLES_TO_RULE_OUT &&
                       STANDARD_ERRORS * sqrt(self.all.squares) / 2 < total / 2;
    free(self.nodes);
    free(self.functions);
    free(self.own_excess);
    return blamed;
}

void excess_split(struct samples *samples, const struct blamed_functions *blamed,
                  const struct term *term, struct groups *known, double times[MOST_BLAMED])
{
    if (term->class == NONE)
        return;
    size_t before = groups_count(known);
    double *shares = groups_get(known, &(int64_t){term->class});
    if (groups_count(known) > before)
        EACH_SAMPLE(sample, samples, term->class)
        {
            int which = blamed_on_path(samples->job->code, blamed, sample->node);
            if (which != NONE)
                shares[which] += sample->share;
        }
    for (int which = 0; which < blamed->count; which++)
        times[which] += term->time * shares[which];
}

struct term *excess_of_runs(struct samples *self, const struct rank_list *late, size_t *count)
{
    const struct job *job = self->job;
    struct term *terms = NULL;
    *count = 0;
    for (int rank = 0; rank < job->run->ranks; rank++) {
        const struct rank_times *times = &job->rank[rank];
        double weight = rank_list_has(late, rank)
                            ? 1 / (double)late->count
                            : -1 / ((double)job->measured_ranks - (double)late->count);
        if (times->measured)
            *APPEND(terms, *count) =
                (struct term){rank, samples_of_rank(self, rank),
                              weight * (times->useful - times->preempted_working)};
    }
    return terms;
}
