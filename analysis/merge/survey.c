/* A worker's first pass: reads its files once, notes what they hold, and spools their rows. */
#include "base/error.h"
#include "merge/catalog.h"
#include "merge/programs.h"
#include "merge/reader.h"
#include "merge/tables.h"
#include "merge/worker.h"
#include "schema/core.h"
#include "schema/sampler.h"
#include "store/folder.h"
#include "store/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct survey {
    struct worker *worker;
    struct reading reading;
    struct packet spooling;
    const char *spool_folder;
    struct table *ranks, *problems, *launches;
    struct catalog catalog;
    bool failed;
};

static int spool_in(struct survey *self, const char *folder)
{
    char *name;
    if (!folder || !*folder || asprintf(&name, "%s/instr-spool-XXXXXX.tmp", folder) < 0)
        return -1;
    int descriptor = mkostemps(name, 4, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(name);
    free(name);
    self->spool_folder = folder;
    return descriptor;
}

/* Beside the output by default: a node's /tmp is often small, or is its memory. */
static int open_spool(struct survey *self, const char *output_folder)
{
    const char *folders[] = {getenv("TMPDIR"), output_folder, "/tmp"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        int descriptor = spool_in(self, folders[i]);
        if (descriptor >= 0)
            return descriptor;
    }
    self->spool_folder = "memory";
    return memfd_create("instr-spool", MFD_CLOEXEC);
}

static int64_t sum_of(const struct rank_data *data, const char *name, const char *column_name)
{
    const struct table *table = rank_data_find(data, name);
    int column = table_column(table, column_name);
    int64_t sum = column >= 0 && !table->row_count ? 0 : INSTR_NOT_MEASURED;
    for (size_t row = 0; row < table_rows(table); row++)
        sum = cell_merge(INSTR_SUM, sum, table_cell(table, row, column));
    return sum;
}

static void add_rank(struct survey *self, const struct rank_data *data)
{
    const struct table *threads = rank_data_find(data, TABLE_CORE_THREADS);
    int64_t lost = 0;
    for (size_t i = 0; i < data->table_count; i++) {
        catalog_note(&self->catalog, data->tables[i], data->rank);
        lost = cell_merge(INSTR_SUM, lost, data->tables[i]->lost);
    }
    launches_add(self->launches, data->rank, data->host, rank_data_find(data, TABLE_CORE_INFO),
                 data->build_id);
    table_append(self->ranks,
                 (int64_t[]){data->rank, string_id(data->state), 0, string_id(data->host), true,
                             data->torn != 0, data->pid, data->start_unix_ns, data->wall_ns,
                             data->paused_ns, sum_of(data, TABLE_CORE_THREADS, "mpi_time"),
                             sum_of(data, TABLE_SAMPLER_PROFILE, "samples"),
                             threads ? (int64_t)threads->row_count : INSTR_NOT_MEASURED, lost});
}

static bool spool_rank(struct survey *self, const struct rank_data *data)
{
    packet_restart(&self->spooling, 0);
    rank_tables_pack(data, &self->spooling);
    self->worker->spooled++;
    if (packet_write(&self->spooling, self->worker->spool))
        return true;
    instr_fail(INSTR_ESYSTEM,
               "cannot write temporary data in %s: %s; set TMPDIR to a folder with room",
               self->spool_folder, strerror(errno));
    return worker_fail(self->worker);
}

static bool take_file(const int64_t *file, const struct rank_data *data, const char *reason,
                      void *user)
{
    struct survey *self = user;
    const char *name = path_base_name(string_text(file[RUN_FILE_PATH]));
    if (data)
        add_rank(self, data);
    if (data && data->unread)
        add_problem(self->problems, "file",
                    memory_format("part of rank %lld's journal", (long long)data->rank),
                    data->unread);
    if (reason)
        add_problem(self->problems, "file", name, reason);
    if (reason && file[RUN_FILE_RANK] < self->reading.run.ranks)
        add_unmeasured_rank(self->ranks, file[RUN_FILE_RANK], "damaged",
                            memory_format("%s: %s", name, reason));
    self->failed = (data && !spool_rank(self, data)) || !worker_progress(self->worker);
    return !self->failed;
}

static const char **get_names(struct packet *packet)
{
    int64_t count = packet_get(packet);
    const char **names = count < 0 ? NULL : memory_array(count + 1, sizeof *names);
    for (int64_t i = 0; i < count; i++)
        names[i] = string_text(packet_get_string(packet));
    return names;
}

static bool send_survey(struct survey *self)
{
    struct packet *packet = worker_begin(self->worker, MESSAGE_READY);
    packet_put_table(packet, self->ranks);
    packet_put_table(packet, self->problems);
    packet_put_table(packet, self->launches);
    catalog_pack(&self->catalog, packet);
    paths_pack(self->reading.paths, (struct paths_mark){0}, packet);
    return worker_send(self->worker);
}

bool worker_survey(struct worker *worker)
{
    struct packet *orders = &worker->packet;
    struct profile_options options = {0};
    struct paths paths = paths_create();
    struct table *files = packet_get_table(orders);
    struct survey self = {worker,
                          {files, .options = &options, .paths = &paths, take_file, &self},
                          .ranks = own_table_create(TABLE_RANKS),
                          .problems = own_table_create(TABLE_PROBLEMS),
                          .launches = launches_create()};
    self.reading.run.key = string_text(packet_get_string(orders));
    self.reading.run.ranks = packet_get(orders);
    self.reading.run.file_count = packet_get(orders);
    self.reading.run.is_one_file = packet_get(orders);
    options.log_rows = packet_get(orders);
    options.mpi_internals = packet_get(orders);
    const char **only = get_names(orders);
    options.only = only;
    worker->spool = open_spool(&self, string_text(packet_get_string(orders)));

    bool done = read_guarded(&self.reading) == 0 ? !self.failed : worker_fail(worker);
    done = done && worker_finish_pass(worker) && send_survey(&self);
    free(only);
    catalog_clear(&self.catalog);
    packet_clear(&self.spooling);
    table_destroy(self.ranks);
    table_destroy(self.problems);
    table_destroy(self.launches);
    table_destroy(files);
    paths_clear(&paths);
    return done;
}
