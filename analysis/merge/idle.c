#include "merge/idle.h"

#include "merge/tables.h"
#include "schema/core.h"
#include "schema/sampler.h"
#include "store/keyset.h"
#include "store/memory.h"
#include "store/row.h"

#include <stdlib.h>
#include <string.h>

/* A thread that runs for a smaller part of its life is there to wait. */
enum { PERCENT_OF_A_WORKER = 10 };

struct helper {
    bool works;
    double found, idle; /* of its blocked time that has a call path */
};

struct helpers {
    struct keyset threads;
    struct helper *all;
};

static struct helper *helper_of(const struct helpers *helpers, struct row row)
{
    ptrdiff_t found = keyset_find(&helpers->threads, (int64_t[]){row_cell(row, "thread")});
    return found < 0 ? NULL : &helpers->all[found];
}

/* All but the first thread and those that call MPI. */
static struct helpers find_helpers(const struct rank_data *data)
{
    const struct table *threads = rank_data_find(data, TABLE_CORE_THREADS);
    struct helpers helpers = {{.width = 1}, memory_array(table_rows(threads), sizeof *helpers.all)};
    EACH_ROW (row, threads)
        if (row_cell(row, "thread") != 0 && row_cell(row, "in_mpi") <= 0)
            keyset_add(&helpers.threads, (int64_t[]){row_cell(row, "thread")});
    EACH_ROW (row, rank_data_find(data, TABLE_SAMPLER_CLOCKS)) {
        struct helper *helper = helper_of(&helpers, row);
        double cpu = (double)row_cell(row, "user_time") + (double)row_cell(row, "kernel_time");
        if (helper)
            helper->works =
                cpu * 100 >= (cpu + (double)row_cell(row, "blocked_time")) * PERCENT_OF_A_WORKER;
    }
    return helpers;
}

void idle_mark(struct rank_data *data, bool (*is_programs)(int64_t stack, void *user), void *user)
{
    struct table *blocked = rank_data_find(data, TABLE_SAMPLER_BLOCKED);
    int wait = typed_column(blocked, "wait", INSTR_STRING);
    if (wait < 0)
        return;
    struct helpers helpers = find_helpers(data);
    struct helper *helper;
    /* Waiting for a lock, a disk or memory is never idleness. */
    EACH_ROW (row, blocked) {
        const char *kind = row_text(row, "wait");
        if (!*kind || !(helper = helper_of(&helpers, row)))
            continue;
        helper->found += (double)row_cell(row, "time");
        if ((strcmp(kind, "sleep") == 0 || strcmp(kind, "event") == 0) &&
            !(helper->works && is_programs(row_cell(row, "stack"), user))) {
            helper->idle += (double)row_cell(row, "time");
            table_row(blocked, row.index)[wait] = string_id(WAIT_IDLE);
        }
    }
    /* Time that no look found is taken to be like most of the rest. */
    EACH_ROW (row, blocked)
        if (!*row_text(row, "wait") && (helper = helper_of(&helpers, row)) &&
            (helper->found > 0 ? 2 * helper->idle > helper->found : !helper->works))
            table_row(blocked, row.index)[wait] = string_id(WAIT_IDLE);
    keyset_clear(&helpers.threads);
    free(helpers.all);
}
