/* Joins the posting of each of a rank's requests to its completion. All are indexes in the
 * timeline, or NONE. */
#ifndef INSTR_EXPORT_OTF2_REQUESTS_H
#define INSTR_EXPORT_OTF2_REQUESTS_H

#include "export/calls.h"

struct requests {
    int32_t first_call, first_operation; /* the rank's */
    struct request_link {
        int32_t other; /* operation; but for a receive, the call that posted it */
        int32_t next;  /* the next receive that the same call posted */
    } * links;         /* by operation */
    int32_t *receives; /* by call: the first that it posted, which has an operation only later */
};

struct requests requests_link(const struct export_calls *calls, int rank);
void requests_clear(struct requests *self);

static inline struct request_link *request_link(const struct requests *self, int32_t operation)
{
    return &self->links[operation - self->first_operation];
}

static inline bool only_posts(const struct operation *operation)
{
    return operation->flags & INSTR_RECORD_POSTS && !(operation->flags & INSTR_RECORD_COMPLETES);
}

static inline bool only_completes(const struct operation *operation)
{
    return operation->flags & INSTR_RECORD_COMPLETES && !(operation->flags & INSTR_RECORD_POSTS);
}

#endif
