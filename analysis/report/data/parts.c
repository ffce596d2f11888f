#include "report/data/data.h"

#include "present/names.h"

#include <inttypes.h>
#include <stdlib.h>

json_t *data_spread(const struct spread *spread, bool is_time)
{
    if (!spread)
        return json_null();
    json_t *(*exact)(int64_t) = is_time ? json_seconds : json_cell;
    double scale = is_time ? 1e-9 : 1;
    return JSON_OBJECT(
        {"ranks", json_cell(spread->ranks)}, {is_time ? "min_s" : "min", exact(spread->min)},
        {is_time ? "mean_s" : "mean", json_figure(spread->mean * scale)},
        {is_time ? "max_s" : "max", exact(spread->max)},
        {is_time ? "deviation_s" : "deviation", json_figure(spread->deviation * scale)},
        {"min_rank", json_cell(spread->min_rank)}, {"max_rank", json_cell(spread->max_rank)});
}

json_t *data_line(int line)
{
    return line > 0 ? json_integer(line) : json_null();
}

void data_put_site(struct report *report, json_t *row, int64_t address)
{
    const struct profile_code *code = profile_code(report->profile);
    const struct profile_frame *frame = profile_site(report->profile, address);
    const struct profile_location *location = &code->locations[address > 0 ? address : 0];
    json_put(row, "caller", json_text_or_null(code->functions[frame->function].name));
    json_put(row, "file", json_text_or_null(frame->file));
    json_put(row, "line", data_line(frame->line));
    json_put(row, "module", json_text_or_null(code->modules[location->module].name));
    json_put(row, "address",
             location->module ? json_sprintf("0x%" PRIx64, location->address) : json_null());
}

void data_put_path(struct report *report, json_t *row, const struct profile_frame *frames,
                   size_t count)
{
    const struct profile_code *code = profile_code(report->profile);
    json_t *path = json_array(), *lines = json_array();
    while (count--) {
        json_array_append_new(path, json_text(code->functions[frames[count].function].name));
        json_array_append_new(
            lines, frames[count].line
                       ? json_text(memory_format("%s:%d", name_of_file(frames[count].file),
                                                 frames[count].line))
                       : json_null());
    }
    json_put(row, "path", path);
    json_put(row, "lines", lines);
}

json_t *data_rank_array(const int *ranks, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer(ranks[i]));
    return array;
}

json_t *data_efficiency_of(struct efficiency efficiency)
{
    return JSON_OBJECT({"parallel", json_figure(efficiency.parallel)},
                       {"load_balance", json_figure(efficiency.load_balance)},
                       {"communication", json_figure(efficiency.communication)});
}

struct ranked {
    double value;
    size_t position;
    json_t *row;
};

static int compare_ranked(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

json_t *data_sort(json_t *rows, const char *member)
{
    size_t count = json_array_size(rows);
    struct ranked *ranked = memory_array(count, sizeof *ranked);
    for (size_t i = 0; i < count; i++) {
        json_t *row = json_incref(json_array_get(rows, i));
        ranked[i] = (struct ranked){fmax(number_at(row, member), -INFINITY), i, row};
    }
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(rows, i, ranked[i].row);
    free(ranked);
    return rows;
}

json_t *data_put_in_order(json_t *rows)
{
    data_sort(rows, "order");
    EACH_JSON (row, rows)
        json_object_del(row, "order");
    return rows;
}
