/* What ranks lose by themselves, by their samples: in files, in page faults and blocked. */
#ifndef INSTR_DIAGNOSE_ACCOUNT_OWN_H
#define INSTR_DIAGNOSE_ACCOUNT_OWN_H

#include "diagnose/account/account.h"

/* The key of `account.own_details`, whose values are times. `detail` is an enum purpose, or for
 * LOSS_BLOCKED the pooled name of the wait. `file` is pooled too. */
union own_key {
    struct {
        int64_t kind, function, detail, file, line;
    };
    int64_t cells[5];
};

static inline bool is_own_loss(const union loss_key *key)
{
    return key->site == NONE &&
           (key->kind == LOSS_IO || key->kind == LOSS_PAGE_FAULTS || key->kind == LOSS_BLOCKED);
}

#endif
