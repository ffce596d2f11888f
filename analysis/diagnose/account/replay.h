#ifndef INSTR_DIAGNOSE_ACCOUNT_REPLAY_H
#define INSTR_DIAGNOSE_ACCOUNT_REPLAY_H

#include "diagnose/account/account.h"

/* By how much the run would be shorter without some entries, which are of one cause: `is_chosen`
 * has a flag for each. Excess work is not dropped, but spread evenly over the ranks. NAN if
 * unknown. */
double replay_saving(const struct account *account, const bool *is_chosen);

#endif
