/* Findings about where ranks run: on shared cores, across NUMA nodes, or beside idle cores. */
#include "diagnose/ranges.h"
#include "diagnose/rows.h"
#include "diagnose/study.h"
#include "present/units.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CPUS = 8192, LEAST_IDLE_CORES = 4 };

/* A rank that is kept off its CPU for this part of the run has a rival for it. */
static const double CONTENDED = 0.35;

/* Unbound ranks that have a CPU each collide if they are off it for this part of the run. They
 * migrate if a busy thread moves this often a second, and the rank this often in all. */
static const double COLLIDING = 0.1;
enum { MIGRATIONS_PER_SECOND = 10, LEAST_MIGRATIONS = 20 };

struct cpu_set {
    uint64_t bits[MOST_CPUS / 64];
};

struct seat {
    int64_t host;
    int rank;
    const char *cpus, *allowed;
    int64_t core_set[2]; /* its packages and cores: cores are numbered within a package */
    int numa_nodes;
    int64_t core_count, node_cores, node_cpus;
    bool is_unbound;
};

/* One kind of fault, with the first host that has it as an example. */
struct fault {
    struct rank_list ranks;
    double cost;
    const char *example;
};

struct survey {
    struct study *study;
    struct seat *seats;
    size_t seat_count;
    int idle_hosts;
    struct fault crowded, siblings, spanning, idle, contended, unbound;
    double *migrations; /* by rank */
};

static void add_list(struct cpu_set *set, const char *list)
{
    for (long cpu, last; next_range(&list, MOST_CPUS, &cpu, &last);)
        for (; cpu <= last; cpu++)
            set->bits[cpu / 64] |= (uint64_t)1 << cpu % 64;
}

static int set_size(const struct cpu_set *set)
{
    int size = 0;
    for (size_t i = 0; i < MOST_CPUS / 64; i++)
        size += set->bits[i] ? __builtin_popcountll(set->bits[i]) : 0;
    return size;
}

static int list_size(const char *list)
{
    struct cpu_set set = {0};
    add_list(&set, list);
    return set_size(&set);
}

static int visit_placement(const struct table *rows, int rank, void *user)
{
    struct survey *survey = user;
    const char *cpus = table_rows(rows) ? table_text(rows, 0, table_column(rows, "cpus")) : "";
    const char *bound_by = *cpus ? table_text(rows, 0, table_column(rows, "bound_by")) : "";
    if (strcmp(bound_by, "instr") == 0)
        survey->study->rank[rank].pinned_by = table_text(rows, 0, table_column(rows, "policy"));
    if (*cpus)
        survey->seats[survey->seat_count++] = (struct seat){
            .host = string_id(survey->study->run->rank[rank].host),
            .rank = rank,
            .cpus = cpus,
            .core_set = {table_cell(rows, 0, table_column(rows, "packages")),
                         table_cell(rows, 0, table_column(rows, "cores"))},
            .core_count = table_cell(rows, 0, table_column(rows, "core_count")),
            .allowed = table_text(rows, 0, table_column(rows, "allowed_cpus")),
            .numa_nodes = list_size(table_text(rows, 0, table_column(rows, "numa"))),
            .node_cores = table_cell(rows, 0, table_column(rows, "node_cores")),
            .node_cpus = table_cell(rows, 0, table_column(rows, "node_cpus")),
            .is_unbound = strcmp(bound_by, "none") == 0,
        };
    return 0;
}

static int visit_process(const struct table *rows, int rank, void *migrations)
{
    EACH_ROW (row, rows)
        ((double *)migrations)[rank] = row_value(row, "migrations");
    return 0;
}

static int compare_seats(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
    int order = a->host == b->host ? 0 : strcmp(string_text(a->host), string_text(b->host));
    if (!order)
        order = strcmp(a->cpus, b->cpus);
    return order ? order : a->rank - b->rank;
}

static int busy_threads(const struct survey *survey, const struct seat *seats, size_t count)
{
    int threads = 0;
    for (size_t i = 0; i < count; i++)
        threads += survey->study->rank[seats[i].rank].busy_threads;
    return threads;
}

static void add_fault(struct fault *fault, const struct seat *seats, size_t count,
                      const char *example)
{
    for (size_t i = 0; i < count; i++)
        rank_list_add(&fault->ranks, seats[i].rank);
    if (!fault->example)
        fault->example = example;
}

/* Returns whether these ranks' threads outnumber the CPUs that they have between them. */
static bool check_crowding(struct survey *survey, const struct seat *seats, size_t count, int cpus,
                           int spare_cpus)
{
    int threads = busy_threads(survey, seats, count);
    if (threads <= cpus || !cpus)
        return false;
    for (size_t i = 0; i < count; i++) {
        double preempted = survey->study->rank[seats[i].rank].preempted;
        survey->study->rank[seats[i].rank].lacks_cpus = true;
        survey->crowded.cost +=
            isnan(preempted) ? survey->study->run_time * (1 - (double)cpus / threads) : preempted;
    }
    const char *spare = spare_cpus > 0 ? memory_format(" while %d more %s idle", spare_cpus,
                                                       spare_cpus == 1 ? "is" : "are")
                                       : "";
    add_fault(&survey->crowded, seats, count,
              memory_format("on %s, %d busy %s share %d CPU%s%s", string_text(seats->host), threads,
                            (size_t)threads == count ? "ranks" : "threads", cpus, plural(cpus),
                            spare));
    return true;
}

static int count_cores(const struct seat *seats, size_t count)
{
    struct keyset sets = {.width = 2};
    int cores = 0;
    for (size_t i = 0; i < count; i++) {
        size_t known = sets.count;
        if (keyset_add(&sets, seats[i].core_set) == known && seats[i].core_count > 0)
            cores += seats[i].core_count < MOST_CPUS ? (int)seats[i].core_count : MOST_CPUS;
    }
    keyset_clear(&sets);
    return cores;
}

static void check_cores(struct survey *survey, const struct seat *seats, size_t count,
                        int allowed_cpus)
{
    int used_cores = count_cores(seats, count);
    if (seats->node_cores <= 0 || seats->node_cpus < seats->node_cores || !used_cores)
        return;
    int cores = (int)(allowed_cpus * (double)seats->node_cores / (double)seats->node_cpus);
    int threads = busy_threads(survey, seats, count);
    const char *host = string_text(seats->host);
    if (threads > used_cores && threads <= cores)
        add_fault(&survey->siblings, seats, count,
                  memory_format("on %s, %d busy threads have %d of the %d cores", host, threads,
                                used_cores, cores));
    if (2 * threads > cores || cores - threads < LEAST_IDLE_CORES ||
        !survey->study->rank[seats->rank].has_clocks)
        return;
    survey->idle_hosts++;
    add_fault(&survey->idle, seats, count,
              memory_format("on %s, %d of %d cores have work", host, threads, cores));
}

/* For the ranks of a host that has a CPU for each busy thread. */
static void check_unbound(struct survey *survey, const struct seat *seat)
{
    const struct study *study = survey->study;
    const struct rank_times *times = &study->rank[seat->rank];
    double migrations = survey->migrations[seat->rank];
    const char *host = string_text(seat->host);
    if (times->preempted > COLLIDING * study->run_time) {
        add_fault(&survey->unbound, seat, 1,
                  memory_format("on %s, rank %d is kept off its CPU for %s of the run, by other "
                                "ranks or other processes",
                                host, seat->rank,
                                units_percent(times->preempted / study->run_time).text));
        survey->unbound.cost += times->preempted;
    } else if (migrations >= LEAST_MIGRATIONS &&
               migrations >= MIGRATIONS_PER_SECOND * times->busy_threads * study->run_time / 1e9) {
        add_fault(&survey->unbound, seat, 1,
                  memory_format("on %s, rank %d moves to another CPU %.0f times, and leaves its "
                                "caches behind",
                                host, seat->rank, migrations));
    }
}

/* Threads that pinning gave fewer cores than other ranks have are slower for that. */
static void note_smaller_shares(struct study *study, const struct seat *seats, size_t count)
{
    int64_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = seats[i].core_count > most ? seats[i].core_count : most;
    for (size_t i = 0; i < count; i++)
        study->rank[seats[i].rank].lacks_cpus |=
            seats[i].core_count < most && study->rank[seats[i].rank].busy_threads > 1;
}

static void check_host(struct survey *survey, const struct seat *seats, size_t count)
{
    struct cpu_set cpus = {0}, allowed = {0};
    for (size_t i = 0; i < count; i++) {
        add_list(&cpus, seats[i].cpus);
        add_list(&allowed, seats[i].allowed);
    }
    int spare = set_size(&allowed) - set_size(&cpus);
    bool crowded = false;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && seats[end].cpus == seats[first].cpus)
            end++;
        crowded |=
            check_crowding(survey, seats + first, end - first, list_size(seats[first].cpus), spare);
    }
    note_smaller_shares(survey->study, seats, count);
    if (crowded || check_crowding(survey, seats, count, set_size(&cpus), spare))
        return;
    check_cores(survey, seats, count, set_size(&allowed));
    for (size_t i = 0; i < count && count > 1; i++)
        if (seats[i].is_unbound && seats[i].core_count >= (int64_t)count)
            check_unbound(survey, &seats[i]);
}

static void check_rank(struct survey *survey, const struct seat *seat)
{
    const struct study *study = survey->study;
    if (seat->numa_nodes > 1 && study->run->ranks > 1)
        add_fault(&survey->spanning, seat, 1,
                  memory_format("rank %d may run on CPUs %s, in %d of them", seat->rank, seat->cpus,
                                seat->numa_nodes));
    double preempted = study->rank[seat->rank].preempted;
    if (preempted > CONTENDED * study->run_time &&
        !rank_list_has(&survey->crowded.ranks, seat->rank) &&
        !rank_list_has(&survey->unbound.ranks, seat->rank)) {
        survey->study->rank[seat->rank].lacks_cpus = true;
        add_fault(&survey->contended, seat, 1,
                  memory_format("on %s, rank %d is kept off its CPU for %s of the run",
                                string_text(seat->host), seat->rank,
                                units_percent(preempted / study->run_time).text));
        survey->contended.cost += preempted;
    }
}

/* A rank loses nothing by being off its CPU in time that another finding counts as lost anyway. */
static double share_not_yet_lost(const struct study *study)
{
    double lost = 0;
    for (size_t i = 0; i < study->finding_count; i++)
        if (study->findings[i].evidence != EVIDENCE_PLACEMENT)
            lost += fmax(cell_value(study->findings[i].cost_ns), 0);
    return fmax(1 - lost / study->rank_time, 0);
}

static void report(struct study *study, struct fault *fault, const char *what, const char *advice)
{
    if (!fault->ranks.count)
        return;
    fault->cost *= share_not_yet_lost(study);
    const char *cost = fault->cost > 0 ? memory_format(" Waiting for a CPU costs about %s:",
                                                       time_text(fault->cost))
                                       : " To cure it,";
    struct finding finding = {
        .kind = "placement",
        .text = memory_format("%s (%s): %s.%s %s.", what, rank_list_text(&fault->ranks, false),
                              fault->example, cost, advice),
        .cost_ns = fault->cost > 0 ? cell_of_time(fault->cost) : INSTR_NOT_MEASURED,
        .evidence = EVIDENCE_PLACEMENT,
    };
    study_add_finding(study, finding, &fault->ranks, NULL);
    rank_list_clear(&fault->ranks);
}

void find_bad_placement(struct study *study)
{
    struct survey survey = {study,
                            .seats = memory_array((size_t)study->run->ranks, sizeof(struct seat)),
                            .migrations = memory_array((size_t)study->run->ranks, sizeof(double))};
    profile_each_rank(study->profile, "os/process", visit_process, survey.migrations);
    profile_each_rank(study->profile, "core/placement", visit_placement, &survey);
    qsort(survey.seats, survey.seat_count, sizeof(struct seat), compare_seats);
    for (size_t first = 0, end = 0; first < survey.seat_count; first = end) {
        while (end < survey.seat_count && survey.seats[end].host == survey.seats[first].host)
            end++;
        check_host(&survey, survey.seats + first, end - first);
    }
    for (size_t i = 0; i < survey.seat_count; i++)
        check_rank(&survey, &survey.seats[i]);
    free(survey.seats);
    free(survey.migrations);
    /* A small job, or what is left over of a large one, cannot fill its host. */
    if (survey.idle_hosts < 2)
        rank_list_clear(&survey.idle.ranks);

    report(study, &survey.crowded, "CPUs are shared",
           "start fewer ranks or threads on a host, or bind each rank to cores of its own");
    report(study, &survey.unbound, "Ranks are not bound to cores",
           "bind them with the launcher, or with `instr run --pin auto`");
    report(study, &survey.contended, "Other processes take the CPUs",
           "run on cores that nothing else uses");
    report(study, &survey.siblings, "Cores are shared while others are idle",
           "bind to cores rather than to hardware threads");
    report(study, &survey.spanning, "Memory may be remote, as the binding spans NUMA nodes",
           "bind each rank within one NUMA node, for instance with INSTR_PIN=numa");
    report(study, &survey.idle, "Cores are left idle",
           "start more ranks or threads on each host, unless memory forbids it");
}

void name_pinning_in_findings(struct study *study)
{
    for (size_t number = 0; number < study->finding_count; number++) {
        struct finding *finding = &study->findings[number];
        const char *policy = NULL;
        for (size_t i = 0; i < finding->rank_count && !policy; i++) {
            const struct rank_times *rank = &study->rank[finding->ranks[i]];
            if (finding->evidence == EVIDENCE_PLACEMENT ||
                (rank->lacks_cpus && finding->evidence != EVIDENCE_QUALITY &&
                 finding->evidence != EVIDENCE_OPEN_CALLS))
                policy = rank->pinned_by;
        }
        if (policy)
            finding->text = memory_format("%s INSTR_PIN=%s chose these CPUs, and may be the cause: "
                                          "compare with a run without it.",
                                          finding->text, policy);
    }
}
