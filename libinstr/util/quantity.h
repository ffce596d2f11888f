/* Numbers with a unit, as users type them. */
#ifndef INSTR_UTIL_QUANTITY_H
#define INSTR_UTIL_QUANTITY_H

#include <ctype.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *name;
    double factor;
};

/* Steps over digits and an optional fraction. Not strtod, which follows the program's locale. */
static inline double read_decimal(const char **cursor)
{
    double number = 0, place = 1;
    for (; isdigit((unsigned char)**cursor); ++*cursor)
        number = 10 * number + (**cursor - '0');
    if (**cursor == '.')
        for (++*cursor; isdigit((unsigned char)**cursor); ++*cursor)
            number += (**cursor - '0') * (place /= 10);
    return number;
}

/* -1 if it is not one. */
static inline double read_quantity(const char *text, const struct unit *units)
{
    const char *at = text;
    double number = read_decimal(&at);
    if (at == text)
        return -1;
    at += strspn(at, " \t");
    for (; units->name; units++)
        if (strcasecmp(at, units->name) == 0)
            return number * units->factor;
    return -1;
}

/* In nanoseconds, or -1. */
static inline double read_duration(const char *text)
{
    static const struct unit time_units[] = {
        {"", 1e9},         {"ms", 1e6},      {"msec", 1e6},  {"s", 1e9},       {"sec", 1e9},
        {"second", 1e9},   {"seconds", 1e9}, {"m", 60e9},    {"min", 60e9},    {"minute", 60e9},
        {"minutes", 60e9}, {"h", 3600e9},    {"hr", 3600e9}, {"hour", 3600e9}, {"hours", 3600e9},
        {"d", 86400e9},    {"day", 86400e9}, {NULL, 0}};
    return read_quantity(text, time_units);
}

#endif
