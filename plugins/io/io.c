/* POSIX and stdio calls, by file, call site, size and call path. */
#include "common/file_tables.h"

#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { KNOWN_DESCRIPTORS = 4096, RECENT_BITS = 6 };

#define FIGURES(flags)                                                                             \
    {"calls", INSTR_INTEGER, INSTR_SUM, 0, NULL, "Calls"},                                         \
        {"time", INSTR_DURATION, INSTR_SUM, flags, NULL, "Time in the calls"},                     \
        {"bytes_read", INSTR_INTEGER, INSTR_SUM, flags, "bytes", "As the calls reported"},         \
    {                                                                                              \
        "bytes_written", INSTR_INTEGER, INSTR_SUM, flags, "bytes", "As the calls reported"         \
    }

static const instr_column file_columns[] = {
    {"file", INSTR_STRING, INSTR_KEY, 0, NULL, "The file's path"},
    FIGURES(INSTR_TIMELINE),
};
static const instr_column site_columns[] = {
    {"file", INSTR_STRING, INSTR_KEY, 0, NULL, "The file's path"},
    {"function", INSTR_STRING, INSTR_KEY, INSTR_UNFOLDED, NULL, "The C library's function"},
    {"site", INSTR_ADDRESS, INSTR_KEY, 0, NULL, "Where it was called"},
    FIGURES(0),
};

struct recent_call {
    struct file_recent_call call;
    int64_t *of_file, *of_site;
};

struct thread_state {
    uint64_t calls;
    struct recent_call recent[1 << RECENT_BITS];
};

static const instr_host *host;
static instr_table *files, *sites;
static struct file_tables tables;
static int64_t standard_streams[3], not_opened;

/* A descriptor's number plus one in the upper half, and its file's cell in the lower. */
static uint64_t descriptors[KNOWN_DESCRIPTORS];
#define FOLDED_FILE UINT32_MAX
#define NOT_OPEN (-1)

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static int64_t identify(int fd)
{
    char link[32] = "/proc/self/fd/", path[1024];
    char *digit = link + strlen(link);
    for (int rest = fd; rest >= 10; rest /= 10)
        digit++;
    for (int rest = fd; *digit != '/'; rest /= 10)
        *digit-- = (char)('0' + rest % 10);
    ssize_t length = readlink(link, path, sizeof path - 1);
    if (length < 0)
        return NOT_OPEN;
    path[length] = '\0';
    if (*path == '/' && !starts_with(path, "/dev/pts/") && !starts_with(path, "/proc/") &&
        !starts_with(path, "/sys/"))
        return file_tables_name(&tables, path);
    return fd <= STDERR_FILENO ? standard_streams[fd] : 0;
}

static int64_t file_of(int fd)
{
    if (fd < 0)
        return not_opened;
    uint64_t *known = &descriptors[fd % KNOWN_DESCRIPTORS], tag = (uint64_t)fd + 1;
    uint64_t entry = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (entry >> 32 != tag) {
        int64_t cell = identify(fd);
        if (cell == NOT_OPEN) /* not remembered: mkstemp, say, may be next to get the number */
            return 0;
        entry = tag << 32 | (cell == INSTR_FOLDED ? FOLDED_FILE : (uint32_t)cell);
        __atomic_store_n(known, entry, __ATOMIC_RELAXED);
    }
    return (uint32_t)entry == FOLDED_FILE ? INSTR_FOLDED : (uint32_t)entry;
}

static void forget(int fd)
{
    if (fd >= 0)
        __atomic_store_n(&descriptors[fd % KNOWN_DESCRIPTORS], 0, __ATOMIC_RELAXED);
}

static void record(const instr_thread *thread, const struct instr_io_call *call)
{
    struct thread_state *state = host->thread_state(host, thread);
    struct recent_call *recent = &state->recent[file_call_hash(call, RECENT_BITS)];
    if (file_tables_find(&tables, thread, &recent->call, call)) {
        int64_t keys[] = {call->file, host->string(call->function),
                          site_cell(host, call->return_address)};
        recent->of_file = host->row(files, thread, keys) + 1;
        recent->of_site = host->row(sites, thread, keys) + 3;
    }
    file_call_add(recent->of_file, call, 1);
    file_call_add(recent->of_site, call, 1);
    file_tables_add(&tables, thread, recent->call.request, call, state->calls++);
}

static int start(const instr_host *given)
{
    static const struct instr_io_observer observer = {file_of, forget, record};
    host = given;
    const struct instr_io_service *service = host->service(INSTR_IO_SERVICE);
    if (!service)
        return host->fail(host, "it needs libinstr-mpi, preloaded or linked, and an MPI program");
    files = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(file_columns),
                                                  .scope = INSTR_PER_THREAD, .name = "files",
                                                  .version = 1, .description = "File I/O"});
    sites = host->table(host,
                        &(instr_table_spec){INSTR_TABLE_OF(site_columns), .scope = INSTR_PER_THREAD,
                                            .name = "sites", .version = 1,
                                            .description = "File I/O by call site"});
    file_tables_declare(&tables, host, TABLE_IO_REQUESTS, TABLE_IO_PATHS);
    standard_streams[STDIN_FILENO] = host->string("[stdin]");
    standard_streams[STDOUT_FILENO] = host->string("[stdout]");
    standard_streams[STDERR_FILENO] = host->string("[stderr]");
    not_opened = host->string(FILE_NOT_OPENED);
    service->observe(&observer);
    return 0;
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_plugin plugin = {
        INSTR_PLUGIN_HEADER,
        .name = "io",
        .description = "POSIX and stdio calls, bytes and time, by file and call path",
        .flags = INSTR_KEEPS_THREAD_STATE,
        .thread_state_size = sizeof(struct thread_state),
        .start = start,
    };
    return &plugin;
}
