#include "report/slices.h"

#include <math.h>

enum { FEWEST_SLICES = 8 };

/* Slices much shorter than this would hold too few samples to show anything but noise. */
#define SHORTEST_SLICE_NS 25e6

struct slicing slicing_of(const struct profile_run *run)
{
    double wall = fmax(1, (double)run->wall);
    int count = (int)fmax(FEWEST_SLICES, fmin(MOST_SLICES, wall / SHORTEST_SLICE_NS));
    return (struct slicing){count, wall / count};
}

void slices_add(double *slices, struct slicing slicing, int64_t start, int64_t end, double density)
{
    double first = fmin(fmax(0, (double)start / slicing.length), slicing.count);
    for (int i = (int)first; i < slicing.count && i * slicing.length < (double)end; i++) {
        double overlap =
            fmin((double)end, (i + 1) * slicing.length) - fmax((double)start, i * slicing.length);
        slices[i] += density * fmax(0, overlap);
    }
}
