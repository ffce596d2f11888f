/* A limit of `instr diff --fail-above`, and its judgement of a diff. */
#ifndef INSTR_COMPARE_LIMIT_H
#define INSTR_COMPARE_LIMIT_H

#include <jansson.h>

enum limit_kind { LIMIT_TIME, LIMIT_MEMORY, LIMIT_FUNCTION, LIMIT_REGION };

struct limit {
    enum limit_kind kind;
    const char *name; /* of the function or region; else "" */
    double share;     /* of the old figure, by which the new may exceed it */
};

struct verdict {
    enum { LIMIT_KEPT, LIMIT_NOT_JUDGED, LIMIT_EXCEEDED } outcome;
    const char *text; /* pooled; NULL if there is nothing to say */
};

struct verdict limit_judge(const struct limit *limit, const json_t *diff);

#endif
