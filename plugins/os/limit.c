#include "os/limit.h"

#include "schema/os.h"
#include "util/read_file.h"

#include <limits.h>

/* Reading the limits costs the kernel some work, so only a rank that has grown by this much does.
 */
enum { NOTABLE_GROWTH = 1 << 20 };

static const instr_column columns[] = SCHEMA_COLUMNS(TABLE_OS_MEMORY_COLUMNS);

static const struct hierarchy {
    const char *mount, *limit, *usage, *events;
    const char *caches[2]; /* in memory.stat: what the kernel can take back */
    bool counts_kills_below;
} UNIFIED = {"",  "memory.max", "memory.current", "memory.events", {"active_file", "inactive_file"},
             true},
  LEGACY = {"/memory",
            "memory.limit_in_bytes",
            "memory.usage_in_bytes",
            "memory.oom_control",
            {"total_active_file", "total_inactive_file"},
            false};

static const instr_host *host;
static const char *root;
static int64_t *row;
static const struct hierarchy *hierarchy;
static char own_group[1024], limiting_group[sizeof own_group], text[8 << 10];
static int64_t group_limit = INT64_MAX;

static bool read_in(const char *group, const char *file)
{
    char path[PATH_MAX];
    int length = group ? snprintf(path, sizeof path, "%s/sys/fs/cgroup%s%s/%s", root,
                                  hierarchy->mount, group, file)
                       : snprintf(path, sizeof path, "%s/proc/%s", root, file);
    *text = '\0';
    return length < (int)sizeof path && read_text(path, text, sizeof text);
}

/* From a line such as "oom_kill 1" of the file last read. */
static int64_t value_of(const char *name)
{
    size_t length = strlen(name);
    for (const char *at = text; (at = strstr(at, name)); at += length)
        if ((at == text || at[-1] == '\n') && at[length] == ' ')
            return parse_number(at + length, NULL);
    return INSTR_NOT_MEASURED;
}

/* Lines read "4:memory:/a/b" in cgroup v1, which then has the controller, or "0::/a/b" in v2. */
static void find_own_group(void)
{
    read_in(NULL, "self/cgroup");
    for (char *rest = text, *line; hierarchy != &LEGACY && (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line || (*controllers && !strstr(controllers, "memory")))
            continue;
        hierarchy = *controllers ? &LEGACY : &UNIFIED;
        snprintf(own_group, sizeof own_group, "%s", strcmp(line, "/") ? line : "");
    }
}

/* Of equal limits the outermost counts, as the ranks in the groups below share it. */
static void find_limiting_group(void)
{
    char group[sizeof own_group];
    memcpy(group, own_group, sizeof group);
    memcpy(limiting_group, own_group, sizeof group);
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        read_in(group, hierarchy->limit);
        int64_t limit = parse_number(text, NULL);
        /* cgroup v1 writes "no limit" as nearly 2^63. */
        if (limit > 0 && limit < INT64_MAX / 2 && limit <= group_limit) {
            group_limit = limit;
            memcpy(limiting_group, group, sizeof group);
        }
    }
}

static int64_t available_in_group(void)
{
    if (!hierarchy || group_limit == INT64_MAX || !read_in(limiting_group, hierarchy->usage))
        return INSTR_NOT_MEASURED;
    int64_t used = parse_number(text, NULL);
    if (used < 0 || !read_in(limiting_group, "memory.stat"))
        return INSTR_NOT_MEASURED;
    for (int i = 0; i < 2; i++) {
        int64_t cache = value_of(hierarchy->caches[i]);
        used -= cache > used ? used : cache > 0 ? cache : 0;
    }
    return used < group_limit ? group_limit - used : 0;
}

static void read_available(void)
{
    int64_t limit = group_limit, available = available_in_group(), group = 0;
    read_in(NULL, "meminfo");
    int64_t total_kb = number_after(text, "MemTotal"), free_kb = number_after(text, "MemAvailable");
    if (total_kb > 0 && free_kb >= 0 && (available < 0 || free_kb < available / 1024)) {
        limit = total_kb * 1024;
        available = free_kb * 1024;
    } else if (available >= 0) {
        group = host->string(*limiting_group ? limiting_group : "/");
    } else {
        return;
    }
    instr_cell_set(&row[COL_OS_MEMORY_CGROUP], group);
    instr_cell_set(&row[COL_OS_MEMORY_LIMIT], limit);
    instr_cell_set(&row[COL_OS_MEMORY_AVAILABLE], available);
}

static void read_kills(void)
{
    static int64_t at_first = INSTR_NOT_MEASURED;
    read_in(hierarchy->counts_kills_below ? limiting_group : own_group, hierarchy->events);
    int64_t kills = value_of("oom_kill");
    if (at_first == INSTR_NOT_MEASURED)
        at_first = kills;
    if (kills != INSTR_NOT_MEASURED)
        instr_cell_max(&row[COL_OS_MEMORY_OOM_KILLS], kills - at_first);
}

void instr_os_limit_read(int64_t resident)
{
    static int64_t at_last_reading;
    if (!at_last_reading) {
        find_own_group();
        if (hierarchy)
            find_limiting_group();
    }
    if (!at_last_reading || resident >= at_last_reading + NOTABLE_GROWTH) {
        at_last_reading = resident | 1;
        read_available();
    }
    if (hierarchy)
        read_kills();
}

void instr_os_limit_start(const instr_host *given)
{
    host = given;
    root = host->option(host, "root");
    instr_table *table =
        host->table(host, &(instr_table_spec){INSTR_TABLE_OF(columns), .scope = INSTR_PER_RANK,
                                              .name = SCHEMA_NAME(TABLE_OS_MEMORY), .version = 1,
                                              .description = "The nearest limit on memory"});
    row = host->row(table, NULL, NULL);
}
