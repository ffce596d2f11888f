#include "topology/pinning.h"

#include "base/error.h"

static const struct {
    enum instr_level level;
    const char *name;
} targets[] = {
    [INSTR_PIN_CORE] = {INSTR_CORE, "core"},
    [INSTR_PIN_L3] = {INSTR_L3, "level 3 cache"},
    [INSTR_PIN_NUMA] = {INSTR_NUMA, "NUMA node"},
    [INSTR_PIN_PACKAGE] = {INSTR_PACKAGE, "package"},
};

/* The indexes of the objects that have a CPU in `cpus`. */
static struct instr_cpus objects_of(const struct instr_node *node, enum instr_level level,
                                    const struct instr_cpus *cpus)
{
    struct instr_cpus objects = {0};
    for (int i = 0; i < node->cpu_count; i++)
        if (instr_cpus_has(cpus, node->cpus[i].number))
            instr_cpus_add(&objects, node->cpus[i].index[level]);
    return objects;
}

int instr_pinning_count(const struct instr_node *node, enum instr_level level,
                        const struct instr_cpus *cpus)
{
    struct instr_cpus objects = objects_of(node, level, cpus);
    return instr_cpus_count(&objects);
}

/* Of the objects that `among` touches, takes those from the `first`th up to the `end`th, and gives
 * their CPUs that are `within`. */
static struct instr_cpus slice(const struct instr_node *node, enum instr_level level,
                               const struct instr_cpus *among, int first, int end,
                               const struct instr_cpus *within)
{
    struct instr_cpus objects = objects_of(node, level, among), taken = {0}, cpus = {0};
    for (int index = 0, position = 0; index < node->counts[level]; index++)
        if (instr_cpus_has(&objects, index) && position++ >= first && position <= end)
            instr_cpus_add(&taken, index);
    for (int i = 0; i < node->cpu_count; i++)
        if (instr_cpus_has(&taken, node->cpus[i].index[level]) &&
            instr_cpus_has(within, node->cpus[i].number))
            instr_cpus_add(&cpus, node->cpus[i].number);
    return cpus;
}

static bool knows_job(const struct instr_launch *launch)
{
    return instr_cpus_count(&launch->job) > 0;
}

/* Where the job's ranks on this node can be: its cgroup, or less if it was started by taskset. */
static struct instr_cpus job_cpus(const struct instr_node *node, const struct instr_launch *launch)
{
    struct instr_cpus cpus = {0};
    for (int i = 0; i < node->cpu_count; i++) {
        int number = node->cpus[i].number;
        if (instr_cpus_has(&launch->cpus, number) ||
            (instr_cpus_has(&node->allowed, number) &&
             (!knows_job(launch) || instr_cpus_has(&launch->job, number))))
            instr_cpus_add(&cpus, number);
    }
    return cpus;
}

/* A launcher that may run where its rank may not has made a cgroup, perhaps for this rank alone. */
static bool is_confined_by_launcher(const struct instr_launch *launch,
                                    const struct instr_node *node)
{
    for (int i = 0; i < node->cpu_count; i++)
        if (instr_cpus_has(&launch->job, node->cpus[i].number) &&
            !instr_cpus_has(&node->allowed, node->cpus[i].number))
            return true;
    return false;
}

bool instr_launch_is_bound(const struct instr_launch *launch, const struct instr_node *node)
{
    struct instr_cpus job = job_cpus(node, launch);
    return launch->bound || !instr_cpus_equal(&launch->cpus, &job) ||
           is_confined_by_launcher(launch, node);
}

static bool knows_node_rank(const struct instr_launch *launch)
{
    return launch->node_rank >= 0 && launch->node_rank < launch->node_ranks;
}

/* Where a rank's part begins, when `count` things are dealt out evenly and in order. */
static int start_of_part(int rank, int ranks, int count)
{
    return (int)((int64_t)rank * count / ranks);
}

static int fastest_kind(const struct instr_node *node, const struct instr_cpus *cpus)
{
    int kind = 0;
    for (int i = 0; i < node->cpu_count; i++)
        if (instr_cpus_has(cpus, node->cpus[i].number) && node->cpus[i].kind > kind)
            kind = node->cpus[i].kind;
    return kind;
}

static struct instr_cpus of_kind(const struct instr_node *node, const struct instr_cpus *cpus,
                                 int kind)
{
    struct instr_cpus those = {0};
    for (int i = 0; i < node->cpu_count; i++)
        if (instr_cpus_has(cpus, node->cpus[i].number) && node->cpus[i].kind == kind)
            instr_cpus_add(&those, node->cpus[i].number);
    return those;
}

static bool has_core_for_each(const struct instr_node *node, const struct instr_launch *launch)
{
    return knows_node_rank(launch) &&
           launch->node_ranks <= instr_pinning_count(node, INSTR_CORE, &launch->cpus);
}

/* Each kind of core is dealt out by itself, the fastest first. While a kind has too few for all,
 * the first ranks get one each and drop out. So no rank has only slow cores while fast ones idle.
 */
static struct instr_cpus share_of_cores(const struct instr_node *node,
                                        const struct instr_launch *launch)
{
    struct instr_cpus share = {0};
    int rank = launch->node_rank, ranks = launch->node_ranks;
    bool all_have_one = false;
    for (int kind = fastest_kind(node, &launch->cpus); kind >= 0; kind--) {
        struct instr_cpus cpus = of_kind(node, &launch->cpus, kind);
        int cores = instr_pinning_count(node, INSTR_CORE, &cpus);
        all_have_one |= cores >= ranks;
        if (!all_have_one && rank < cores)
            return slice(node, INSTR_CORE, &cpus, rank, rank + 1, &cpus);
        if (!all_have_one) {
            rank -= cores;
            ranks -= cores;
            continue;
        }
        struct instr_cpus part = slice(node, INSTR_CORE, &cpus, start_of_part(rank, ranks, cores),
                                       start_of_part(rank + 1, ranks, cores), &cpus);
        for (size_t i = 0; i < sizeof share.words / sizeof *share.words; i++)
            share.words[i] |= part.words[i];
    }
    return share;
}

static int common_multiple(int a, int b)
{
    int multiple = a;
    while (multiple % b != 0)
        multiple += a;
    return multiple;
}

/* Ranks are bound to `groups` alike sets of `each` objects, and cannot tell whether they were dealt
 * out in turn or in blocks. This gives those of one group different objects either way. */
static int position_in_group(int rank, int groups, int each)
{
    return (rank + rank / common_multiple(groups, each)) % each;
}

static int pin_to_one(const struct instr_node *node, const struct instr_launch *launch,
                      enum instr_pin pin, struct instr_cpus *chosen)
{
    enum instr_level level = targets[pin].level;
    struct instr_cpus job = job_cpus(node, launch);
    int own = instr_pinning_count(node, level, &launch->cpus);
    int all = instr_pinning_count(node, level, &job);
    if (own == 0)
        return instr_fail(INSTR_EUNSUPPORTED, "this machine shows no %s; choose another INSTR_PIN",
                          targets[pin].name);
    if (own > 1 && !knows_node_rank(launch))
        return instr_fail(INSTR_EUNSUPPORTED, "the launcher does not number the ranks of a node; "
                                              "use its own binding options");
    if (level == INSTR_CORE && own > 1 && own == all && has_core_for_each(node, launch)) {
        struct instr_cpus share = share_of_cores(node, launch);
        struct instr_cpus fastest = of_kind(node, &share, fastest_kind(node, &share));
        *chosen = slice(node, level, &fastest, 0, 1, &fastest);
        return 0;
    }
    int position = 0;
    if (own > 1 && own == all)
        position = start_of_part(launch->node_rank, launch->node_ranks, own);
    else if (own > 1)
        position = position_in_group(launch->node_rank, (all + own - 1) / own, own);
    /* Unless the job's extent is known, the rank's affinity may be all that confines it. */
    bool widen = own == 1 && knows_job(launch);
    *chosen =
        slice(node, level, &launch->cpus, position, position + 1, widen ? &job : &launch->cpus);
    return 0;
}

int instr_pinning_choose(const struct instr_node *node, const struct instr_launch *launch,
                         enum instr_pin pin, struct instr_cpus *chosen)
{
    *chosen = launch->cpus;
    if (pin != INSTR_PIN_AUTO && pin != INSTR_PIN_OFF)
        return pin_to_one(node, launch, pin, chosen);
    if (pin == INSTR_PIN_AUTO && !instr_launch_is_bound(launch, node) &&
        has_core_for_each(node, launch))
        *chosen = share_of_cores(node, launch);
    return 0;
}
