/* Reads back what diagnose_derive stored, so that a report costs little at any size. */
#include "diagnose/diagnosis.h"

#include "base/error.h"
#include "diagnose/derive.h"
#include "diagnose/derived.h"
#include "diagnose/transfer.h"
#include "store/memory.h"
#include "store/row.h"

#include <math.h>
#include <stdlib.h>

struct site_waits {
    profile *profile;
    struct groups all;     /* struct waiting, by function and site */
    struct groups classes; /* struct class_cost, by call_class */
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

static void add_waiting(struct waiting *sum, struct waiting more)
{
    if (more.instances <= 0 || more.ns < 0)
        return;
    sum->ns = sum->instances ? cell_of_time((double)sum->ns + (double)more.ns) : more.ns;
    sum->instances = cell_of_time((double)sum->instances + (double)more.instances);
    sum->examined = cell_of_time((double)sum->examined + fmax((double)more.examined, 0));
}

static struct waiting waiting_in(struct row row)
{
    return (struct waiting){row_cell(row, "wait"), row_cell(row, "instances"),
                            row_cell(row, "time")};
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
        add_waiting(&diagnosis->rank_waits[rank], waiting_in(row));
        add_waiting(&diagnosis->waiting, waiting_in(row));
    }
}

static struct site_waits *load_site_waits(profile *run)
{
    struct site_waits *waits = memory_array(1, sizeof *waits);
    *waits = (struct site_waits){run, GROUPS_OF(struct waiting, SITE_KEY_CELLS),
                                 GROUPS_OF(struct class_cost, CLASS_KEY_CELLS), DIAGNOSIS_ALL_RANKS,
                                 GROUPS_OF(struct waiting, SITE_KEY_CELLS)};
    EACH_ROW (row, profile_table(run, DERIVED_SITES)) {
        int64_t key[] = {row_cell(row, "function"), row_cell(row, "site")};
        add_waiting(groups_get(&waits->all, key), waiting_in(row));
    }

    const struct table *rows = profile_table(run, DERIVED_TRANSFER);
    union call_class class;
    for (struct reader reader = read_classes(rows); next_class(&reader, &class);) {
        struct row row = {rows, reader.row - 1};
        *(struct class_cost *)groups_get(&waits->classes, class.key) =
            (struct class_cost){.per_call = row_real(row, "per_call"),
                                .calls = (double)row_cell(row, "calls"),
                                .instances = row_cell(row, "instances")};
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

static struct finding finding_in(profile *run, struct row row)
{
    const struct profile_frame *frame = profile_site(run, row_cell(row, "site"));
    uint64_t evidence = (uint64_t)row_cell(row, "evidence");
    return (struct finding){
        .kind = row_text(row, "kind"),
        .text = row_text(row, "text"),
        .cost_ns = row_cell(row, "cost"),
        .function = or_null(row_text(row, "function")),
        .file = or_null(row_text(row, "file")),
        .line = (int)row_cell(row, "line"),
        .site = {or_null(row_text(row, "mpi_call")),
                 frame->function ? profile_code(run)->functions[frame->function].name : NULL,
                 or_null(frame->file), frame->line},
        .evidence = evidence <= EVIDENCE_QUALITY ? (enum evidence)evidence : EVIDENCE_QUALITY,
    };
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
        finding->ranks = list.ranks;
        finding->rank_count = list.count;
    }
}

int diagnosis_create(profile *run, struct diagnosis **created)
{
    int error = profile_schema(run, DERIVED_EFFICIENCIES) ? 0 : diagnose_derive(run);
    if (error < 0)
        return error;
    struct diagnosis *diagnosis = memory_array(1, sizeof *diagnosis);
    load_rank_waits(diagnosis, run);
    diagnosis->site_waits = load_site_waits(run);
    load_efficiencies(diagnosis, run);
    load_findings(diagnosis, run);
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
        free(diagnosis->findings[i].ranks);
    free(diagnosis->findings);
    free(diagnosis->regions);
    free(diagnosis->rank_waits);
    groups_clear(&diagnosis->site_waits->all);
    groups_clear(&diagnosis->site_waits->classes);
    groups_clear(&diagnosis->site_waits->of_rank);
    free(diagnosis->site_waits);
    free(diagnosis);
}

static void load_rank(struct site_waits *waits, int rank)
{
    groups_clear(&waits->of_rank);
    waits->rank = rank;
    struct table *rows = profile_rank_table(waits->profile, "waits/calls", rank);
    struct call_totals totals;
    for (struct reader reader = read_totals(rows); next_totals(&reader, &totals);)
        add_waiting(groups_get(&waits->of_rank, totals.class.key),
                    transfer_waiting(&waits->classes, &totals));
    table_destroy(rows);
}

struct waiting diagnosis_site_waiting(const struct diagnosis *diagnosis, int64_t function,
                                      int64_t site, int rank)
{
    struct site_waits *waits = diagnosis->site_waits;
    if (rank != DIAGNOSIS_ALL_RANKS && rank != waits->rank)
        load_rank(waits, rank);
    const struct waiting *waiting = groups_find(
        rank == DIAGNOSIS_ALL_RANKS ? &waits->all : &waits->of_rank, (int64_t[]){function, site});
    return waiting && waiting->instances ? *waiting : WAITING_NOT_MEASURED;
}

struct efficiency diagnosis_region_efficiency(const struct diagnosis *diagnosis, const char *path)
{
    for (size_t i = 0; i < diagnosis->region_count; i++)
        if (strcmp(diagnosis->regions[i].path, path) == 0)
            return diagnosis->regions[i].efficiency;
    return NO_EFFICIENCY;
}
