/* The coordinator. */
#include "merge/merge.h"

#include "base/error.h"
#include "merge/identify.h"
#include "merge/outputs.h"
#include "merge/programs.h"
#include "merge/progress.h"
#include "merge/tables.h"
#include "store/memory.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* What the coordinator keeps of a worker's survey. */
struct share {
    struct paths_map map;
    int64_t last_rank;
};

struct merger {
    const struct run_files *run;
    const struct profile_options *options;
    struct worker_pool *pool;
    store *file;
    struct run_identity identity;
    struct progress progress;
    struct packet packet;
    struct share *shares;
    struct table *ranks, *problems, *launches;
    struct paths paths;
    struct catalog catalog;
    struct code code;
    outputs *outputs;
};

static int fail_lost_worker(void)
{
    return instr_fail(INSTR_ESYSTEM,
                      "a worker process ended early, perhaps for lack of memory; try "
                      "a smaller -j");
}

static int send_packet(struct merger *self, size_t worker)
{
    bool sent = self->pool->send(self->pool, worker, &self->packet);
    packet_clear(&self->packet);
    return sent ? 0 : fail_lost_worker();
}

/* Serves the workers until `count` have said READY. The last such packet is left to be read on. */
static int await_ready(struct merger *self, size_t count)
{
    int status = 0;
    while (status == 0 && count) {
        packet_clear(&self->packet);
        if (!self->pool->receive(self->pool, &self->packet))
            return fail_lost_worker();
        int64_t message = packet_get(&self->packet);
        if (message == MESSAGE_READY)
            count--;
        else if (message == MESSAGE_PROGRESS)
            progress_advance(&self->progress, packet_get(&self->packet));
        else if (message == MESSAGE_CHUNK)
            status = outputs_take_chunk(self->outputs, &self->packet);
        else
            status = instr_fail(INSTR_ESYSTEM, "%s", string_text(packet_get_string(&self->packet)));
    }
    return status;
}

static int request_results(struct merger *self, size_t worker)
{
    packet_clear(&self->packet);
    packet_put(&self->packet, MESSAGE_READY);
    int status = send_packet(self, worker);
    return status == 0 ? await_ready(self, 1) : status;
}

static void put_names(struct packet *packet, const char *const *names)
{
    int64_t count = names ? 0 : -1;
    while (names && names[count])
        count++;
    packet_put(packet, count);
    for (int64_t i = 0; i < count; i++)
        packet_put_string(packet, string_id(names[i]));
}

static int send_files(struct merger *self, size_t worker)
{
    const struct table *all = self->run->files;
    struct table *files = table_create_like(all);
    size_t end = all->row_count * (worker + 1) / self->pool->size;
    for (size_t row = all->row_count * worker / self->pool->size; row < end; row++)
        table_append(files, table_row(all, row));
    struct packet *packet = &self->packet;
    packet_put_table(packet, files);
    table_destroy(files);
    packet_put_string(packet, string_id(self->identity.key));
    packet_put(packet, self->identity.ranks);
    packet_put(packet, (int64_t)self->identity.file_count);
    packet_put(packet, self->identity.is_one_file);
    packet_put(packet, self->options->log_rows);
    packet_put(packet, self->options->mpi_internals);
    put_names(packet, self->options->only);
    const char *output = store_temporary_name(self->file);
    packet_put_string(packet, output ? string_id(path_folder(output)) : 0);
    return send_packet(self, worker);
}

static void add_missing_ranks(struct merger *self, int64_t end)
{
    const char *reason =
        self->run->is_one_file
            ? "only one rank's file was named"
            : "it left no file: it may not have loaded instr, or written elsewhere";
    while ((int64_t)self->ranks->row_count < end)
        add_unmeasured_rank(self->ranks, (int64_t)self->ranks->row_count, "missing", reason);
}

static void take_rows(struct table *table, struct packet *packet)
{
    struct table *rows = packet_get_table(packet);
    for (size_t row = 0; row < rows->row_count; row++)
        table_append(table, table_row(rows, row));
    table_destroy(rows);
}

static void take_survey(struct merger *self, struct share *share)
{
    struct packet *packet = &self->packet;
    struct table *ranks = packet_get_table(packet);
    for (size_t row = 0; row < ranks->row_count; row++) {
        add_missing_ranks(self, table_cell(ranks, row, RANKS_RANK));
        table_append(self->ranks, table_row(ranks, row));
    }
    share->last_rank = (int64_t)self->ranks->row_count - 1;
    take_rows(self->problems, packet);
    take_rows(self->launches, packet);
    catalog_absorb(&self->catalog, packet, self->problems);
    struct paths paths = paths_create();
    paths_unpack(&paths, packet);
    share->map = paths_absorb(&self->paths, &paths);
    paths_clear(&paths);
    table_destroy(ranks);
}

static int survey(struct merger *self)
{
    progress_stage(&self->progress, "reading ranks:", self->run->files->row_count);
    int status = 0;
    for (size_t i = 0; status == 0 && i < self->pool->size; i++)
        status = send_files(self, i);
    if (status == 0)
        status = await_ready(self, self->pool->size);
    for (size_t i = 0; status == 0 && i < self->pool->size; i++) {
        status = request_results(self, i);
        if (status == 0)
            take_survey(self, &self->shares[i]);
    }
    add_missing_ranks(self, self->identity.ranks);
    if (status == 0 && table_find(self->ranks, RANKS_MEASURED, true) < 0)
        return instr_fail(INSTR_EFORMAT, "no rank's file in %s can be read; %s: %s",
                          self->run->path, table_text(self->problems, 0, PROBLEMS_SUBJECT),
                          table_text(self->problems, 0, PROBLEMS_REASON));
    return status;
}

static int plan(struct merger *self)
{
    progress_stage(&self->progress, "naming functions", 0);
    int64_t start = INSTR_NOT_MEASURED;
    for (size_t row = 0; row < self->ranks->row_count; row++)
        start = cell_merge(INSTR_MIN, start, table_cell(self->ranks, row, RANKS_START));
    self->code = code_build(&self->paths, self->options, start, self->problems);
    paths_clear(&self->paths);
    catalog_settle(&self->catalog, self->ranks);
    return outputs_create(self->file, &self->catalog, &self->code, &self->outputs);
}

static int emit(struct merger *self)
{
    progress_stage(&self->progress, "merging ranks:", self->identity.file_count);
    int status = 0;
    packet_clear(&self->packet);
    for (size_t i = 0; status == 0 && i < self->pool->size; i++) {
        outputs_pack_plan(self->outputs, &self->shares[i].map, self->shares[i].last_rank,
                          &self->packet);
        paths_map_clear(&self->shares[i].map);
        status = send_packet(self, i);
    }
    if (status == 0)
        status = await_ready(self, self->pool->size);
    progress_stage(&self->progress, "summing up", 0);
    for (size_t i = 0; status == 0 && i < self->pool->size; i++) {
        status = request_results(self, i);
        if (status == 0)
            status = outputs_take_results(self->outputs, &self->packet);
    }
    packet_clear(&self->packet);
    return status;
}

static int finish(struct merger *self)
{
    table_sort(self->problems, self->problems->column_count);
    struct table *programs = programs_of(self->launches);
    const struct table *tables[] = {self->ranks, self->problems, programs};
    int status = outputs_finish(self->outputs);
    for (size_t i = 0; status == 0 && i < sizeof tables / sizeof(struct table *); i++)
        status = store_write(self->file, "", tables[i]);
    table_destroy(programs);
    return status == 0 ? store_put_text(self->file, "run_key", self->identity.key) : status;
}

static int coordinate(struct merger *self)
{
    static int (*const steps[])(struct merger *) = {survey, plan, emit, finish};
    self->progress = progress_create(self->options->quiet);
    self->shares = memory_array(self->pool->size, sizeof *self->shares);
    self->ranks = own_table_create(TABLE_RANKS);
    self->problems = own_table_create(TABLE_PROBLEMS);
    self->launches = launches_create();
    self->paths = paths_create();
    int status = 0;
    for (size_t i = 0; status == 0 && i < sizeof steps / sizeof *steps; i++)
        status = steps[i](self);

    progress_erase(&self->progress);
    outputs_destroy(self->outputs);
    for (size_t i = 0; i < self->pool->size; i++)
        paths_map_clear(&self->shares[i].map);
    free(self->shares);
    packet_clear(&self->packet);
    table_destroy(self->ranks);
    table_destroy(self->problems);
    table_destroy(self->launches);
    paths_clear(&self->paths);
    catalog_clear(&self->catalog);
    code_clear(&self->code);
    return status;
}

static size_t worker_count(const struct run_files *run, int jobs)
{
    cpu_set_t allowed;
    if (jobs < 1)
        jobs = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                   ? CPU_COUNT(&allowed)
                   : (int)sysconf(_SC_NPROCESSORS_ONLN);
    return (size_t)jobs < run->files->row_count ? (size_t)jobs : run->files->row_count;
}

int merge_run(const struct run_files *run, const struct profile_options *options,
              struct worker_pool *pool, store *output)
{
    /* A lost worker and a limit on file sizes are failures to report. */
    sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN), on_size = signal(SIGXFSZ, SIG_IGN);
    struct merger self = {run, options, pool, output};
    int status = identify_run(run, &self.identity);
    if (status == 0 && !pool)
        status = forked_pool_create(worker_count(run, options->jobs), &self.pool);
    if (status == 0)
        status = coordinate(&self);
    if (!pool)
        forked_pool_destroy(self.pool);
    signal(SIGPIPE, on_pipe);
    signal(SIGXFSZ, on_size);
    return status;
}
