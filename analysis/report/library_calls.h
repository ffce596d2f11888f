/* The call tree as the program's author sees it: the program's own functions, and the calls that
 * they make to libraries, without what goes on inside those. */
#ifndef INSTR_REPORT_LIBRARY_CALLS_H
#define INSTR_REPORT_LIBRARY_CALLS_H

#include "present/labels.h"
#include "report/report.h"

/* For each node, whether it is the C library's start of a program or thread. The caller frees it.
 */
bool *startup_nodes(const struct profile_code *code);

/* For each node, the one that takes its cost, for profile_costs_moved. The caller frees it. */
uint32_t *library_call_nodes(const struct profile_code *code);

/* What the program calls a function of the C library: "pow" for "__ieee754_pow_fma". Pooled. */
const char *library_call_name(const struct profile_code *code, uint32_t function);

/* A function as the profile names it, with its place. */
struct label label_of_function(const struct profile_code *code, uint32_t function);

struct named_caller {
    uint32_t function; /* 0 if there is none */
    bool has_others;   /* a notable part of the cost comes another way */
};

/* For each function without a name, the nearest named caller through which most of its cost comes.
 * `costs` may be NULL. The caller frees the array. */
struct named_caller *named_callers(const struct profile_code *code,
                                   const struct profile_costs *costs);

/* The same for one function, by the report's default measure. */
struct named_caller report_named_caller(struct report *report, uint32_t function);

/* For a label; NULL if there is no such caller. */
const char *named_caller_text(const struct profile_code *code, struct named_caller caller);

#endif
