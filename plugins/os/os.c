/* What the kernel knows of the rank: memory, faults, switches and waiting for a CPU. */
#include "schema/os.h"
#include "os/limit.h"
#include "util/read_file.h"

#include <instr/plugin.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static const instr_column columns[] = SCHEMA_COLUMNS(TABLE_OS_PROCESS_COLUMNS);

/* The kernel's totals when they were last added in. */
struct readings {
    int64_t of[TABLE_OS_PROCESS_WIDTH];
};

static const instr_host *host;
static int64_t *row;
static struct readings process_readings;
static bool paused;
static char requests_path[48];

static void add_change(struct readings *last, int column, int64_t now, bool counts)
{
    if (now == INSTR_NOT_MEASURED)
        return;
    if (instr_cell_get(&row[column]) == INSTR_NOT_MEASURED)
        instr_cell_set(&row[column], 0);
    if (counts && now > last->of[column])
        instr_cell_add(&row[column], now - last->of[column]);
    last->of[column] = now;
}

static int64_t nanoseconds(struct timeval time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_usec * 1000;
}

/* Of the first thread, as instr's own write the journal. */
static void read_requests(bool counts)
{
    char text[256];
    if (!read_text(requests_path, text, sizeof text))
        return;
    add_change(&process_readings, COL_OS_PROCESS_READ_CALLS, number_after(text, "syscr"), counts);
    add_change(&process_readings, COL_OS_PROCESS_READ_BYTES, number_after(text, "rchar"), counts);
    add_change(&process_readings, COL_OS_PROCESS_WRITE_CALLS, number_after(text, "syscw"), counts);
    add_change(&process_readings, COL_OS_PROCESS_WRITTEN_BYTES, number_after(text, "wchar"),
               counts);
}

static void read_usage(bool counts)
{
    struct rusage usage;
    if (!host->allows_system_call("getrusage") || getrusage(RUSAGE_SELF, &usage) != 0)
        return;
    add_change(&process_readings, COL_OS_PROCESS_USER_TIME, nanoseconds(usage.ru_utime), counts);
    add_change(&process_readings, COL_OS_PROCESS_SYSTEM_TIME, nanoseconds(usage.ru_stime), counts);
    add_change(&process_readings, COL_OS_PROCESS_MINOR_FAULTS, usage.ru_minflt, counts);
    add_change(&process_readings, COL_OS_PROCESS_MAJOR_FAULTS, usage.ru_majflt, counts);
}

/* Not from getrusage, whose peak may be that of the launcher, before exec. */
static void read_memory(void)
{
    static char status[32 << 10]; /* the user's groups come first, and may be thousands */
    if (!read_text("/proc/thread-self/status", status, sizeof status))
        return;
    int64_t peak = number_after(status, "VmHWM"), resident = number_after(status, "VmRSS");
    if (peak != INSTR_NOT_MEASURED && resident != INSTR_NOT_MEASURED) {
        instr_cell_max(&row[COL_OS_PROCESS_PEAK_MEMORY], peak * 1024);
        instr_cell_set(&row[COL_OS_PROCESS_RESIDENT_MEMORY], resident * 1024);
    }
    int64_t anonymous = number_after(status, "RssAnon"), swapped = number_after(status, "VmSwap");
    if (anonymous != INSTR_NOT_MEASURED)
        instr_cell_set(&row[COL_OS_PROCESS_ANONYMOUS_MEMORY],
                       (anonymous + (swapped > 0 ? swapped : 0)) * 1024);
    instr_os_limit_read(resident > 0 ? resident * 1024 : 0);
}

/* Of the measured threads, as instr's own switch often. */
static void add_scheduling(const instr_thread *thread, struct readings *last, bool counts)
{
    const struct instr_usage *usage = host->usage(thread);
    add_change(last, COL_OS_PROCESS_VOLUNTARY_SWITCHES, usage->of[INSTR_VOLUNTARY_SWITCHES],
               counts);
    add_change(last, COL_OS_PROCESS_INVOLUNTARY_SWITCHES, usage->of[INSTR_INVOLUNTARY_SWITCHES],
               counts);
    add_change(last, COL_OS_PROCESS_RUN_QUEUE_DELAY, usage->of[INSTR_QUEUED_NS], counts);
    add_change(last, COL_OS_PROCESS_MIGRATIONS, usage->of[INSTR_MIGRATIONS], counts);
}

static void thread_start(const instr_thread *thread, void *state)
{
    add_scheduling(thread, state, false);
}

static void thread_flush(const instr_thread *thread, void *state)
{
    add_scheduling(thread, state, true);
}

static void read_files(void)
{
    if (!paused)
        read_usage(true);
    read_requests(!paused);
    read_memory();
}

static void pause_counting(int now_paused)
{
    paused = now_paused;
    read_usage(paused);
}

static int start(const instr_host *given)
{
    host = given;
    instr_table *table =
        host->table(host, &(instr_table_spec){INSTR_TABLE_OF(columns), .scope = INSTR_PER_RANK,
                                              .name = SCHEMA_NAME(TABLE_OS_PROCESS), .version = 1,
                                              .description = "Memory, faults and scheduling"});
    row = host->row(table, NULL, NULL);
    for (int column = 0; column < TABLE_OS_PROCESS_WIDTH; column++)
        instr_cell_set(&row[column], INSTR_NOT_MEASURED);
    snprintf(requests_path, sizeof requests_path, "/proc/self/task/%d/io", getpid());
    read_usage(false);
    read_requests(false);
    instr_os_limit_start(host);
    return 0;
}

static const instr_option options[] = {
    {"root", "/", "the absolute path of the folder whose proc/ and sys/ give the limit on memory"},
    {NULL},
};

const instr_plugin instr_plugin_os = {
    INSTR_PLUGIN_HEADER,
    .name = "os",
    .description = "Memory, page faults, context switches, run-queue delay and CPU time",
    .thread_state_size = sizeof(struct readings),
    .options = options,
    .start = start,
    .pause = pause_counting,
    .thread_start = thread_start,
    .thread_stop = thread_flush,
    .thread_flush = thread_flush,
    .read_files = read_files,
};
