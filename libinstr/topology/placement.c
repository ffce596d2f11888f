#include "topology/placement.h"

#include "base/error.h"
#include "base/seccomp.h"
#include "schema/core.h"
#include "topology/pinning.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const instr_column columns[] = SCHEMA_COLUMNS(TABLE_CORE_PLACEMENT_COLUMNS);

static const char *const policies[] = {
    [INSTR_PIN_AUTO] = "auto", [INSTR_PIN_OFF] = "off",   [INSTR_PIN_CORE] = "core",
    [INSTR_PIN_L3] = "l3",     [INSTR_PIN_NUMA] = "numa", [INSTR_PIN_PACKAGE] = "package",
};

static const instr_host *pinning_host; /* NULL unless there may be something to warn of */
static enum instr_pin pinning_policy;
static int pinned_cpus;

void instr_placement_check_team(int busy_threads)
{
    if (!pinning_host || busy_threads <= pinned_cpus)
        return;
    pinning_host->log(pinning_host, INSTR_LOG_WARNING,
                      "INSTR_PIN=%s leaves %d busy threads %d CPU%s, which can slow them greatly; "
                      "start fewer threads, pin more widely, or set INSTR_PIN=off",
                      policies[pinning_policy], busy_threads, pinned_cpus,
                      pinned_cpus == 1 ? "" : "s");
    pinning_host = NULL;
}

/* Threads with the launch's affinity inherited it, and follow. The others chose their own. */
static void move_other_threads(const struct instr_cpus *from, const struct instr_cpus *to)
{
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        struct instr_cpus own;
        if (thread > 0 && instr_cpus_of_thread(thread, &own) && instr_cpus_equal(&own, from))
            instr_cpus_bind_thread(thread, to);
    }
    closedir(threads);
}

/* Leaves in `actual` what the kernel then says. */
static int pin_rank(const struct instr_node *node, const struct instr_launch *launch,
                    enum instr_pin pin, struct instr_cpus *actual)
{
    struct instr_cpus chosen;
    int result = instr_pinning_choose(node, launch, pin, &chosen);
    if (result < 0 || instr_cpus_equal(&chosen, &launch->cpus))
        return result;
    errno = EPERM;
    if (!instr_seccomp_allows(INSTR_AFFINITY) || !instr_cpus_bind_thread(0, &chosen) ||
        !instr_cpus_of_thread(0, actual))
        return instr_fail(INSTR_ESYSTEM, "the kernel refused: %s; set INSTR_PIN=off",
                          strerror(errno));
    move_other_threads(&launch->cpus, actual);
    if (!instr_cpus_equal(&chosen, actual))
        return instr_fail(INSTR_ESYSTEM, "the kernel gave other CPUs than were asked for");
    return 0;
}

static void print_layout(const struct instr_node *node, FILE *output)
{
    static const char letters[] = {[INSTR_L3] = 'L', [INSTR_NUMA] = 'N', [INSTR_PACKAGE] = 'P'};
    for (int i = 0; i < node->cpu_count; i++) {
        const struct instr_node_cpu *cpu = &node->cpus[i];
        if (i > 0)
            fputc(cpu->index[INSTR_CORE] == cpu[-1].index[INSTR_CORE] ? ',' : ' ', output);
        bool begins = i == 0;
        for (int level = INSTR_PACKAGE; level > INSTR_CORE; level--) {
            begins = begins || cpu->index[level] != cpu[-1].index[level];
            if (begins && cpu->index[level] >= 0)
                fprintf(output, "%c%d ", letters[level], cpu->os_number[level]);
        }
        fprintf(output, "%d", cpu->number);
    }
}

/* A string cell for a list of CPUs, or else for the node's layout. */
static int64_t text_cell(const instr_host *host, const struct instr_cpus *cpus,
                         const struct instr_node *node)
{
    char *text = NULL;
    size_t length;
    FILE *output = open_memstream(&text, &length);
    if (!output)
        return 0;
    if (cpus)
        instr_cpus_print(cpus, output);
    else
        print_layout(node, output);
    int64_t cell = fclose(output) == 0 ? host->string(text) : 0;
    free(text);
    return cell;
}

static void describe_node(const instr_host *host, const struct instr_node *node,
                          const struct instr_cpus *cpus, int64_t *cells)
{
    for (int level = 0; level < INSTR_NODE_LEVELS; level++) {
        struct instr_cpus numbers = {0};
        for (int i = 0; i < node->cpu_count; i++)
            if (instr_cpus_has(cpus, node->cpus[i].number))
                instr_cpus_add(&numbers, node->cpus[i].os_number[level]);
        cells[COL_CORE_PLACEMENT_CORES + level] = text_cell(host, &numbers, NULL);
    }
    cells[COL_CORE_PLACEMENT_ALLOWED_CPUS] = text_cell(host, &node->allowed, NULL);
    cells[COL_CORE_PLACEMENT_CORE_COUNT] = instr_pinning_count(node, INSTR_CORE, cpus);
    cells[COL_CORE_PLACEMENT_CPU_MODEL] = host->string(node->model);
    cells[COL_CORE_PLACEMENT_NODE_CORES] = node->counts[INSTR_CORE];
    cells[COL_CORE_PLACEMENT_NODE_CPUS] = node->cpu_count;
    cells[COL_CORE_PLACEMENT_LAYOUT] = text_cell(host, NULL, node);
}

static int place(const instr_host *host, enum instr_pin pin, int64_t *cells)
{
    struct instr_launch launch = {.node_rank = host->process->node_rank,
                                  .node_ranks = host->process->node_ranks};
    if (instr_launch_read(&launch) < 0)
        return INSTR_ESYSTEM;
    cells[COL_CORE_PLACEMENT_CPUS] = cells[COL_CORE_PLACEMENT_LAUNCH_CPUS] =
        text_cell(host, &launch.cpus, NULL);
    if (pin != INSTR_PIN_OFF)
        instr_node_want_kinds();
    const struct instr_node *node = instr_node_get();
    if (!node)
        return INSTR_EUNSUPPORTED;
    struct instr_cpus actual = launch.cpus;
    if (pin_rank(node, &launch, pin, &actual) < 0)
        host->log(host, INSTR_LOG_WARNING, "not pinned as INSTR_PIN=%s asks: %s", policies[pin],
                  instr_last_error());
    pinning_policy = pin;
    pinned_cpus = instr_cpus_count(&actual);
    pinning_host = pinned_cpus < instr_cpus_count(&launch.cpus) ? host : NULL;
    cells[COL_CORE_PLACEMENT_CPUS] = text_cell(host, &actual, NULL);
    cells[COL_CORE_PLACEMENT_PINNED] = !instr_cpus_equal(&actual, &launch.cpus);
    cells[COL_CORE_PLACEMENT_BOUND_BY] =
        host->string(cells[COL_CORE_PLACEMENT_PINNED]       ? "instr"
                     : instr_launch_is_bound(&launch, node) ? "launcher"
                                                            : "none");
    describe_node(host, node, &actual, cells);
    return 0;
}

void instr_placement_start(const instr_host *host, enum instr_pin pin)
{
    static const instr_table_spec spec = {INSTR_TABLE_OF(columns),
                                          .scope = INSTR_PER_RANK,
                                          .name = SCHEMA_NAME(TABLE_CORE_PLACEMENT),
                                          .description = "where the rank runs",
                                          .version = 1,
                                          .max_rows = 1};
    instr_table *table = host->table(host, &spec);
    int64_t cells[TABLE_CORE_PLACEMENT_WIDTH] = {
        [COL_CORE_PLACEMENT_POLICY] = host->string(policies[pin]),
        [COL_CORE_PLACEMENT_CORE_COUNT] = INSTR_NOT_MEASURED,
        [COL_CORE_PLACEMENT_NODE_CORES] = INSTR_NOT_MEASURED,
        [COL_CORE_PLACEMENT_NODE_CPUS] = INSTR_NOT_MEASURED};
    if (place(host, pin, cells) < 0)
        host->log(host, INSTR_LOG_WARNING, "ranks are not pinned, and their cores not known: %s",
                  instr_last_error());
    if (table)
        host->record(table, NULL, cells);
}
