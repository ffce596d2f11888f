/* Figures for people: three significant digits and a fitting unit. Each function returns its text
 * by value, so `printf("%s", units_seconds(x).text)` needs no buffer. NAN, which stands for "not
 * measured" in every double, gives "n/a". */
#ifndef INSTR_PRESENT_UNITS_H
#define INSTR_PRESENT_UNITS_H

#include "store/table.h"

#include <math.h>

struct figure {
    char text[96];
};

/* A table cell as a double; NAN for one that is not known. */
static inline double cell_value(int64_t cell)
{
    return cell_is_known(cell) ? (double)cell : NAN;
}

static inline double cell_seconds(int64_t nanoseconds)
{
    return cell_value(nanoseconds) / 1e9;
}

/* NAN, and not infinity, when there is nothing to divide by. */
static inline double ratio_of(double part, double whole)
{
    return whole != 0 ? part / whole : NAN;
}

struct figure units_seconds(double seconds);  /* "850 ns", "12.3 ms", "4.20 s", "2.50 h" */
struct figure units_bytes(double bytes);      /* "512 B", "1.50 KiB" */
struct figure units_count(double count);      /* "7", "12,345", "1.23 M" */
struct figure units_exact(int64_t count);     /* "1,234,567" */
struct figure units_number(double value);     /* "0.0123", "1.50", "1.23 M" */
struct figure units_percent(double fraction); /* "12.3%", "<0.1%" */

/* A value in a column's unit: "ns", "s", "bytes" and "uJ" are scaled, and any other is appended. */
struct figure units_value(double value, const char *unit);

/* Sorted ranks as "0-3,8"; a list too long for a line ends with ",... (N in all)". */
struct figure units_ranks(const int *ranks, size_t count);

/* "s" unless `count` is 1. */
const char *plural(double count);

#endif
