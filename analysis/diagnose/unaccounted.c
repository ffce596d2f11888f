/* Findings about time that is no fault of the program's code, or that instr could not look into. */
#include "diagnose/rows.h"
#include "diagnose/study.h"
#include "present/units.h"
#include "store/memory.h"

/* Parts of all ranks' time. */
static const double SUSPENSION_THAT_MATTERS = 0.02, BYPASS_THAT_MATTERS = 0.05,
                    CPU_THAT_MATTERS = 0.2;

/* The ranks that have at least a third as much of a member of struct rank_times as any has. */
static struct rank_list ranks_with_much(const struct study *study, size_t offset, double *most)
{
    struct rank_list ranks = {0}, one = {(int[]){0}, 1};
    *most = 0;
    for (*one.ranks = 0; *one.ranks < study->run->ranks; ++*one.ranks)
        *most = fmax(*most, mean_time(study, &one, offset));
    for (*one.ranks = 0; *most > 0 && *one.ranks < study->run->ranks; ++*one.ranks)
        if (mean_time(study, &one, offset) >= *most / 3)
            rank_list_add(&ranks, *one.ranks);
    return ranks;
}

void find_suspensions(struct study *study)
{
    double longest, lost = 0;
    struct rank_list ranks =
        ranks_with_much(study, offsetof(struct rank_times, suspended), &longest);
    /* Others lose as much, as far as they wait for these. */
    for (int rank = 0; rank < study->run->ranks; rank++) {
        const struct rank_times *times = &study->rank[rank];
        lost +=
            times->measured ? fmin(longest, times->suspended + study->run_time - times->useful) : 0;
    }
    if (ranks.count && longest >= SUSPENSION_THAT_MATTERS * study->run_time) {
        struct finding finding = {
            .kind = "suspended",
            .text = memory_format(
                "%s stood still for %s%s, stopped by a signal or frozen, as under gang scheduling "
                "or a debugger. That is no fault of the code.",
                rank_list_text(&ranks, true), ranks.count > 1 ? "up to " : "", time_text(longest)),
            .cost_ns = cell_of_time(lost),
            .evidence = EVIDENCE_RANKS};
        study_add_finding(study, finding, &ranks, NULL);
    }
    rank_list_clear(&ranks);
}

static double bypassed_time(const struct study *study)
{
    double sum = 0;
    for (int rank = 0; rank < study->run->ranks; rank++)
        sum += study->rank[rank].bypassed;
    return sum;
}

bool mpi_was_bypassed(const struct study *study)
{
    return bypassed_time(study) > BYPASS_THAT_MATTERS * study->rank_time;
}

static void add_unmeasured(struct study *study, const struct rank_list *ranks, const char *text)
{
    struct finding finding = {.kind = "unmeasured",
                              .text = text,
                              .cost_ns = INSTR_NOT_MEASURED,
                              .evidence = EVIDENCE_QUALITY};
    study_add_finding(study, finding, ranks, NULL);
}

static void find_bypassed_mpi(struct study *study)
{
    if (!mpi_was_bypassed(study))
        return;
    double most, all = bypassed_time(study);
    struct rank_list ranks = ranks_with_much(study, offsetof(struct rank_times, bypassed), &most);
    add_unmeasured(study, &ranks,
                   memory_format("Samples show about %s (%s of all ranks' time) in MPI calls that "
                                 "went past instr, so their counts, waiting and the efficiencies "
                                 "are not known. That happens to code that is loaded with "
                                 "RTLD_DEEPBIND, or that calls PMPI_ functions; 'instr report "
                                 "--tree' shows which.",
                                 time_text(all), units_percent(all / study->rank_time).text));
    rank_list_clear(&ranks);
}

static void find_unmeasured_threads(struct study *study)
{
    struct rank_list ranks = {0};
    double all = 0;
    EACH_ROW (row, profile_table(study->profile, "core/process")) {
        all += fmax(row_value(row, "unmeasured_cpu"), 0);
        if (row_value(row, "unmeasured_cpu") >= CPU_THAT_MATTERS * study->run_time)
            rank_list_add(&ranks, (int)row_cell(row, "rank"));
    }
    if (all >= CPU_THAT_MATTERS * study->rank_time)
        add_unmeasured(
            study, &ranks,
            memory_format("%s of CPU time is in no measured thread, and so in no call "
                          "path. instr misses threads that the C library starts for "
                          "timers and asynchronous I/O, and those made by clone or under "
                          "RTLD_DEEPBIND; one that marks a region is measured from then on.",
                          time_text(all)));
    rank_list_clear(&ranks);
}

void find_unmeasured_time(struct study *study)
{
    find_bypassed_mpi(study);
    find_unmeasured_threads(study);
}
