/* Traffic between groups of ranks. */
#include "html/data.h"

#include <stdlib.h>

struct traffic {
    int64_t messages, bytes;
};

struct matrix {
    int group_size, side;
    struct traffic *cells; /* a row for each sending group */
    int ranks;
};

static void take_flow(json_t *flow, void *user)
{
    const struct matrix *matrix = user;
    double to = number_at(flow, "to");
    if (to >= 0 && to < matrix->ranks) {
        int row = (int)number_at(flow, "from") / matrix->group_size;
        struct traffic *cell = &matrix->cells[row * matrix->side + (int)to / matrix->group_size];
        cell_add(&cell->messages, json_integer_value(json_object_get(flow, "messages")));
        cell_add(&cell->bytes, json_integer_value(json_object_get(flow, "bytes")));
    }
    json_decref(flow);
}

json_t *html_matrix(const struct html_source *source)
{
    int side = source->group_count;
    struct matrix matrix = {source->group_size, side,
                            memory_array((size_t)side * side, sizeof *matrix.cells),
                            source->run->ranks};
    data_traffic(source->report, (struct sink){take_flow, &matrix});
    json_t *cells = json_array();
    for (int i = 0; i < side * side; i++)
        if (matrix.cells[i].messages > 0)
            json_array_append_new(cells, json_pack("[iiII]", i / side, i % side,
                                                   (json_int_t)matrix.cells[i].messages,
                                                   (json_int_t)matrix.cells[i].bytes));
    free(matrix.cells);
    return cells;
}
