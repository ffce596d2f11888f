#include "merge/reader.h"

#include "base/error.h"
#include "journal/format.h"
#include "merge/child.h"
#include "merge/prepare.h"
#include "schema/trace.h"
#include "store/folder.h"
#include "store/memory.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

/* Far beyond the needs of the largest file that a rank writes. */
#define MEMORY_LIMIT ((rlim_t)3 << 30)
enum { CPU_SECONDS_A_FILE = 60 };

void rank_tables_pack(const struct rank_data *data, struct packet *packet)
{
    packet_put(packet, data->rank);
    packet_put(packet, (int64_t)data->table_count);
    for (size_t i = 0; i < data->table_count; i++)
        packet_put_table(packet, data->tables[i]);
}

void rank_tables_unpack(struct rank_data *data, struct packet *packet)
{
    data->rank = packet_get(packet);
    for (int64_t count = packet_get(packet); count > 0 && !packet->broken; count--)
        rank_data_add(data, packet_get_table(packet));
}

static void pack_rank(const struct rank_data *data, struct packet *packet)
{
    for (const struct rank_field *field = rank_fields; field->name; field++) {
        const void *value = (const char *)data + field->offset;
        if (field->is_text)
            packet_put_string(packet, string_id(*(const char *const *)value));
        else
            packet_put(packet, *(const int64_t *)value);
    }
    packet_put_string(packet, string_id(data->unread));
    packet_put_string(packet, string_id(data->build_id));
    rank_tables_pack(data, packet);
}

static void unpack_rank(struct rank_data *data, struct packet *packet)
{
    for (const struct rank_field *field = rank_fields; field->name; field++) {
        void *value = (char *)data + field->offset;
        if (field->is_text)
            *(const char **)value = string_text(packet_get_string(packet));
        else
            *(int64_t *)value = packet_get(packet);
    }
    int64_t unread = packet_get_string(packet);
    data->unread = unread ? string_text(unread) : NULL;
    data->build_id = string_text(packet_get_string(packet));
    rank_tables_unpack(data, packet);
}

/* A rank that was sealed before its end may have written on. */
static void take_later_journal(const char *path, struct rank_data *data)
{
    struct rank_data later;
    bool has_end = strcmp(data->state, "killed") != 0 && strcmp(data->state, "truncated") != 0;
    if (has_end || !path_has_suffix(path, SEALED_SUFFIX) ||
        rank_data_load(path_twin(path), &later) < 0)
        return;
    if (rank_data_is_same_process(data, &later) && later.wall_ns > data->wall_ns) {
        rank_data_clear(data);
        *data = later;
    } else {
        rank_data_clear(&later);
    }
}

/* A journal may have been sealed since the folder was listed, and may outlive a bad rank file. */
static int load_either(const struct reading *reading, const int64_t *file, struct rank_data *data)
{
    const char *path = string_text(file[RUN_FILE_PATH]);
    int (*load)(const char *, struct rank_data *) =
        reading->run.key ? rank_data_load : rank_data_peek;
    int status = load(path, data);
    if (file[RUN_FILE_RANK] == RUN_FILE_UNNUMBERED)
        return status;
    if (status == 0) {
        if (reading->run.key)
            take_later_journal(path, data);
        return 0;
    }
    const char *reason = string_keep(instr_last_error());
    return load(path_twin(path), data) == 0 ? 0 : instr_fail(status, "%s", reason);
}

static int check_belonging(const struct run_identity *run, int64_t named_rank,
                           const struct rank_data *data)
{
    if (run->key && (strcmp(data->run_key, run->key) != 0 || data->ranks != run->ranks))
        return instr_fail(INSTR_EINVAL, "it is from another run (%.100s, of %lld ranks)",
                          data->run_key, (long long)data->ranks);
    if (named_rank != data->rank && !run->is_one_file)
        return instr_fail(INSTR_EINVAL,
                          "it holds rank %lld, so its name must be rank-%05lld" SEALED_SUFFIX,
                          (long long)data->rank, (long long)data->rank);
    return 0;
}

/* A trace is too large to merge, so the profile only says where it is. */
static void note_trace(const char *path, struct rank_data *data)
{
    static const instr_column columns[] = SCHEMA_COLUMNS(TRACE_FILES_COLUMNS);
    char *folder = rank_data_find(data, TRACE_SITES) ? realpath(path_folder(path), NULL) : NULL;
    if (!folder)
        return;
    struct table *table = TABLE_CREATE(TRACE_FILES, "Where each rank's trace is", columns);
    table->flags = INSTR_LOG_TABLE;
    table_append(table, &(int64_t){string_id(memory_format("%s/rank-%05lld" INSTR_TRACE_SUFFIX,
                                                           folder, (long long)data->rank))});
    rank_data_add(data, table);
    free(folder);
}

/* What the child does for one file. */
static int read_one(const struct reading *reading, const int64_t *file, struct rank_data *data)
{
    int status = load_either(reading, file, data);
    if (status == 0)
        status = check_belonging(&reading->run, file[RUN_FILE_RANK], data);
    if (status == 0 && reading->run.key) {
        prepare_rank(data, reading->paths, reading->options, reading->run.file_count);
        note_trace(string_text(file[RUN_FILE_PATH]), data);
    }
    return status;
}

static void confine(void)
{
    char text[64] = "";
    FILE *usage = fopen("/proc/self/statm", "re");
    struct rlimit limit;
    if (usage && fgets(text, sizeof text, usage) && getrlimit(RLIMIT_AS, &limit) == 0) {
        rlim_t most = strtoull(text, NULL, 10) * sysconf(_SC_PAGESIZE) + MEMORY_LIMIT;
        limit.rlim_cur = most < limit.rlim_cur ? most : limit.rlim_cur;
        setrlimit(RLIMIT_AS, &limit);
    }
    if (usage)
        fclose(usage);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* The parent reports a crash, by the file's name. */
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere >= 0)
        dup2(nowhere, STDERR_FILENO);
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGVTALRM};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        signal(fatal[i], SIG_DFL);
}

static _Noreturn void serve(const struct reading *reading, size_t first, int socket)
{
    confine();
    struct packet packet = {0};
    for (size_t row = first; row < reading->files->row_count; row++) {
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {CPU_SECONDS_A_FILE, 0}}, NULL);
        struct paths_mark mark = paths_mark(reading->paths);
        struct rank_data data;
        int status = read_one(reading, table_row(reading->files, row), &data);
        packet_restart(&packet, 0);
        packet_put(&packet, status);
        if (status == 0) {
            pack_rank(&data, &packet);
            paths_pack(reading->paths, mark, &packet);
        } else {
            packet_put_string(&packet, string_id(instr_last_error()));
        }
        rank_data_clear(&data);
        if (!packet_write(&packet, socket))
            break;
    }
    _exit(0);
}

static bool deliver(const struct reading *reading, const int64_t *file, struct packet *packet)
{
    int64_t status = packet_get(packet);
    if (status != 0) {
        const char *reason = string_text(packet_get_string(packet));
        bool is_bystander = status == INSTR_ESTATE && file[RUN_FILE_RANK] == RUN_FILE_UNNUMBERED;
        return reading->visit(file, NULL, is_bystander ? NULL : reason, reading->user);
    }
    struct rank_data data = {0};
    unpack_rank(&data, packet);
    paths_unpack(reading->paths, packet);
    bool goes_on = reading->visit(file, &data, NULL, reading->user);
    rank_data_clear(&data);
    return goes_on;
}

static const char *crash_reason(int signal_number)
{
    if (signal_number == SIGVTALRM)
        return "it is damaged: reading it did not end";
    if (!signal_number)
        return "it is damaged, or too large: reading it ran out of memory";
    return memory_format("it is damaged: reading it crashed (%s)", strsignal(signal_number));
}

int read_guarded(const struct reading *reading)
{
    const struct table *files = reading->files;
    bool goes_on = true;
    for (size_t row = 0; goes_on && row < files->row_count;) {
        struct child child;
        int status = child_start(&child);
        if (status < 0)
            return status;
        if (child.pid == 0)
            serve(reading, row, child.socket);
        struct packet packet = {0};
        size_t first = row;
        while (goes_on && row < files->row_count && packet_read(&packet, child.socket))
            goes_on = deliver(reading, table_row(files, row++), &packet);
        packet_clear(&packet);
        int signal_number = child_finish(&child, !goes_on);
        /* An earlier file may have done the harm, so only a fresh child's crash counts. */
        if (row == first)
            goes_on = reading->visit(table_row(files, row++), NULL, crash_reason(signal_number),
                                     reading->user);
    }
    return 0;
}
