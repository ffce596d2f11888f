/* Reads back what diagnose_derive stored, so that a report costs little at any size. */
#include "diagnose/diagnosis.h"

#include "base/error.h"
#include "diagnose/derive.h"
#include "diagnose/derived.h"
#include "diagnose/transfer.h"
#include "store/memory.h"

#include <math.h>
#include <stdlib.h>

struct site_waits {
    profile *profile;
    struct groups all;     /* struct waiting, by function and site */
    struct groups classes; /* struct class_cost, by call_class */
    int rank;
    struct groups of_rank; /* like `all`, for the rank last asked about */
};

static const struct waiting NO_WAITING = {INSTR_NOT_MEASURED, 0};
static const struct efficiency NO_EFFICIENCY = {NAN, NAN, NAN};

static int64_t cell(const struct table *table, size_t row, const char *column)
{
    return table_cell(table, row, table_column(table, column));
}

static double real(const struct table *table, size_t row, const char *column)
{
    return table_column(table, column) < 0 ? NAN : real_of_cell(cell(table, row, column));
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
}

static struct waiting waiting_in(const struct table *table, size_t row)
{
    return (struct waiting){cell(table, row, "wait"), cell(table, row, "instances")};
}

static void load_rank_waits(struct diagnosis *diagnosis, profile *run)
{
    diagnosis->waiting = NO_WAITING;
    diagnosis->rank_count = (size_t)profile_run(run)->ranks;
    diagnosis->rank_waits = memory_array(diagnosis->rank_count, sizeof(struct waiting));
    for (size_t rank = 0; rank < diagnosis->rank_count; rank++)
        diagnosis->rank_waits[rank] = NO_WAITING;
    const struct table *rows = profile_table(run, DERIVED_RANKS);
    for (size_t row = 0; row < table_rows(rows); row++) {
        uint64_t rank = (uint64_t)cell(rows, row, "world_rank");
        if (rank >= diagnosis->rank_count)
            continue;
        add_waiting(&diagnosis->rank_waits[rank], waiting_in(rows, row));
        add_waiting(&diagnosis->waiting, waiting_in(rows, row));
    }
}

static struct site_waits *load_site_waits(profile *run)
{
    struct site_waits *waits = memory_array(1, sizeof *waits);
    *waits = (struct site_waits){run, GROUPS_OF(struct waiting, SITE_KEY_CELLS),
                                 GROUPS_OF(struct class_cost, CLASS_KEY_CELLS), DIAGNOSIS_ALL_RANKS,
                                 GROUPS_OF(struct waiting, SITE_KEY_CELLS)};
    const struct table *rows = profile_table(run, DERIVED_SITES);
    for (size_t row = 0; row < table_rows(rows); row++) {
        int64_t key[] = {cell(rows, row, "function"), cell(rows, row, "site")};
        add_waiting(groups_get(&waits->all, key), waiting_in(rows, row));
    }

    rows = profile_table(run, DERIVED_TRANSFER);
    union call_class class;
    for (struct reader reader = read_classes(rows); next_class(&reader, &class);) {
        size_t row = reader.row - 1;
        *(struct class_cost *)groups_get(&waits->classes, class.key) =
            (struct class_cost){.per_call = real(rows, row, "per_call"),
                                .calls = (double)cell(rows, row, "calls"),
                                .instances = cell(rows, row, "instances")};
    }
    return waits;
}

static void load_efficiencies(struct diagnosis *diagnosis, profile *run)
{
    const struct table *rows = profile_table(run, DERIVED_EFFICIENCIES);
    diagnosis->efficiency = NO_EFFICIENCY;
    diagnosis->regions = memory_array(table_rows(rows), sizeof *diagnosis->regions);
    for (size_t row = 0; row < table_rows(rows); row++) {
        const char *path = string_text(cell(rows, row, "path"));
        struct efficiency efficiency = {real(rows, row, "parallel"),
                                        real(rows, row, "load_balance"),
                                        real(rows, row, "communication")};
        if (*path)
            diagnosis->regions[diagnosis->region_count++] =
                (struct region_efficiency){path, efficiency};
        else
            diagnosis->efficiency = efficiency;
    }
}

static struct finding finding_in(profile *run, const struct table *rows, size_t row)
{
    const struct profile_frame *frame = profile_site(run, cell(rows, row, "site"));
    uint64_t evidence = (uint64_t)cell(rows, row, "evidence");
    return (struct finding){
        .kind = string_text(cell(rows, row, "kind")),
        .text = string_text(cell(rows, row, "text")),
        .cost_ns = cell(rows, row, "cost"),
        .function = or_null(string_text(cell(rows, row, "function"))),
        .file = or_null(string_text(cell(rows, row, "file"))),
        .line = (int)cell(rows, row, "line"),
        .site = {or_null(string_text(cell(rows, row, "mpi_call"))),
                 frame->function ? profile_code(run)->functions[frame->function].name : NULL,
                 or_null(frame->file), frame->line},
        .evidence = evidence <= EVIDENCE_QUALITY ? (enum evidence)evidence : EVIDENCE_QUALITY,
    };
}

static void load_findings(struct diagnosis *diagnosis, profile *run)
{
    const struct table *rows = profile_table(run, DERIVED_FINDINGS);
    const struct table *ranks = profile_table(run, DERIVED_FINDING_RANKS);
    diagnosis->finding_count = table_rows(rows);
    diagnosis->findings = memory_array(table_rows(rows), sizeof *diagnosis->findings);
    for (size_t row = 0, next = 0; row < table_rows(rows); row++) {
        struct rank_list list = {0};
        for (; next < table_rows(ranks) && cell(ranks, next, "finding") <= (int64_t)row; next++)
            if ((uint64_t)cell(ranks, next, "world_rank") < diagnosis->rank_count)
                rank_list_add(&list, (int)cell(ranks, next, "world_rank"));
        diagnosis->findings[row] = finding_in(run, rows, row);
        diagnosis->findings[row].ranks = list.ranks;
        diagnosis->findings[row].rank_count = list.count;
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
    return waiting && waiting->instances ? *waiting : NO_WAITING;
}

struct efficiency diagnosis_region_efficiency(const struct diagnosis *diagnosis, const char *path)
{
    for (size_t i = 0; i < diagnosis->region_count; i++)
        if (strcmp(diagnosis->regions[i].path, path) == 0)
            return diagnosis->regions[i].efficiency;
    return NO_EFFICIENCY;
}
