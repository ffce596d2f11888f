/* Finds where a series of measurements moves to a new level, by more than its own scatter. */
#ifndef INSTR_COMPARE_CHANGE_POINTS_H
#define INSTR_COMPARE_CHANGE_POINTS_H

#include <stdbool.h>
#include <stddef.h>

/* Fewer values show no scatter. A level shorter than the second is only taken at an end. */
enum { CHANGE_POINTS_FEWEST_VALUES = 4, CHANGE_POINTS_SHORTEST_LEVEL = 3 };

struct change_test {
    double false_alarms;   /* the chance that a series of pure noise shows a change */
    double least_step;     /* a smaller one is of no interest */
    double least_share;    /* nor one that is a smaller share of the level before it */
    double period;         /* for a time made of samples, what one stands for; else 0 */
    const bool *suspected; /* NULL, or for each value whether something else changed there */
};

struct level {
    size_t first, count; /* the index of its first value, and how many it has */
    double value;        /* their median */
    double scatter;      /* their standard deviation, without rare outliers; NAN for one value */
};

/* Values that are NAN are passed over. The caller frees the array. */
struct level *change_points_find(const double *values, size_t count, const struct change_test *test,
                                 size_t *level_count);

#endif
