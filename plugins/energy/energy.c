/* A node's energy, from the kernel's powercap counters (RAPL). */
#include "common/counter_files.h"
#include "util/read_file.h"

#include <glob.h>
#include <instr/plugin.h>
#include <limits.h>
#include <stdio.h>

enum { MOST_ZONES = 64 };

static const instr_column zone_columns[] = {
    {"zone", INSTR_STRING, INSTR_KEY, INSTR_TIMELINE, NULL, "A package, a part of one, or psys"},
    {"energy", INSTR_INTEGER, INSTR_SUM, INSTR_TIMELINE, "uJ", "Energy used, by all jobs there"},
};
static const instr_column total_columns[] = {
    {"energy", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE, "uJ",
     "Energy of the packages and their memory, by all jobs on the node"},
};

static struct zone {
    char counter[PATH_MAX], name[128];
    int64_t range, last;
    bool in_total;
    int64_t *row;
} zones[MOST_ZONES];
static const instr_host *host;
static int zone_count;
static int64_t *total;

static void name_zone(struct zone *zone, const char *folder)
{
    char path[PATH_MAX], own[60] = "", outer[60] = "";
    snprintf(path, sizeof path, "%s/name", folder);
    read_text(path, own, sizeof own);
    /* intel-rapl:0:1 is a part of intel-rapl:0. */
    const char *base = strrchr(folder, '/'), *last_colon = strrchr(base, ':');
    if (last_colon != strchr(base, ':')) {
        snprintf(path, sizeof path, "%.*s/name", (int)(last_colon - folder), folder);
        read_text(path, outer, sizeof outer);
    }
    snprintf(zone->name, sizeof zone->name, "%s%s%s", outer, *outer ? "/" : "", own);
    /* Cores are within their package's figure, and psys has everything; memory is apart. */
    zone->in_total = strncmp(own, "package", strlen("package")) == 0 || strcmp(own, "dram") == 0;
}

/* NULL, or why there are none. AMD's counters go by Intel's name too; intel-rapl-mmio repeats them.
 */
static const char *find_zones(const char *root)
{
    char pattern[PATH_MAX];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/sys/class/powercap/intel-rapl:*", root);
    zone_count = 0;
    if (glob(pattern, 0, NULL, &found) != 0)
        return "this machine has no powercap energy counters";
    for (size_t i = 0; i < found.gl_pathc && zone_count < MOST_ZONES; i++) {
        struct zone *zone = &zones[zone_count];
        snprintf(zone->counter, PATH_MAX, "%s/max_energy_range_uj", found.gl_pathv[i]);
        zone->range = read_number(zone->counter);
        snprintf(zone->counter, PATH_MAX, "%s/energy_uj", found.gl_pathv[i]);
        zone->last = read_number(zone->counter);
        name_zone(zone, found.gl_pathv[i]);
        zone_count += zone->last != INSTR_NOT_MEASURED;
    }
    globfree(&found);
    return zone_count ? NULL
                      : "the energy counters cannot be read; an administrator can allow it with "
                        "'chmod a+r /sys/class/powercap/*/energy_uj'";
}

/* No package runs without energy: a counter that stands still, as in a virtual machine, is dead. */
static void add_energy(int64_t *cell, int64_t used)
{
    int64_t before = instr_cell_get(cell);
    if (used > 0)
        instr_cell_set(cell, before == INSTR_NOT_MEASURED ? used : before + used);
}

static void read_zones(bool counts)
{
    for (struct zone *zone = zones; zone < zones + zone_count; zone++) {
        int64_t now = read_number(zone->counter);
        if (now == INSTR_NOT_MEASURED)
            continue;
        int64_t used = now - zone->last;
        if (used < 0)
            used = zone->range >= zone->last ? used + zone->range : now;
        zone->last = now;
        if (counts)
            add_energy(&zone->row[1], used);
        if (counts && zone->in_total)
            add_energy(total, used);
    }
}

static struct counter_files files = {read_zones};

static void read_files(void)
{
    counter_files_read(&files);
}

static void pause_counting(int is_paused)
{
    counter_files_pause(&files, host, is_paused);
}

static const char *unavailable(void)
{
    const char *root = getenv("INSTR_ENERGY_ROOT");
    return find_zones(root ? root : "");
}

static int start(const instr_host *given)
{
    host = given;
    if (counter_files_check_host(host) != 0)
        return -1;
    instr_table *by_zone = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(zone_columns), .scope = INSTR_PER_NODE,
                                  .name = "zones", .version = 1, .description = "Energy by zone"});
    instr_table *by_node = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(total_columns), .scope = INSTR_PER_NODE,
                                  .name = "total", .version = 1, .description = "Energy"});
    total = host->row(by_node, NULL, NULL);
    instr_cell_set(total, INSTR_NOT_MEASURED);
    for (struct zone *zone = zones; zone < zones + zone_count; zone++) {
        zone->row = host->row(by_zone, NULL, (int64_t[]){host->string(zone->name)});
        instr_cell_set(&zone->row[1], INSTR_NOT_MEASURED);
    }
    return 0;
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_option options[] = {
        {"root", "/", "the absolute path of the folder that holds sys/"},
        {NULL},
    };
    static const instr_plugin plugin = {
        INSTR_PLUGIN_HEADER,
        .name = "energy",
        .description = "Joules for each node, from powercap (RAPL)",
        .flags = INSTR_ONE_RANK_PER_NODE,
        .options = options,
        .unavailable = unavailable,
        .start = start,
        .pause = pause_counting,
        .read_files = read_files,
    };
    return &plugin;
}
