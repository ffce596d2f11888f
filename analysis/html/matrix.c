/* Traffic between groups of ranks, and between the pairs of ranks that there is room for. */
#include "html/data.h"

#include <stdlib.h>

enum { MOST_PAIRS = 80000 };

struct flow {
    int from, to;
    int64_t messages, bytes;
};

struct matrix {
    int group_size, side, ranks;
    struct flow *cells; /* a row for each sending group */
    struct flow *pairs; /* with room for twice the most that are kept */
    size_t pair_count, all_pairs;
};

static int by_falling_bytes(const void *left, const void *right)
{
    const struct flow *a = left, *b = right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static int by_falling_messages(const void *left, const void *right)
{
    const struct flow *a = left, *b = right;
    return (a->messages < b->messages) - (a->messages > b->messages);
}

/* Keeps the heaviest by either measure. */
static void cut_pairs(struct matrix *matrix)
{
    if (matrix->pair_count <= MOST_PAIRS)
        return;
    qsort(matrix->pairs, matrix->pair_count, sizeof *matrix->pairs, by_falling_bytes);
    qsort(matrix->pairs + MOST_PAIRS / 2, matrix->pair_count - MOST_PAIRS / 2,
          sizeof *matrix->pairs, by_falling_messages);
    matrix->pair_count = MOST_PAIRS;
}

static void add_flow(struct matrix *matrix, struct flow flow)
{
    int row = flow.from / matrix->group_size, column = flow.to / matrix->group_size;
    struct flow *cell = &matrix->cells[row * matrix->side + column];
    cell->from = row;
    cell->to = column;
    cell_add(&cell->messages, flow.messages);
    cell_add(&cell->bytes, flow.bytes);
    if (matrix->pair_count == (size_t)2 * MOST_PAIRS)
        cut_pairs(matrix);
    matrix->pairs[matrix->pair_count++] = flow;
    matrix->all_pairs++;
}

static void take_flow(json_t *row, void *user)
{
    struct matrix *matrix = user;
    double to = number_at(row, "to");
    if (to >= 0 && to < matrix->ranks)
        add_flow(matrix, (struct flow){(int)number_at(row, "from"), (int)to,
                                       json_integer_value(json_object_get(row, "messages")),
                                       json_integer_value(json_object_get(row, "bytes"))});
    json_decref(row);
}

static json_t *flows_json(const struct flow *flows, size_t count)
{
    json_t *list = json_array();
    for (const struct flow *flow = flows; flow < flows + count; flow++)
        if (flow->messages > 0)
            json_array_append_new(list,
                                  json_pack("[iiII]", flow->from, flow->to,
                                            (json_int_t)flow->messages, (json_int_t)flow->bytes));
    return list;
}

json_t *html_matrix(const struct html_source *source)
{
    size_t cell_count = (size_t)source->group_count * (size_t)source->group_count;
    struct matrix matrix = {source->group_size, source->group_count, source->run->ranks,
                            memory_array(cell_count, sizeof *matrix.cells),
                            memory_array((size_t)2 * MOST_PAIRS, sizeof *matrix.pairs)};
    data_traffic(source->report, (struct sink){take_flow, &matrix});
    cut_pairs(&matrix);
    /* Groups of one rank would only repeat the pairs. */
    json_t *result = JSON_OBJECT(
        {"groups", source->group_size > 1 ? flows_json(matrix.cells, cell_count) : json_null()},
        {"pairs", JSON_OBJECT({"rows", flows_json(matrix.pairs, matrix.pair_count)},
                              {"total", json_cell((int64_t)matrix.all_pairs)})});
    free(matrix.cells);
    free(matrix.pairs);
    return result;
}
