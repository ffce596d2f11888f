/* The run cut into equal slices of time, for charts. */
#ifndef INSTR_REPORT_SLICES_H
#define INSTR_REPORT_SLICES_H

#include "profile/profile.h"

enum { MOST_SLICES = 160 };

struct slicing {
    int count;
    double length;
};

struct slicing slicing_of(const struct profile_run *run);

/* Adds to each slice `density` times the part of the interval that falls into it. */
void slices_add(double *slices, struct slicing slicing, int64_t start, int64_t end, double density);

#endif
