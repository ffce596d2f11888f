#include "diagnose/imbalance.h"

#include "diagnose/efficiency.h"
#include "present/units.h"
#include "store/memory.h"

#include <string.h>

/* The part of all ranks' time that must be lost, in a run that is long enough to judge. */
static const double LEAST_LOSS = 0.08;

bool imbalance_measure(const struct study *study, struct imbalance *imbalance)
{
    struct usefulness sums = run_usefulness(study);
    *imbalance = (struct imbalance){.loss = sums.most_useful * sums.ranks - sums.useful};
    if (sums.ranks < 2 || imbalance->loss < LEAST_LOSS * study->rank_time)
        return false;

    double threshold = (sums.most_useful + sums.useful / sums.ranks) / 2;
    struct rank_list *busiest = &imbalance->busiest;
    for (int rank = 0; rank < study->run->ranks; rank++)
        if (study->rank[rank].useful >= threshold)
            rank_list_add(busiest, rank);
    double count = (double)busiest->count;
    imbalance->busy = MEAN_TIME(study, busiest, useful);
    imbalance->others = ratio_of(sums.useful - imbalance->busy * count, sums.ranks - count);

    double gap = imbalance->busy - imbalance->others;
    imbalance->culprit = excess_over_run(study, busiest);
    if (imbalance->culprit.function &&
        imbalance->culprit.sampled >= cpu_share_of(study, busiest) * gap / 3)
        return true;
    imbalance->culprit = (struct culprit){0};
    imbalance->off_cpu = was_off_cpu(study, busiest, gap);
    if (imbalance->off_cpu || !(MEAN_TIME(study, busiest, preempted) >= gap / 4))
        return true;
    rank_list_clear(busiest);
    return false;
}

const char *imbalance_text(const struct imbalance *imbalance)
{
    const char *where = "";
    if (imbalance->culprit.function)
        where = memory_format(", with the excess in %s", culprit_text(&imbalance->culprit));
    else if (imbalance->off_cpu)
        where = ", with the excess asleep or in the kernel";
    return memory_format("%s spend%s %s outside MPI against %s on the others%s",
                         rank_list_text(&imbalance->busiest, true),
                         imbalance->busiest.count == 1 ? "s" : "", time_text(imbalance->busy),
                         time_text(imbalance->others), where);
}

/* Whether an earlier finding already tells this story. */
static bool is_explained(const struct study *study, const struct imbalance *imbalance)
{
    const struct profile_function *function = imbalance->culprit.function;
    double explained = 0;
    for (size_t i = 0; i < study->finding_count; i++) {
        const struct finding *finding = &study->findings[i];
        bool about_them =
            strcmp(finding->kind, "small_messages") == 0 || strcmp(finding->kind, "polling") == 0;
        for (size_t j = 0; j < finding->rank_count; j++)
            about_them |= rank_list_has(&imbalance->busiest, finding->ranks[j]);
        if (!about_them || (function && strcmp(finding->kind, "placement") == 0))
            continue;
        if (function && finding->function == function->name)
            return true;
        explained += fmax(cell_value(finding->cost_ns), 0);
    }
    return explained >= imbalance->loss / 3;
}

void find_load_imbalance(struct study *study)
{
    struct imbalance imbalance;
    if (study_has_finding(study, "deadlock") || !imbalance_measure(study, &imbalance))
        return;
    if (!is_explained(study, &imbalance)) {
        struct finding finding = {
            .kind = "load_imbalance",
            .text =
                memory_format("%s. Dividing the work evenly would save up to %s over all ranks.",
                              imbalance_text(&imbalance), time_text(imbalance.loss)),
            .cost_ns = cell_of_time(imbalance.loss),
            .evidence = imbalance.culprit.function ? EVIDENCE_FUNCTION : EVIDENCE_RANKS,
        };
        culprit_mark(&imbalance.culprit, &finding);
        study_add_finding(study, finding, &imbalance.busiest, NULL);
    }
    rank_list_clear(&imbalance.busiest);
}
