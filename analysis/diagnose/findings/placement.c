/* Findings about where ranks run: on shared cores, across NUMA nodes, or beside idle cores. */
#include "base/ranges.h"
#include "diagnose/findings/findings.h"
#include "schema/core.h"
#include "schema/os.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CPUS = 8192, LEAST_IDLE_CORES = 4 };

/* Unbound ranks that have a CPU each collide if they are off it for this part of the run. They
 * migrate if a busy thread moves this often a second, and the rank this often in all. */
static const double COLLIDING = 0.1;
enum { MIGRATIONS_PER_SECOND = 10, LEAST_MIGRATIONS = 20 };

struct cpu_set {
    uint64_t bits[MOST_CPUS / 64];
};

struct binding {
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
    const char *subject;
    double figures[3];
};

struct survey {
    const struct job *job;
    struct binding *bindings;
    size_t binding_count;
    int idle_hosts;
    struct fault crowded, siblings, spanning, idle, colliding, migrating;
    double *migrations;     /* by rank, like the next two */
    const char **pinned_by; /* INSTR_PIN, if that moved it; else NULL */
    bool *lacks_cpus;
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
        survey->pinned_by[rank] = table_text(rows, 0, table_column(rows, "policy"));
    if (*cpus)
        survey->bindings[survey->binding_count++] = (struct binding){
            .host = string_id(survey->job->run->rank[rank].host),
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

static int compare_bindings(const void *left, const void *right)
{
    const struct binding *a = left, *b = right;
    int order = a->host == b->host ? 0 : strcmp(string_text(a->host), string_text(b->host));
    if (!order)
        order = strcmp(a->cpus, b->cpus);
    return order ? order : a->rank - b->rank;
}

static int busy_threads(const struct survey *survey, const struct binding *bindings, size_t count)
{
    int threads = 0;
    for (size_t i = 0; i < count; i++)
        threads += survey->job->rank[bindings[i].rank].busy_threads;
    return threads;
}

static void add_fault(struct fault *fault, const struct binding *bindings, size_t count,
                      double first, double second, double third)
{
    if (!fault->ranks.count)
        *fault = (struct fault){.subject = string_text(bindings->host),
                                .figures = {first, second, third}};
    for (size_t i = 0; i < count; i++)
        rank_list_add(&fault->ranks, bindings[i].rank);
}

/* Returns whether these ranks' threads outnumber the CPUs that they have between them. */
static bool check_crowding(struct survey *survey, const struct binding *bindings, size_t count,
                           int cpus, int spare_cpus)
{
    int threads = busy_threads(survey, bindings, count);
    if (threads <= cpus || !cpus)
        return false;
    for (size_t i = 0; i < count; i++)
        survey->lacks_cpus[bindings[i].rank] = true;
    add_fault(&survey->crowded, bindings, count, threads, cpus, spare_cpus);
    return true;
}

static int count_cores(const struct binding *bindings, size_t count)
{
    struct keyset sets = {.width = 2};
    int cores = 0;
    for (size_t i = 0; i < count; i++) {
        size_t known = sets.count;
        if (keyset_add(&sets, bindings[i].core_set) == known && bindings[i].core_count > 0)
            cores += bindings[i].core_count < MOST_CPUS ? (int)bindings[i].core_count : MOST_CPUS;
    }
    keyset_clear(&sets);
    return cores;
}

static void check_cores(struct survey *survey, const struct binding *bindings, size_t count,
                        int allowed_cpus)
{
    int used_cores = count_cores(bindings, count);
    if (bindings->node_cores <= 0 || bindings->node_cpus < bindings->node_cores || !used_cores)
        return;
    int cores = (int)(allowed_cpus * (double)bindings->node_cores / (double)bindings->node_cpus);
    int threads = busy_threads(survey, bindings, count);
    if (threads > used_cores && threads <= cores)
        add_fault(&survey->siblings, bindings, count, threads, used_cores, cores);
    if (2 * threads > cores || cores - threads < LEAST_IDLE_CORES ||
        !survey->job->rank[bindings->rank].has_clocks)
        return;
    survey->idle_hosts++;
    add_fault(&survey->idle, bindings, count, threads, cores, NAN);
}

/* For the ranks of a host that has a CPU for each busy thread. */
static void check_unbound(struct survey *survey, const struct binding *binding)
{
    const struct job *job = survey->job;
    const struct rank_times *times = &job->rank[binding->rank];
    double migrations = survey->migrations[binding->rank];
    if (times->preempted > COLLIDING * job->run_time)
        add_fault(&survey->colliding, binding, 1, binding->rank, times->preempted / job->run_time,
                  NAN);
    else if (migrations >= LEAST_MIGRATIONS &&
             migrations >= MIGRATIONS_PER_SECOND * times->busy_threads * job->run_time / 1e9)
        add_fault(&survey->migrating, binding, 1, binding->rank, migrations, NAN);
}

/* Threads that pinning gave fewer cores than other ranks have are slower for that. */
static void note_smaller_shares(struct survey *survey, const struct binding *bindings, size_t count)
{
    int64_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = bindings[i].core_count > most ? bindings[i].core_count : most;
    for (size_t i = 0; i < count; i++)
        survey->lacks_cpus[bindings[i].rank] |=
            bindings[i].core_count < most && survey->job->rank[bindings[i].rank].busy_threads > 1;
}

static void check_host(struct survey *survey, const struct binding *bindings, size_t count)
{
    struct cpu_set cpus = {0}, allowed = {0};
    for (size_t i = 0; i < count; i++) {
        add_list(&cpus, bindings[i].cpus);
        add_list(&allowed, bindings[i].allowed);
    }
    int spare = set_size(&allowed) - set_size(&cpus);
    bool crowded = false;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && bindings[end].cpus == bindings[first].cpus)
            end++;
        crowded |= check_crowding(survey, bindings + first, end - first,
                                  list_size(bindings[first].cpus), spare);
    }
    note_smaller_shares(survey, bindings, count);
    if (crowded || check_crowding(survey, bindings, count, set_size(&cpus), spare))
        return;
    check_cores(survey, bindings, count, set_size(&allowed));
    for (size_t i = 0; i < count && count > 1; i++)
        if (bindings[i].is_unbound && bindings[i].core_count >= (int64_t)count)
            check_unbound(survey, &bindings[i]);
}

/* The first fault that makes ranks wait for a CPU takes the account's price for that. */
static void report(struct findings *findings, struct fault *fault, const char *variant,
                   bool is_preemption)
{
    if (!fault->ranks.count)
        return;
    struct finding *finding = NULL;
    for (size_t i = 0; is_preemption && i < findings->count; i++)
        if (strcmp(findings->all[i].kind, "placement") == 0 &&
            findings->all[i].evidence != EVIDENCE_PLACEMENT)
            finding = &findings->all[i];
    if (finding)
        rank_list_clear(&finding->ranks);
    else
        finding = findings_add(findings, "placement", variant, EVIDENCE_PLACEMENT, fault->ranks);
    finding->variant = variant;
    finding->evidence = EVIDENCE_PLACEMENT;
    finding->ranks = fault->ranks;
    finding->subject = fault->subject;
    memcpy(finding->figures, fault->figures, sizeof fault->figures);
}

/* Preemption that no binding explains is the work of other processes. */
static void blame_other_processes(const struct survey *survey, struct finding *finding)
{
    const struct job *job = survey->job;
    int worst = finding->ranks.count ? finding->ranks.ranks[0] : 0;
    for (size_t i = 0; i < finding->ranks.count; i++) {
        int rank = finding->ranks.ranks[i];
        worst = job->rank[rank].preempted > job->rank[worst].preempted ? rank : worst;
        survey->lacks_cpus[rank] = true;
    }
    finding->variant = "contended";
    finding->evidence = EVIDENCE_PLACEMENT;
    finding->subject = job->run->rank[worst].host;
    finding->figures[0] = worst;
    finding->figures[1] = job->rank[worst].preempted / job->run_time;
}

static void name_pinning(const struct survey *survey, struct finding *finding)
{
    for (size_t i = 0; i < finding->ranks.count && !finding->pinning; i++) {
        int rank = finding->ranks.ranks[i];
        if (finding->evidence == EVIDENCE_PLACEMENT ||
            (survey->lacks_cpus[rank] && finding->evidence != EVIDENCE_QUALITY))
            finding->pinning = survey->pinned_by[rank];
    }
}

static void check_all(struct survey *survey)
{
    const struct job *job = survey->job;
    profile_each_rank(job->profile, TABLE_OS_PROCESS, visit_process, survey->migrations);
    profile_each_rank(job->profile, TABLE_CORE_PLACEMENT, visit_placement, survey);
    struct binding *bindings = survey->bindings;
    qsort(bindings, survey->binding_count, sizeof *bindings, compare_bindings);
    for (size_t first = 0, end = 0; first < survey->binding_count; first = end) {
        while (end < survey->binding_count && bindings[end].host == bindings[first].host)
            end++;
        check_host(survey, bindings + first, end - first);
    }
    for (size_t i = 0; i < survey->binding_count; i++)
        if (bindings[i].numa_nodes > 1 && job->run->ranks > 1)
            add_fault(&survey->spanning, &bindings[i], 1, bindings[i].rank, bindings[i].numa_nodes,
                      NAN);
    /* A small job, or what is left over of a large one, cannot fill its host. */
    if (survey->idle_hosts < 2)
        rank_list_clear(&survey->idle.ranks);
}

void findings_from_placement(struct findings *findings)
{
    size_t ranks = (size_t)findings->job->run->ranks;
    struct survey survey = {findings->job, .bindings = memory_array(ranks, sizeof(struct binding)),
                            .migrations = memory_array(ranks, sizeof(double)),
                            .pinned_by = memory_array(ranks, sizeof(char *)),
                            .lacks_cpus = memory_array(ranks, sizeof(bool))};
    if (findings->job->run_time >= FINDINGS_LEAST_RUN_NS)
        check_all(&survey);
    report(findings, &survey.crowded, "crowded", true);
    report(findings, &survey.colliding, "colliding", true);
    report(findings, &survey.migrating, "migrating", false);
    report(findings, &survey.siblings, "siblings", false);
    report(findings, &survey.spanning, "spanning", false);
    report(findings, &survey.idle, "idle", false);
    for (struct finding *finding = findings->all;
         finding && finding < findings->all + findings->count; finding++) {
        if (strcmp(finding->kind, "placement") == 0 && finding->evidence != EVIDENCE_PLACEMENT)
            blame_other_processes(&survey, finding);
        name_pinning(&survey, finding);
    }
    free(survey.bindings);
    free(survey.migrations);
    free(survey.pinned_by);
    free(survey.lacks_cpus);
}
