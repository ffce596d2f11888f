/* Tells a level that keeps rising from a ramp that levels off, and from one that comes and goes. */
#ifndef INSTR_PROFILE_TREND_H
#define INSTR_PROFILE_TREND_H

#include <stdbool.h>
#include <stddef.h>

enum { TREND_FEWEST_READINGS = 4 };

struct trend_point {
    double time, value;
};

/* In order of time. The functions borrow them, and return parts of them. */
struct readings {
    struct trend_point *at;
    size_t count;
};

void readings_sort(struct readings series);

/* Without the first reading, the start-up, and any fall at the end. */
struct readings readings_steady_part(struct readings all);

/* The median of the slopes between pairs (Theil and Sen), which passing peaks do not move. NAN if
 * there are too few. */
double trend_slope(struct readings series);

/* Whether it rises at about that slope in each third. `peaks` are the highest values since the
 * start, also between readings; without them, pass none. */
bool trend_keeps_rising(struct readings series, struct readings peaks, double slope);

#endif
