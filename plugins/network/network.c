/* A node's traffic on its Ethernet and InfiniBand ports. */
#include "common/counter_files.h"
#include "util/read_file.h"

#include <glob.h>
#include <instr/plugin.h>
#include <limits.h>
#include <stdio.h>

enum { BYTES_RECEIVED, PACKETS_RECEIVED, BYTES_SENT, PACKETS_SENT, FIGURES };
enum { KEYS = 2, MOST_PORTS = 256 };

#define SHOWN (INSTR_HEADLINE | INSTR_TIMELINE)
static const instr_column columns[KEYS + FIGURES] = {
    {"port", INSTR_STRING, INSTR_KEY, INSTR_TIMELINE, NULL, "An interface, or ADAPTER:PORT"},
    {"kind", INSTR_STRING, INSTR_KEY, 0, NULL, "ethernet, loopback, ipoib or infiniband"},
    {"bytes_received", INSTR_INTEGER, INSTR_SUM, SHOWN, "bytes", "By all jobs on the node"},
    {"packets_received", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE, NULL, "By all jobs on the node"},
    {"bytes_sent", INSTR_INTEGER, INSTR_SUM, SHOWN, "bytes", "By all jobs on the node"},
    {"packets_sent", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE, NULL, "By all jobs on the node"},
};

static struct port {
    int64_t name;
    int64_t last[FIGURES];
} ports[MOST_PORTS];
static int port_count;

static const instr_host *host;
static instr_table *table;

/* Only ports with traffic get a row: a node may have dozens that are idle. */
static void update(const char *name, const char *kind, const int64_t now[FIGURES], bool counts)
{
    int64_t keys[KEYS] = {host->string(name), host->string(kind)};
    struct port *port = ports;
    while (port < ports + port_count && port->name != keys[0])
        port++;
    if (port == ports + MOST_PORTS)
        return;
    bool is_new = port == ports + port_count;
    port_count += is_new;
    port->name = keys[0];
    if (counts && !is_new && memcmp(now, port->last, sizeof port->last) != 0) {
        int64_t *cells = host->row(table, NULL, keys) + KEYS;
        for (int i = 0; i < FIGURES; i++) {
            if (now[i] == INSTR_NOT_MEASURED || port->last[i] == INSTR_NOT_MEASURED ||
                instr_cell_get(&cells[i]) == INSTR_NOT_MEASURED)
                instr_cell_set(&cells[i], INSTR_NOT_MEASURED);
            else /* A counter that went back was reset. */
                instr_cell_add(&cells[i],
                               now[i] >= port->last[i] ? now[i] - port->last[i] : now[i]);
        }
    }
    memcpy(port->last, now, sizeof port->last);
}

/* Each line is "NAME:", eight figures of what was received, and eight of what was sent. */
static bool read_interfaces(const char *root, bool counts)
{
    static char text[64 << 10];
    char path[PATH_MAX], *cursor = text;
    snprintf(path, sizeof path, "%s/proc/net/dev", root);
    if (!read_text(path, text, sizeof text))
        return false;
    for (char *line; (line = strsep(&cursor, "\n"));) {
        char *colon = strrchr(line, ':');
        if (!colon)
            continue;
        *colon = '\0';
        const char *name = line + strspn(line, " "), *at = colon + 1;
        int64_t field[10];
        for (int i = 0; i < 10; i++)
            field[i] = parse_number(at, &at);
        update(name,
               !strcmp(name, "lo")       ? "loopback"
               : !strncmp(name, "ib", 2) ? "ipoib"
                                         : "ethernet",
               (int64_t[]){field[0], field[1], field[8], field[9]}, counts);
    }
    return true;
}

static int64_t read_port_counter(const char *folder, const char *name, int64_t factor)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int64_t count = read_number(path);
    /* Old adapters have 32-bit counters, which stick at their top. */
    return count == INSTR_NOT_MEASURED || count == UINT32_MAX || count > INT64_MAX / factor
               ? INSTR_NOT_MEASURED
               : count * factor;
}

static bool read_infiniband(const char *root, bool counts)
{
    char pattern[PATH_MAX], adapter[64], name[80];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/sys/class/infiniband/*/ports/*/counters", root);
    if (glob(pattern, 0, NULL, &found) != 0)
        return false;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *folder = found.gl_pathv[i];
        char number[12];
        if (sscanf(folder + strlen(root), "/sys/class/infiniband/%63[^/]/ports/%11[^/]", adapter,
                   number) != 2)
            continue;
        snprintf(name, sizeof name, "%s:%s", adapter, number);
        /* Data is counted in words of four bytes. */
        update(name, "infiniband",
               (int64_t[]){read_port_counter(folder, "port_rcv_data", 4),
                           read_port_counter(folder, "port_rcv_packets", 1),
                           read_port_counter(folder, "port_xmit_data", 4),
                           read_port_counter(folder, "port_xmit_packets", 1)},
               counts);
    }
    globfree(&found);
    return true;
}

static bool read_ports(bool counts)
{
    const char *root = host->option(host, "root");
    root += strcmp(root, "/") == 0;
    bool has_interfaces = read_interfaces(root, counts);
    return read_infiniband(root, counts) || has_interfaces;
}

static void update_ports(bool counts)
{
    read_ports(counts);
}

static struct counter_files files = {update_ports};

static void read_files(void)
{
    counter_files_read(&files);
}

static void pause_counting(int is_paused)
{
    counter_files_pause(&files, host, is_paused);
}

static int start(const instr_host *given)
{
    host = given;
    if (counter_files_check_host(host) != 0)
        return -1;
    table = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(columns), .scope = INSTR_PER_NODE,
                                                  .name = "ports", .version = 1,
                                                  .description = "Network traffic"});
    if (!read_ports(false))
        return host->fail(host, "neither proc/net/dev nor sys/class/infiniband can be read in %s",
                          host->option(host, "root"));
    return 0;
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_option options[] = {
        {"root", "/", "the absolute path of the folder that holds proc/ and sys/"},
        {NULL},
    };
    static const instr_plugin plugin = {
        INSTR_PLUGIN_HEADER,
        .name = "network",
        .description = "Bytes and packets for each node, on Ethernet and InfiniBand",
        .flags = INSTR_ONE_RANK_PER_NODE,
        .options = options,
        .start = start,
        .pause = pause_counting,
        .read_files = read_files,
    };
    return &plugin;
}
