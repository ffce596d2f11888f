#include "present/units.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_RANK_LIST = 40 };

static const struct figure not_measured = {"n/a"};

__attribute__((format(printf, 1, 2))) static struct figure figure_of(const char *format, ...)
{
    struct figure figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

static struct figure three_digits(double value, const char *unit)
{
    double size = fabs(value);
    const char *space = *unit ? " " : "";
    if (size >= 1e6 || (size < 0.9995 && size > 0))
        return figure_of("%#.3g%s%s", value, space, unit);
    int decimals = size >= 99.95 || size == 0 ? 0 : size >= 9.995 ? 1 : 2;
    return figure_of("%.*f%s%s", decimals, value, space, unit);
}

/* `units` ends with NULL, and each is `step` times the one before. */
static struct figure scaled(double value, double step, const char *const *units)
{
    if (!isfinite(value))
        return not_measured;
    if (fabs(value) < step - 0.5 && value == rint(value) && **units)
        return figure_of("%.0f %s", value, *units);
    for (; fabs(value) >= step - 0.5 && units[1]; units++)
        value /= step;
    return three_digits(value, *units);
}

struct figure units_seconds(double seconds)
{
    if (seconds == 0)
        return figure_of("0 s");
    if (isfinite(seconds) && fabs(seconds) >= 3600)
        return three_digits(seconds / 3600, "h");
    return scaled(rint(seconds * 1e9), 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct figure units_bytes(double bytes)
{
    return scaled(rint(bytes), 1024,
                  (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL});
}

struct figure units_number(double value)
{
    return scaled(value, 1000, (const char *const[]){"", "k", "M", "G", "T", "P", "E", NULL});
}

struct figure units_exact(int64_t count)
{
    if (count == INSTR_NOT_MEASURED)
        return not_measured;
    struct figure digits = figure_of("%" PRId64, count), grouped = {""};
    char *end = grouped.text;
    for (const char *next = digits.text; *next; next++) {
        *end++ = *next;
        if (*next != '-' && next[1] && strlen(next + 1) % 3 == 0)
            *end++ = ',';
    }
    return grouped;
}

struct figure units_count(double count)
{
    return fabs(count) < 999999.5 ? units_exact(llrint(count)) : units_number(count);
}

struct figure units_percent(double fraction)
{
    if (!isfinite(fraction))
        return not_measured;
    if (fraction > 0 && fraction < 0.0005)
        return figure_of("<0.1%%");
    return figure_of("%.*f%%", fabs(fraction) < 9.9995 ? 1 : 0, 100 * fraction);
}

struct figure units_value(double value, const char *unit)
{
    unit = unit ? unit : "";
    if (strcmp(unit, "ns") == 0)
        return units_seconds(value / 1e9);
    if (strcmp(unit, "s") == 0)
        return units_seconds(value);
    if (strcmp(unit, "bytes") == 0)
        return units_bytes(value);
    if (strcmp(unit, "uJ") == 0)
        return scaled(value, 1000, (const char *const[]){"uJ", "mJ", "J", "kJ", "MJ", "GJ", NULL});
    struct figure number = value == rint(value) ? units_count(value) : units_number(value);
    return *unit && isfinite(value) ? figure_of("%s %s", number.text, unit) : number;
}

struct figure units_ranks(const int *ranks, size_t count)
{
    struct figure list = {""};
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && ranks[last + 1] - 1 == ranks[last];)
            last++;
        if (strlen(list.text) > LONGEST_RANK_LIST)
            return figure_of("%s,... (%s in all)", list.text, units_exact((int64_t)count).text);
        list = figure_of("%s%s%d", list.text, first ? "," : "", ranks[first]);
        if (last > first)
            list = figure_of("%s-%d", list.text, ranks[last]);
    }
    return list;
}

const char *plural(double count)
{
    return count == 1 ? "" : "s";
}
