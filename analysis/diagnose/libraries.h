/* Which code a user would not recognise as the program's own. */
#ifndef INSTR_DIAGNOSE_LIBRARIES_H
#define INSTR_DIAGNOSE_LIBRARIES_H

#include "profile/profile.h"

/* Whether it has a name, and comes from neither a common library nor a system header. */
bool is_users(const struct profile_code *code, const struct profile_function *function);

#endif
