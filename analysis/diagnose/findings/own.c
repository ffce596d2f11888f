/* Says what kind of file access, page fault or blocking a finding is of, and where. */
#include "diagnose/account/own.h"

#include "diagnose/account/purposes.h"
#include "diagnose/findings/findings.h"
#include "schema/os.h"

#include <string.h>

/* The first thread's counts include a read for each of instr's samples. */
enum { SMALL_REQUEST_BYTES = 32 << 10, MANY_REQUESTS = 1000, READS_A_SAMPLE = 10 };

enum { FUNCTION_CELL = 1, DETAIL_CELL = 2, FILE_CELL = 3 };

/* Finds the costliest value of so many cells of the keys, and returns its share of the cost.
 * `function` may be NONE for any. */
static double costliest(const struct account *account, int64_t kind, int64_t function, size_t cell,
                        size_t width, int64_t *best)
{
    struct groups sums = GROUPS_OF(double, width);
    double most = 0, all = 0;
    for (size_t i = 0; i < groups_count(&account->own_details); i++) {
        const union own_key *key = (const union own_key *)groups_key(&account->own_details, i);
        if (key->kind != kind || (function != NONE && key->function != function))
            continue;
        double time = *(double *)groups_at(&account->own_details, i);
        double sum = *(double *)groups_get(&sums, key->cells + cell) += time;
        all += time;
        if (sum > most && key->cells[cell] != NONE) {
            most = sum;
            memcpy(best, key->cells + cell, width * sizeof *best);
        }
    }
    groups_clear(&sums);
    return ratio_of(most, all);
}

static double time_of(const struct account *account, int64_t kind, int64_t detail)
{
    double sum = 0;
    for (size_t i = 0; i < groups_count(&account->own_details); i++) {
        const union own_key *key = (const union own_key *)groups_key(&account->own_details, i);
        if (key->kind == kind && key->detail == detail)
            sum += *(double *)groups_at(&account->own_details, i);
    }
    return sum;
}

/* Over the finding's ranks. */
static double sum_of(const struct job *job, const struct finding *finding, const char *column)
{
    double sum = 0;
    EACH_ROW (row, profile_table(job->profile, TABLE_OS_PROCESS))
        if (rank_list_has(&finding->ranks, (int)row_cell(row, "rank")))
            sum += row_value(row, column);
    return sum;
}

/* Sets the number and the mean size of the requests, if they are many and small. */
static void find_small_requests(const struct job *job, struct finding *finding)
{
    double samples = 0, ranks = (double)finding->ranks.count;
    for (size_t i = 0; i < finding->ranks.count; i++)
        samples += amount_of(job->run->rank[finding->ranks.ranks[i]].samples);
    double writes = sum_of(job, finding, "write_calls"), reads = sum_of(job, finding, "read_calls");
    bool is_reading = reads > writes && reads > READS_A_SAMPLE * samples;
    double calls = is_reading ? reads : writes;
    double size = sum_of(job, finding, is_reading ? "read_bytes" : "written_bytes") / calls;
    if (calls >= MANY_REQUESTS * ranks && size < SMALL_REQUEST_BYTES) {
        finding->figures[1] = calls;
        finding->figures[2] = size;
    }
}

void findings_describe_own(const struct account *account, struct finding *finding, int64_t kind,
                           int64_t function)
{
    static const char *const variants[PURPOSE_COUNT] = {[PURPOSE_TRANSFER] = "transfers",
                                                        [PURPOSE_FORMATTING] = "formatting",
                                                        [PURPOSE_SYNC] = "syncs",
                                                        [PURPOSE_METADATA] = "opens"};
    const struct job *job = account->job;
    int64_t detail = PURPOSE_TRANSFER, place[2] = {0};
    finding->figures[0] = costliest(account, kind, function, DETAIL_CELL, 1, &detail);
    finding->evidence = EVIDENCE_FUNCTION;
    if (kind == LOSS_PAGE_FAULTS) {
        finding->variant =
            time_of(account, kind, PURPOSE_MAPPING) > time_of(account, kind, PURPOSE_HEAP)
                ? "mapped"
                : "heap";
        finding->figures[0] = costliest(account, kind, NONE, FUNCTION_CELL, 1, &function);
        finding->figures[1] = sum_of(job, finding, "minor_faults");
    } else if (kind == LOSS_BLOCKED) {
        finding->variant = *string_text(detail) ? string_text(detail) : "event";
    } else {
        finding->variant = variants[detail];
        finding->subject = 2 * finding->ranks.count <= (size_t)job->measured_ranks ? "few" : NULL;
        find_small_requests(job, finding);
    }
    if (function == NONE)
        return;
    costliest(account, kind, function, FILE_CELL, 2, place);
    finding->function = job->code->functions[function].name;
    finding->line = (int)place[1];
    finding->file = finding->line ? string_text(place[0]) : NULL;
}
