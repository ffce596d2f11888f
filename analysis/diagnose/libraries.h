/* Which code a user would not recognise as the program's own. */
#ifndef INSTR_DIAGNOSE_LIBRARIES_H
#define INSTR_DIAGNOSE_LIBRARIES_H

#include "profile/profile.h"

/* Whether it has a name, and comes from neither a common library nor a system header. */
bool is_users(const struct profile_code *code, const struct profile_function *function);

/* A call path without the libraries at its inner end. Stripped code of the program's stays. */
struct users_path {
    struct profile_frame *frames; /* from the innermost outward; the caller frees them */
    size_t count;                 /* 0 if it has nothing but libraries */
    int64_t stack;                /* the cell that holds frames[0], or 0 */
    const char *callee;           /* what frames[0] called: a function, else its library; or NULL */
};
struct users_path users_path_of(const struct profile_code *code, int64_t stack);

#endif
