/* Groups the account into rows and findings, and adds the findings that have no price. */
#ifndef INSTR_DIAGNOSE_FINDINGS_FINDINGS_H
#define INSTR_DIAGNOSE_FINDINGS_FINDINGS_H

#include "diagnose/account/account.h"
#include "diagnose/diagnosis.h"
#include "diagnose/hangs/hang.h"

/* In a shorter run, starting up and chance outweigh whatever the program does. */
#define FINDINGS_LEAST_RUN_NS 1e8

struct findings {
    const struct job *job;
    struct finding *all; /* costliest first, once complete */
    size_t count;
    struct loss *losses;
    size_t loss_count;
};

struct findings findings_create(const struct account *account, const struct hang *hang);
void findings_clear(struct findings *self);

/* Returns one that has no price, to be filled in. It takes the ranks over. */
struct finding *findings_add(struct findings *self, const char *kind, const char *variant,
                             enum evidence evidence, struct rank_list ranks);

/* For a finding of entries that is_own_loss. `function` is NONE if they have several, or none. */
void findings_describe_own(const struct account *account, struct finding *finding, int64_t kind,
                           int64_t function);

/* The steps of findings_create. The second gives any priced `placement` finding its reason. */
void findings_from_account(struct findings *self, const struct account *account);
void findings_from_placement(struct findings *self);
void findings_from_memory(struct findings *self);
void findings_from_quality(struct findings *self, const struct hang *hang);

#endif
