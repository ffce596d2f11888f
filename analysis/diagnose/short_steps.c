#include "diagnose/short_steps.h"

#include "diagnose/rows.h"

enum { WAITED, LATE, SIDES };
enum { LIMITS = 8 };

/* A step is late if the call that ends it takes less than the limit. */
struct sorting {
    double limit;
    struct groups sides[SIDES];
};

static void sort_samples(const struct table *rows, const int64_t *site, struct sorting *sorting)
{
    int function = table_column(rows, "function"), address = table_column(rows, "site");
    int duration = table_column(rows, "duration"), stack = table_column(rows, "stack");
    int weight = table_column(rows, "weight");
    for (size_t row = 0; row < table_rows(rows); row++) {
        if (table_cell(rows, row, function) != site[0] || table_cell(rows, row, address) != site[1])
            continue;
        int side = (double)table_cell(rows, row, duration) < sorting->limit ? LATE : WAITED;
        excess_add(&sorting->sides[side], table_cell(rows, row, stack),
                   table_cell(rows, row, weight), 1);
    }
}

static struct culprit conclude(const struct study *study, struct sorting *sorting)
{
    struct groups excess = EXCESS_NONE;
    excess_add_shares(&excess, &sorting->sides[LATE], &sorting->sides[WAITED]);
    return excess_conclude(study, &excess);
}

/* Half a wait would part the two sides best, but every step seen here took a sample, whose unknown
 * cost comes off its wait and may leave little of it. So lower limits are tried as well. */
struct culprit compare_short_steps(const struct study *study, const struct rank_list *ranks,
                                   const int64_t *site, double transfer, double wait)
{
    struct sorting sortings[LIMITS];
    for (int i = 0; i < LIMITS; i++)
        sortings[i] = (struct sorting){transfer + fmax(ldexp(wait, -1 - i), LEAST_WAIT_NS),
                                       {EXCESS_NONE, EXCESS_NONE}};
    for (size_t rank = 0; rank < ranks->count; rank++) {
        struct table *rows =
            profile_rank_table(study->profile, "waits/short_steps", ranks->ranks[rank]);
        for (int i = 0; i < LIMITS; i++)
            sort_samples(rows, site, &sortings[i]);
        table_destroy(rows);
    }

    struct culprit found = {0};
    for (int i = 0; i < LIMITS && !found.function; i++) {
        struct culprit culprit = conclude(study, &sortings[i]);
        if (culprit_is_special(&culprit))
            found = culprit;
    }
    for (int i = 0; i < LIMITS; i++) {
        groups_clear(&sortings[i].sides[LATE]);
        groups_clear(&sortings[i].sides[WAITED]);
    }
    return found;
}
