/* MPI_T performance variables, read after some of the main thread's MPI calls. */
#include <instr/service_mpit.h>

#include <fnmatch.h>
#include <instr/plugin.h>
#include <stdio.h>
#include <string.h>

enum { MOST_VARIABLES = 64, READINGS_PER_SECOND = 1000, COST_RATIO = 200 };

static const instr_column level_columns[] = {
    {"variable", INSTR_STRING, INSTR_KEY, INSTR_TIMELINE, NULL, "Its name in MPI_T"},
    {"peak", INSTR_INTEGER, INSTR_MAX, INSTR_HEADLINE, NULL, "The highest value that was read"},
    {"latest", INSTR_INTEGER, INSTR_MAX, INSTR_TIMELINE, NULL, "The last value that was read"},
    {"readings", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE, NULL, "Times that it was read"},
};
static const instr_column counter_columns[] = {
    {"variable", INSTR_STRING, INSTR_KEY, INSTR_TIMELINE, NULL, "Its name in MPI_T"},
    {"total", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE | INSTR_TIMELINE, NULL,
     "Its rise up to the last reading, in MPI's unit; a timer's seconds become nanoseconds"},
};

static struct variable {
    struct instr_mpit_handle *handle;
    bool accumulates;
    int64_t last;
    int64_t *row;
} variables[MOST_VARIABLES];
static int variable_count;

static const instr_host *host;
static const struct instr_mpit_service *service;
static uint64_t next_reading;
static bool was_paused; /* since the last reading */

static void read_variable(struct variable *variable, bool rise_counts)
{
    int64_t value = service->read(variable->handle);
    if (value == INSTR_NOT_MEASURED)
        return;
    if (variable->accumulates) {
        instr_cell_add(&variable->row[1], rise_counts ? value - variable->last : 0);
        variable->last = value;
        return;
    }
    instr_cell_max(&variable->row[1], value);
    instr_cell_set(&variable->row[2], value);
    instr_cell_add(&variable->row[3], 1);
}

static void read_variables(void)
{
    bool rise_counts = !__atomic_exchange_n(&was_paused, false, __ATOMIC_RELAXED);
    for (int i = 0; i < variable_count; i++)
        read_variable(&variables[i], rise_counts);
}

/* Only the main thread may read. If another one pauses, the rise around the pause is left out. */
static void pause_counting(int paused)
{
    const instr_thread *thread = host->thread();
    if (thread && thread->index == 0)
        read_variables();
    if (paused)
        __atomic_store_n(&was_paused, true, __ATOMIC_RELAXED);
}

static void mpi_call(const instr_thread *thread, void *state, const instr_mpi_call *call)
{
    (void)state;
    if (thread->index != 0 || call->end < next_reading)
        return;
    read_variables();
    /* A variable has an element for each peer, so in a large job reading it must be rarer. */
    uint64_t interval = (uint64_t)(host->ticks_per_second() / READINGS_PER_SECOND);
    static uint64_t least_cost = UINT64_MAX / COST_RATIO;
    uint64_t now = host->ticks();
    if (now - call->end < least_cost)
        least_cost = now - call->end;
    next_reading = now + (least_cost * COST_RATIO > interval ? least_cost * COST_RATIO : interval);
}

static bool is_wanted(const char *name)
{
    const char *at = host->option(host, "variables");
    while (*(at += strspn(at, ", \t"))) {
        char pattern[128];
        int length = (int)strcspn(at, ", \t");
        snprintf(pattern, sizeof pattern, "%.*s", length, at);
        if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
            return true;
        at += length;
    }
    return false;
}

static int start(const instr_host *given)
{
    host = given;
    service = host->service(INSTR_MPIT_SERVICE);
    int count = service ? service->begin() : -1;
    if (count < 0)
        return host->fail(host, "this MPI library has no MPI_T");
    instr_table *levels = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(level_columns), .scope = INSTR_PER_RANK,
                                  .name = "levels", .version = 1,
                                  .description = "MPI's queue lengths and other levels"});
    instr_table *counters = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(counter_columns), .scope = INSTR_PER_RANK,
                                  .name = "counters", .version = 1,
                                  .description = "MPI's own counters and timers"});
    for (int index = 0; index < count && variable_count < MOST_VARIABLES; index++) {
        struct instr_mpit_variable about;
        struct variable *variable = &variables[variable_count];
        if (!service->describe(index, &about) || !is_wanted(about.name) ||
            !(variable->handle = service->open(index)) ||
            (variable->last = service->read(variable->handle)) == INSTR_NOT_MEASURED)
            continue;
        variable->accumulates = about.accumulates;
        variable->row = host->row(about.accumulates ? counters : levels, NULL,
                                  (int64_t[]){host->string(about.name)});
        variable_count++;
    }
    if (variable_count == MOST_VARIABLES)
        host->log(host, INSTR_LOG_WARNING,
                  "only the first %d variables are read; narrow INSTR_MPIT_VARIABLES",
                  MOST_VARIABLES);
    if (variable_count == 0)
        return host->fail(host,
                          "none of this MPI's %d performance variables matches '%s' and is in "
                          "use; set INSTR_MPIT_VARIABLES",
                          count, host->option(host, "variables"));
    return 0;
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_option options[] = {
        {"variables", "*unexpected*length,*posted*length",
         "a comma list of the variables to read; * matches anything"},
        {NULL},
    };
    static const instr_plugin plugin = {
        INSTR_PLUGIN_HEADER,
        .name = "mpit",
        .description = "MPI_T performance variables, such as the unexpected-message queue",
        .flags = INSTR_NEEDS_MPI,
        .options = options,
        .start = start,
        .pause = pause_counting,
        .mpi_call = mpi_call,
    };
    return &plugin;
}
