#include "diagnose/findings/findings.h"

#include "store/memory.h"

#include <stdlib.h>

struct finding *findings_add(struct findings *self, const char *kind, const char *variant,
                             enum evidence evidence, struct rank_list ranks)
{
    struct finding *finding = APPEND(self->all, self->count);
    *finding = (struct finding){kind,
                                variant,
                                .figures = {NAN, NAN, NAN},
                                .cost_ns = INSTR_NOT_MEASURED,
                                .saving_ns = INSTR_NOT_MEASURED,
                                .ranks = ranks,
                                .evidence = evidence};
    return finding;
}

struct findings findings_create(const struct account *account, const struct hang *hang)
{
    struct findings self = {account->job};
    findings_from_account(&self, account);
    findings_from_memory(&self);
    findings_from_placement(&self);
    findings_from_quality(&self, hang);
    /* By insertion, which keeps the order of those without a price. */
    for (size_t i = 1; i < self.count; i++)
        for (size_t at = i; at && self.all[at].cost_ns > self.all[at - 1].cost_ns; at--) {
            struct finding costlier = self.all[at];
            self.all[at] = self.all[at - 1];
            self.all[at - 1] = costlier;
        }
    return self;
}

void findings_clear(struct findings *self)
{
    for (size_t i = 0; i < self->count; i++)
        rank_list_clear(&self->all[i].ranks);
    for (size_t i = 0; i < self->loss_count; i++)
        rank_list_clear(&self->losses[i].ranks);
    free(self->all);
    free(self->losses);
}
