#include "events/cpu.h"
#include "events/definitions.h"
#include "events/native.h"
#include "events/pmus.h"
#include "machine/checks.h"
#include "present/units.h"
#include "store/memory.h"

#include <instr/instr.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define UNKNOWN LONG_MIN

/* What the default events and sampling take for a thread. */
enum { DESCRIPTORS_PER_THREAD = 20, LOCKED_KB_PER_THREAD = 8, DEFAULT_RATE = 250 };

static long kernel_setting(const char *name)
{
    char text[32];
    FILE *file = fopen(memory_format("/proc/sys/kernel/%s", name), "re");
    if (!file)
        return UNKNOWN;
    long value = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : UNKNOWN;
    fclose(file);
    return value;
}

/* Returns how many CPUs there are. */
static int check_topology(json_t *checks)
{
    instr_machine_info machine = {.size = sizeof machine};
    if (instr_get_machine(&machine) < 0) {
        checks_add(checks, "machine", VERDICT_LIMITED, "no topology, so ranks are not pinned",
                   instr_last_error());
        return 1;
    }
    const char *finding =
        memory_format("%s: %d package%s, %d NUMA node%s, %d core%s, %d CPU%s, %s",
                      *machine.model ? machine.model : "unknown model", machine.packages,
                      plural(machine.packages), machine.numa_nodes, plural(machine.numa_nodes),
                      machine.cores, plural(machine.cores), machine.cpus, plural(machine.cpus),
                      units_bytes((double)machine.memory_bytes).text);
    checks_add(checks, "machine", VERDICT_OK, finding, NULL);
    return machine.cpus;
}

static void check_perf_event(json_t *checks, const instr_capabilities *can)
{
    if (can->perf_event) {
        checks_add(checks, "perf_event", VERDICT_OK, "events open for this user", NULL);
        return;
    }
    instr_set *set = NULL;
    if (instr_set_create(&set, NULL) == 0)
        instr_set_add(set, "task-clock");
    checks_add(checks, "perf_event", VERDICT_LIMITED,
               "no event opens, so a job counts only CPU time, faults and switches, and a "
               "coarser timer takes the samples",
               instr_last_error());
    instr_set_destroy(set);
}

static void check_paranoid_level(json_t *checks, const instr_capabilities *can)
{
    long level = kernel_setting("perf_event_paranoid");
    if (level == UNKNOWN) {
        checks_add(checks, "paranoid", VERDICT_LIMITED, "kernel.perf_event_paranoid is missing",
                   "mount /proc, or use a kernel with CONFIG_PERF_EVENTS");
        return;
    }
    bool in_the_way = !can->perf_event && level > 2;
    const char *effect = in_the_way           ? "it refuses every event"
                         : !can->perf_event   ? "it is not what refuses events"
                         : can->cpu_target    ? "this user may count everything"
                         : can->kernel_domain ? "user and kernel mode; node-wide events need 0"
                                              : "user mode, which is enough; kernel mode needs 1, "
                                                "and node-wide events 0";
    checks_add(checks, "paranoid", in_the_way ? VERDICT_LIMITED : VERDICT_OK,
               memory_format("kernel.perf_event_paranoid is %ld: %s", level, effect),
               in_the_way ? "as root, run: sysctl kernel.perf_event_paranoid=2" : NULL);
}

static void check_pmu(json_t *checks, const instr_capabilities *can)
{
    if (can->hardware_counters) {
        const char *finding = memory_format(
            "%u counter%s%s; %s; reads %s a system call%s", can->hardware_counters,
            plural(can->hardware_counters), instr_pmus_core_kinds() > 1 ? " on a hybrid CPU" : "",
            can->hardware_interrupts ? "they can interrupt" : "they cannot interrupt",
            can->user_reads ? "need no" : "take",
            kernel_setting("nmi_watchdog") == 1
                ? "; the NMI watchdog holds one, which `sysctl kernel.nmi_watchdog=0` frees"
                : "");
        bool locked = !can->user_reads && kernel_setting("perf_user_access") == 0;
        checks_add(checks, "pmu", VERDICT_OK, finding,
                   locked ? "for faster reads, as root, run: sysctl kernel.perf_user_access=1"
                          : NULL);
    } else if (instr_pmus_core_kinds() == 0) {
        checks_add(checks, "pmu", VERDICT_LIMITED,
                   "the kernel has no PMU, so there are no cycles, instructions or cache misses; "
                   "times, samples and MPI statistics do not need one",
                   "use a physical node, or give the virtual machine a PMU (QEMU: -cpu "
                   "host,pmu=on)");
    } else {
        checks_add(checks, "pmu", VERDICT_LIMITED, "there is a PMU, but no hardware event runs",
                   can->perf_event ? "stop other tools that hold its counters"
                                   : "see perf_event, above");
    }
}

static void check_presets(json_t *checks)
{
    const struct instr_definition *loads = instr_definition_find("", "PAPI_LD_INS");
    const char *cpu = instr_cpu_model();
    if (loads && *loads->formula)
        checks_add(checks, "presets", VERDICT_OK,
                   memory_format("this CPU is %s; `instr doctor --validate` tests its events", cpu),
                   NULL);
    else
        checks_add(checks, "presets", VERDICT_LIMITED,
                   memory_format("this CPU (%s) has only the generic ones, and so no flops",
                                 *cpu ? cpu : "unknown"),
                   *cpu || instr_native_cpu()
                       ? "define its events in a file, and name that in INSTR_METRICS"
                       : "install libpfm4, which tells older CPUs apart");
}

static void check_event_names(json_t *checks)
{
    const char *cpu = instr_native_cpu();
    if (!cpu)
        checks_add(checks, "libpfm4", VERDICT_LIMITED,
                   PFM_SONAME " does not load, so the CPU's native event names do not work",
                   "install libpfm4 (Debian, Ubuntu) or libpfm (Fedora, RHEL)");
    else if (!*cpu)
        checks_add(checks, "libpfm4", VERDICT_LIMITED,
                   "it does not know this CPU, so the native event names do not work",
                   "put a newer libpfm4 in LD_LIBRARY_PATH");
    else
        checks_add(checks, "libpfm4", VERDICT_OK, memory_format("it knows this CPU as %s", cpu),
                   NULL);
}

static long soft_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < LONG_MAX ? (long)limit.rlim_cur
                                                                         : LONG_MAX;
}

static void check_open_files(json_t *checks, int cpus)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    long limit = files.rlim_max < LONG_MAX ? (long)files.rlim_max : LONG_MAX,
         threads = limit / DESCRIPTORS_PER_THREAD;
    long wanted = cpus + 4; /* MPI has threads of its own */
    checks_add(checks, "open_files", threads < wanted ? VERDICT_LIMITED : VERDICT_OK,
               memory_format("a hard limit of %ld lets `instr stat` count about %ld thread%s; "
                             "`instr run` counts any number",
                             limit, threads, plural((double)threads)),
               threads < wanted ? memory_format("for a thread on every CPU, run: ulimit -n %ld",
                                                wanted * DESCRIPTORS_PER_THREAD)
                                : NULL);
}

static void check_locked_memory(json_t *checks)
{
    long shared_kb = kernel_setting("perf_event_mlock_kb"), own = soft_limit(RLIMIT_MEMLOCK);
    if (shared_kb == UNKNOWN)
        return;
    bool is_short = shared_kb < 8 * LOCKED_KB_PER_THREAD && own / 1024 < 8 * LOCKED_KB_PER_THREAD;
    checks_add(checks, "locked_memory", is_short ? VERDICT_LIMITED : VERDICT_OK,
               memory_format("%ld KiB for each CPU, and then %s for each process", shared_kb,
                             own == LONG_MAX ? "no limit" : units_bytes((double)own).text),
               is_short ? "as root, run: sysctl kernel.perf_event_mlock_kb=516" : NULL);
}

static void check_sample_rate(json_t *checks)
{
    long rate = kernel_setting("perf_event_max_sample_rate");
    if (rate == UNKNOWN)
        return;
    bool is_low = rate < 4 * DEFAULT_RATE;
    checks_add(checks, "sample_rate", is_low ? VERDICT_LIMITED : VERDICT_OK,
               memory_format("the kernel allows %ld samples a second", rate),
               is_low ? "as root, run: sysctl kernel.perf_event_max_sample_rate=100000" : NULL);
}

void check_machine(json_t *checks)
{
    instr_capabilities can = {.size = sizeof can};
    instr_get_capabilities(&can);
    int cpus = check_topology(checks);
    check_perf_event(checks, &can);
    check_paranoid_level(checks, &can);
    check_pmu(checks, &can);
    check_presets(checks);
    check_event_names(checks);
    check_open_files(checks, cpus);
    check_locked_memory(checks);
    check_sample_rate(checks);
}
