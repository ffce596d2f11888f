/* Reads back what diagnose_derive stored, so that a report costs little at any size. */
#include "diagnose/diagnosis.h"

#include "base/error.h"
#include "diagnose/derive.h"
#include "diagnose/groups.h"
#include "profile/profile.h"
#include "store/derived.h"
#include "store/memory.h"
#include "store/row.h"

#include <math.h>
#include <stdlib.h>

struct site_waits {
    profile *profile;
    struct groups all; /* struct waiting, by function and site */
    int rank;
    struct groups of_rank; /* like `all`, for the rank last asked about */
};

static const struct efficiency NO_EFFICIENCY = {NAN, NAN, NAN};

static double row_real(struct row row, const char *column)
{
    return table_column(row.table, column) < 0 ? NAN : real_of_cell(row_cell(row, column));
}

static const char *or_null(const char *text)
{
    return *text ? text : NULL;
}

/* Where every call went unmatched, nothing is known. */
static void add_waiting(struct waiting *sum, struct row row)
{
    bool is_new = !sum->examined;
    sum->polling = cell_of_time((double)sum->polling + fmax((double)row_cell(row, "polling"), 0));
    if (row_cell(row, "time") <= 0 || row_cell(row, "wait") < 0)
        return;
    sum->ns = cell_of_time((is_new ? 0 : (double)sum->ns) + (double)row_cell(row, "wait"));
    sum->instances =
        cell_of_time((double)sum->instances + fmax((double)row_cell(row, "instances"), 0));
    sum->examined = cell_of_time((double)sum->examined + (double)row_cell(row, "time"));
}

static void load_rank_waits(struct diagnosis *diagnosis, profile *run)
{
    diagnosis->waiting = WAITING_NOT_MEASURED;
    diagnosis->rank_count = (size_t)profile_run(run)->ranks;
    diagnosis->rank_waits = memory_array(diagnosis->rank_count, sizeof(struct waiting));
    for (size_t rank = 0; rank < diagnosis->rank_count; rank++)
        diagnosis->rank_waits[rank] = WAITING_NOT_MEASURED;
    EACH_ROW (row, profile_table(run, DERIVED_RANKS)) {
        uint64_t rank = (uint64_t)row_cell(row, "world_rank");
        if (rank >= diagnosis->rank_count)
            continue;
        add_waiting(&diagnosis->rank_waits[rank], row);
        add_waiting(&diagnosis->waiting, row);
    }
}

static struct site_waits *load_site_waits(profile *run)
{
    struct site_waits *waits = memory_array(1, sizeof *waits);
    *waits = (struct site_waits){run, GROUPS_OF(struct waiting, 2), DIAGNOSIS_ALL_RANKS,
                                 GROUPS_OF(struct waiting, 2)};
    EACH_ROW (row, profile_table(run, DERIVED_SITES)) {
        int64_t key[] = {row_cell(row, "function"), row_cell(row, "site")};
        add_waiting(groups_get(&waits->all, key), row);
    }
    return waits;
}

static void load_efficiencies(struct diagnosis *diagnosis, profile *run)
{
    const struct table *rows = profile_table(run, DERIVED_EFFICIENCIES);
    diagnosis->efficiency = NO_EFFICIENCY;
    diagnosis->regions = memory_array(table_rows(rows), sizeof *diagnosis->regions);
    EACH_ROW (row, rows) {
        const char *path = row_text(row, "path");
        struct efficiency efficiency = {row_real(row, "parallel"), row_real(row, "load_balance"),
                                        row_real(row, "communication")};
        if (*path)
            diagnosis->regions[diagnosis->region_count++] =
                (struct region_efficiency){path, efficiency};
        else
            diagnosis->efficiency = efficiency;
    }
}

/* Without a caller of the program's own, that of the MPI call. */
static struct call_site site_in(profile *run, struct row row)
{
    struct call_site site = {or_null(row_text(row, "mpi_call")), or_null(row_text(row, "caller")),
                             or_null(row_text(row, "caller_file")),
                             (int)row_cell(row, "caller_line"), row_cell(row, "site")};
    const struct profile_frame *frame = profile_site(run, site.address);
    if (!site.caller && frame->function)
        site = (struct call_site){site.mpi_function,
                                  profile_code(run)->functions[frame->function].name,
                                  or_null(frame->file), frame->line, site.address};
    return site;
}

static struct finding finding_in(profile *run, struct row row)
{
    uint64_t evidence = (uint64_t)row_cell(row, "evidence");
    return (struct finding){
        .kind = row_text(row, "kind"),
        .variant = row_text(row, "variant"),
        .text = row_text(row, "text"),
        .subject = row_text(row, "subject"),
        .pinning = or_null(row_text(row, "pinning")),
        .figures = {row_real(row, "figure_1"), row_real(row, "figure_2"),
                    row_real(row, "figure_3")},
        .cost_ns = row_cell(row, "cost"),
        .saving_ns = row_cell(row, "saving"),
        .function = or_null(row_text(row, "function")),
        .file = or_null(row_text(row, "file")),
        .line = (int)row_cell(row, "line"),
        .site = site_in(run, row),
        .evidence = evidence < EVIDENCE_COUNT ? (enum evidence)evidence : EVIDENCE_QUALITY,
    };
}

static void load_losses(struct diagnosis *diagnosis, profile *run)
{
    EACH_ROW (row, profile_table(run, DERIVED_LOSSES))
        *APPEND(diagnosis->losses, diagnosis->loss_count) =
            (struct loss){row_text(row, "kind"), row_cell(row, "cost"),
                          rank_list_parse(row_text(row, "ranks"), profile_run(run)->ranks),
                          or_null(row_text(row, "function")), site_in(run, row)};
}

static void load_findings(struct diagnosis *diagnosis, profile *run)
{
    const struct table *rows = profile_table(run, DERIVED_FINDINGS);
    struct row next = {profile_table(run, DERIVED_FINDING_RANKS), 0};
    diagnosis->finding_count = table_rows(rows);
    diagnosis->findings = memory_array(table_rows(rows), sizeof *diagnosis->findings);
    EACH_ROW (row, rows) {
        struct rank_list list = {0};
        for (;
             next.index < table_rows(next.table) && row_cell(next, "finding") <= (int64_t)row.index;
             next.index++)
            if ((uint64_t)row_cell(next, "world_rank") < diagnosis->rank_count)
                rank_list_add(&list, (int)row_cell(next, "world_rank"));
        struct finding *finding = &diagnosis->findings[row.index];
        *finding = finding_in(run, row);
        finding->ranks = list;
    }
}

int diagnosis_create(profile *run, struct diagnosis **created)
{
    int error = profile_schema(run, DERIVED_EFFICIENCIES) ? 0 : diagnose_derive(run, NULL);
    if (error < 0)
        return error;
    struct diagnosis *diagnosis = memory_array(1, sizeof *diagnosis);
    struct row trace = row_first(profile_table(run, DERIVED_TRACE));
    diagnosis->trace_problem = or_null(row_text(trace, "problem"));
    diagnosis->is_exact = trace.table && !diagnosis->trace_problem;
    load_rank_waits(diagnosis, run);
    diagnosis->site_waits = load_site_waits(run);
    load_efficiencies(diagnosis, run);
    load_findings(diagnosis, run);
    load_losses(diagnosis, run);
    if (profile_failure(run)) {
        diagnosis_destroy(diagnosis);
        return instr_fail(INSTR_EFORMAT, "%s", profile_failure(run));
    }
    *created = diagnosis;
    return 0;
}

void diagnosis_destroy(struct diagnosis *diagnosis)
{
    if (!diagnosis)
        return;
    for (size_t i = 0; i < diagnosis->finding_count; i++)
        rank_list_clear(&diagnosis->findings[i].ranks);
    for (size_t i = 0; i < diagnosis->loss_count; i++)
        rank_list_clear(&diagnosis->losses[i].ranks);
    free(diagnosis->losses);
    free(diagnosis->findings);
    free(diagnosis->regions);
    free(diagnosis->rank_waits);
    groups_clear(&diagnosis->site_waits->all);
    groups_clear(&diagnosis->site_waits->of_rank);
    free(diagnosis->site_waits);
    free(diagnosis);
}

static void load_rank(struct site_waits *waits, int rank)
{
    groups_clear(&waits->of_rank);
    waits->rank = rank;
    EACH_ROW (row, profile_table(waits->profile, DERIVED_RANK_SITES))
        if (row_cell(row, "world_rank") == rank)
            add_waiting(groups_get(&waits->of_rank,
                                   (int64_t[]){row_cell(row, "function"), row_cell(row, "site")}),
                        row);
}

struct waiting diagnosis_site_waiting(const struct diagnosis *diagnosis, int64_t function,
                                      int64_t site, int rank)
{
    struct site_waits *waits = diagnosis->site_waits;
    if (rank != DIAGNOSIS_ALL_RANKS && rank != waits->rank)
        load_rank(waits, rank);
    const struct waiting *waiting = groups_find(
        rank == DIAGNOSIS_ALL_RANKS ? &waits->all : &waits->of_rank, (int64_t[]){function, site});
    if (waiting && waiting->examined)
        return *waiting;
    return (struct waiting){INSTR_NOT_MEASURED, .polling = waiting ? waiting->polling : 0};
}

struct efficiency diagnosis_region_efficiency(const struct diagnosis *diagnosis, const char *path)
{
    for (size_t i = 0; i < diagnosis->region_count; i++)
        if (strcmp(diagnosis->regions[i].path, path) == 0)
            return diagnosis->regions[i].efficiency;
    return NO_EFFICIENCY;
}
