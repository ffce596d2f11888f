/* The split of time: over the run, by rank and by thread. */
#include "report/text/text.h"

#include <stdlib.h>
#include <string.h>

enum { BAR_WIDTH = 20, RANKS_IN_OVERVIEW = 8 };

static void add_part(struct text *text, struct grid *grid, const char *label, const char *member,
                     bool is_estimate, const char *remark)
{
    const json_t *time = report_get(text->report, "time");
    grid_text(grid, label);
    (is_estimate ? text_estimate : text_seconds)(grid, time, member);
    text_share(text, grid, ratio_of(number_at(time, member), number_at(time, "total_s")),
               BAR_WIDTH);
    grid_cell(grid, STYLE_FAINT, "%s", remark);
}

static bool has_unsplit_time(struct text *text)
{
    const json_t *time = report_get(text->report, "time");
    return !isnan(number_at(time, "wait_s")) &&
           number_at(time, "unsplit_s") > 0.01 * number_at(time, "mpi_s");
}

static void print_split(struct text *text, const json_t *time)
{
    struct grid *grid = grid_create("<|>|>|<|~");
    bool uses_mpi = report_uses_mpi(text->report);
    add_part(text, grid, "compute", "compute_s", false,
             uses_mpi ? "the program's time outside MPI" : "");
    if (!isnan(number_at(time, "wait_s"))) {
        bool is_exact = report_waiting_is_exact(text->report);
        add_part(text, grid, "MPI transfer", "transfer_s", !is_exact, "");
        add_part(text, grid, "MPI waiting", "wait_s", !is_exact,
                 is_exact ? "exact, from the whole trace"
                          : memory_format("estimated from %s calls",
                                          units_count(number_at(time, "wait_instances")).text));
        if (has_unsplit_time(text))
            add_part(text, grid, "MPI, not split", "unsplit_s", false,
                     "calls whose waiting is not measured");
    } else if (uses_mpi || number_at(time, "mpi_s") > 0) {
        add_part(text, grid, "MPI", "mpi_s", false, "waiting was not estimated");
    }
    if (number_at(time, "open_calls_s") > 0)
        add_part(text, grid, "MPI, still open", "open_calls_s", false, "calls that did not return");
    if (number_at(time, "bypassed_mpi_s") > 0)
        add_part(text, grid, "MPI, unmeasured", "bypassed_mpi_s", true,
                 "calls that went past instr");
    if (number_at(time, "openmp_wait_s") > 0)
        add_part(text, grid, "OpenMP waiting", "openmp_wait_s", true, "at barriers and locks");
    if (number_at(time, "instr_s") > 0)
        add_part(text, grid, "instr", "instr_s", true, "its own work, between MPI calls");
    if (number_at(time, "suspended_s") > 0)
        add_part(text, grid, "suspended", "suspended_s", false, "the process was stopped");
    if (!isnan(number_at(time, "kernel_s"))) {
        add_part(text, grid, "of all that: kernel", "kernel_s", false, "system calls, page faults");
        add_part(text, grid, "             blocked", "blocked_s", false,
                 isnan(number_at(time, "preempted_s"))
                     ? "asleep, or waiting for I/O, a lock or a CPU"
                     : "asleep, or waiting for I/O or a lock");
    }
    if (number_at(time, "preempted_s") > 0.01 * number_at(time, "total_s"))
        add_part(text, grid, "             preempted", "preempted_s", false, "waiting for a CPU");
    grid_print(grid, &text->page);
}

static void print_other_threads(struct text *text, const json_t *group, const char *kind)
{
    double count = number_at(group, "threads");
    double busy = number_at(group, "user_s") + number_at(group, "kernel_s");
    if (count > 0 && busy > 0.005 * number_at(report_get(text->report, "time"), "total_s"))
        page_note(&text->page, "Besides, %s %s%s used %s of CPU time (--threads).",
                  units_count(count).text, kind, plural(count), units_seconds(busy).text);
}

static void print_other_cpu(struct text *text, const char *member, const char *whose)
{
    const json_t *time = report_get(text->report, "time");
    if (number_at(time, member) > 0.005 * number_at(time, "total_s") + 0.002)
        page_note(&text->page, "Besides, %s used %s of CPU time, which has no call paths.", whose,
                  units_seconds(number_at(time, member)).text);
}

static void print_window(struct text *text, const json_t *time)
{
    double before = number_at(time, "before_init_s"), finalize = number_at(time, "finalize_s");
    if (isnan(before))
        return;
    if (isnan(number_at(time, "init_s")))
        page_note(&text->page, "The program ran %s before the measurement.",
                  units_seconds(before).text);
    else
        page_note(&text->page, "Ranks ran up to %s before MPI_Init, and spent up to %s in it%s.",
                  units_seconds(before).text, units_seconds(number_at(time, "init_s")).text,
                  isnan(finalize)
                      ? ""
                      : memory_format(" and %s in MPI_Finalize", units_seconds(finalize).text));
}

static void print_efficiency(struct text *text, const char *label, const char *member)
{
    double value = number_at(report_get(text->report, "efficiency"), member);
    page_print(&text->page, STYLE_PLAIN, "%s ", label);
    page_print(&text->page, style_of_efficiency(value), "%s", units_percent(value).text);
}

void text_time(struct text *text)
{
    const json_t *time = report_get(text->report, "time");
    if (isnan(number_at(time, "total_s")))
        return;
    int ranks = report_rank_count(text->report);
    double threads = number_at(time, "threads");
    page_heading(&text->page, "Time", "%s over %s%s rank%s",
                 units_seconds(number_at(time, "total_s")).text,
                 threads > ranks ? memory_format("%s threads of ", units_count(threads).text) : "",
                 units_exact(ranks).text, plural(ranks));
    print_split(text, time);
    print_other_threads(text, json_object_get(time, "other_threads"), "other thread");
    print_other_threads(text, json_object_get(time, "mpi_threads"), "MPI progress thread");
    print_other_cpu(text, "unmeasured_cpu_s", "threads that were not measured");
    print_other_cpu(text, "children_cpu_s", "child processes");
    print_window(text, time);
    if (number_at(report_get(text->report, "run"), "threads") > 1 &&
        !isnan(number_at(report_get(text->report, "efficiency"), "openmp"))) {
        print_efficiency(text, "  Hybrid efficiency", "hybrid");
        print_efficiency(text, " = MPI parallel", "parallel");
        print_efficiency(text, " x OpenMP", "openmp");
        page_print(&text->page, STYLE_FAINT, " (sampled; %.0f threads a rank)",
                   number_at(report_get(text->report, "run"), "threads"));
        page_end_line(&text->page);
    }
    if (ranks < 2)
        return;
    print_efficiency(text, "  Parallel efficiency", "parallel");
    print_efficiency(text, " = load balance", "load_balance");
    print_efficiency(text, " x communication", "communication");
    page_end_line(&text->page);
}

struct rank_rows {
    struct text *text;
    struct grid *grid;
};

static void add_rank(json_t *rank, void *user)
{
    struct text *text = ((struct rank_rows *)user)->text;
    struct grid *grid = ((struct rank_rows *)user)->grid;
    if (grid_rows(grid) < text_limit(text, RANKS_IN_OVERVIEW)) {
        double open = number_at(rank, "open_calls_s"), mpi = number_at(rank, "mpi_s") + open;
        grid_cell(grid, STYLE_PLAIN, "%.0f", number_at(rank, "rank"));
        grid_text(grid, text_at(rank, "host"));
        grid_text(grid, text_at(rank, "cpus"));
        text_seconds(grid, rank, "wall_s");
        text_seconds(grid, rank, "mpi_s");
        text_waiting(text, grid, rank);
        grid_text(grid,
                  has_unsplit_time(text) ? units_seconds(number_at(rank, "unsplit_s")).text : "");
        grid_text(grid, open > 0 ? units_seconds(open).text : "");
        text_share(text, grid, ratio_of(mpi, mpi + number_at(rank, "compute_s")), BAR_WIDTH / 2);
        grid_cell(grid, STYLE_WARNING, "%s",
                  strcmp(text_at(rank, "state"), "finished") ? text_at(rank, "state") : "");
    }
    json_decref(rank);
}

void text_ranks(struct text *text)
{
    struct report *report = text->report;
    size_t count = report->rank == PROFILE_ALL ? (size_t)report->run->ranks : 1;
    if (!text->detailed && (count > RANKS_IN_OVERVIEW || report->run->ranks == 1))
        return;
    page_heading(&text->page, "Ranks", NULL);
    struct grid *grid =
        grid_create(">rank|<host|<CPUs|>time|>MPI|>waiting|>not split|>open call|>in MPI|<|<state");
    data_ranks(report, (struct sink){add_rank, &(struct rank_rows){text, grid}});
    text_finish_list(text, grid, count, "--ranks");
}

static const char *hottest_function(struct text *text, int thread)
{
    struct report *report = text->report;
    struct profile_selection selection = {report_main_event(report), NULL, report->rank, thread};
    struct profile_costs *costs =
        selection.event ? profile_costs(report->profile, &selection) : NULL;
    if (!costs)
        return "";
    const struct profile_code *code = profile_code(report->profile);
    size_t count;
    uint32_t *order = measure_order(costs->function_self, code->function_count, &count);
    const char *name = count ? code->functions[order[0]].name : "";
    free(order);
    profile_costs_destroy(costs);
    return name;
}

void text_threads(struct text *text)
{
    static const char *const times[] = {"user_s",      "kernel_s", "blocked_s",
                                        "preempted_s", "mpi_s",    NULL};
    const json_t *threads = report_get(text->report, "threads");
    page_heading(&text->page, "Threads",
                 "by number, summed over ranks; --thread N shows one alone");
    struct grid *grid = grid_create(
        ">thread|<kind|<name|>count|>user|>kernel|>blocked|>preempted|>in MPI|@hottest");
    EACH_JSON (thread, threads) {
        if (grid_rows(grid) == text_limit(text, 0))
            break;
        const char *kind = text_at(thread, "kind");
        grid_cell(grid, STYLE_PLAIN, "%.0f", number_at(thread, "thread"));
        grid_text(grid, !strcmp(kind, "mpi")    ? "MPI's own"
                        : !strcmp(kind, "main") ? kind
                                                : "worker");
        grid_text(grid, text_at(thread, "name"));
        double count = number_at(thread, "threads");
        grid_text(grid, count == report_rank_count(text->report) ? "" : units_count(count).text);
        for (const char *const *member = times; *member; member++)
            text_seconds(grid, thread, *member);
        /* This reads every rank's samples, which an idle thread is not worth. */
        bool is_idle = number_at(thread, "user_s") == 0;
        grid_function(grid, STYLE_PLAIN, "",
                      is_idle ? "" : hottest_function(text, (int)number_at(thread, "thread")));
    }
    text_finish_list(text, grid, json_array_size(threads), "--threads");
}
