/* Says of each call site what kind of loss its time is, as far as that is not waiting. */
#include "diagnose/account/account.h"
#include "diagnose/function_class.h"
#include "schema/mpi.h"
#include "store/memory.h"

#include <string.h>

enum { SMALL_BYTES = 1024, MANY_CALLS = 1000, MANY_SETUPS_OF_A_RANK = 20 };

static bool has_mostly_small_messages(const struct job *job)
{
    double small = 0, all = 0;
    EACH_ROW (bin, profile_totals(job->profile, TABLE_MPI_SIZES)) {
        all += row_amount(bin, "messages");
        small += row_value(bin, "size") < SMALL_BYTES ? row_amount(bin, "messages") : 0;
    }
    return small >= 0.9 * all;
}

static enum loss_kind kind_of(const struct job *job, struct row site, bool mostly_small)
{
    static const char *const setups[] = {"duplicate", "derive", "assemble", "free", NULL};
    struct function_class class = function_class_of(row_text(site, "function"));
    double calls = row_amount(site, "calls");
    double bytes = fmax(row_amount(site, "bytes_sent"), row_amount(site, "bytes_received"));
    if (strcmp(class.kind, "file_io") == 0)
        return LOSS_IO;
    if (strcmp(class.kind, "poll") == 0)
        return LOSS_POLLING;
    for (const char *const *family = setups; *family; family++)
        if (strcmp(class.family, *family) == 0)
            return calls >= MANY_SETUPS_OF_A_RANK * job->measured_ranks ? LOSS_REPEATED_SETUP
                                                                        : LOSS_TRANSFER;
    bool is_small = bytes > 0 ? bytes < SMALL_BYTES * calls : mostly_small;
    return is_small && calls >= MANY_CALLS ? LOSS_SMALL_MESSAGES : LOSS_TRANSFER;
}

static int32_t add_site(struct account *self, struct row row)
{
    return (int32_t)keyset_add(&self->timeline.sites,
                               (int64_t[]){row_cell(row, "function"), row_cell(row, "site")});
}

void account_classify_sites(struct account *self)
{
    const struct table *sites = profile_totals(self->job->profile, TABLE_MPI_SITES);
    EACH_ROW (site, sites)
        add_site(self, site);
    self->site_count = self->timeline.sites.count;
    self->site_kinds = memory_array(self->site_count, sizeof *self->site_kinds);
    for (size_t i = 0; i < self->site_count; i++)
        self->site_kinds[i] = LOSS_TRANSFER;
    bool mostly_small = has_mostly_small_messages(self->job);
    EACH_ROW (site, sites)
        self->site_kinds[add_site(self, site)] = kind_of(self->job, site, mostly_small);
}
