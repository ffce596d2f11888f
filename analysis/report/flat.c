#include "report/flat.h"

#include "present/escape.h"

#include <stdlib.h>
#include <string.h>

/* Ranks are joined by spaces and a call path by " > "; of anything else, the count is given. */
static json_t *join(const json_t *array)
{
    if (json_is_object(json_array_get(array, 0)))
        return json_integer((json_int_t)json_array_size(array));
    char *text = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&text, &size));
    EACH_JSON (item, array) {
        if (item != json_array_get(array, 0))
            fputs(json_is_string(item) ? " > " : " ", stream);
        if (json_is_string(item))
            fputs(json_string_value(item), stream);
        else
            json_write(stream, item);
    }
    fclose(stream);
    json_t *joined = json_text(text);
    free(text);
    return joined;
}

static void flatten(json_t *object, const char *prefix, json_t *flat)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        char *name = must_format("%s%s%s", prefix, *prefix ? "." : "", key);
        if (json_is_object(value))
            flatten(value, name, flat);
        else
            json_object_set_new(flat, name,
                                json_is_array(value) ? join(value) : json_incref(value));
        free(name);
    }
}

struct survey {
    json_t *seen;
    size_t rows;
};

static void survey_row(json_t *row, void *user)
{
    struct survey *survey = user;
    flatten(row, "", survey->seen);
    survey->rows++;
    json_decref(row);
}

/* A member that is null in one row and an object in another is not a column itself. */
static bool has_members(json_t *seen, const char *name)
{
    const char *key;
    json_t *value;
    json_object_foreach (seen, key, value)
        if (strncmp(key, name, strlen(name)) == 0 && key[strlen(name)] == '.')
            return true;
    return false;
}

json_t *flat_columns(struct report *report, struct source source, size_t *row_count)
{
    struct survey survey = {json_object()};
    data_each_row(report, source, (struct sink){survey_row, &survey});
    json_t *columns = json_array(), *value;
    const char *key;
    json_object_foreach (survey.seen, key, value)
        if (!json_is_null(value) || !has_members(survey.seen, key))
            json_array_append_new(columns, json_text(key));
    json_decref(survey.seen);
    *row_count = survey.rows;
    return columns;
}

struct arrangement {
    const json_t *columns;
    struct sink sink;
};

static void lay_out_row(json_t *row, void *user)
{
    const struct arrangement *arrangement = user;
    json_t *flat = json_object(), *cells = json_array();
    flatten(row, "", flat);
    EACH_JSON (column, arrangement->columns) {
        json_t *value = json_object_get(flat, json_string_value(column));
        json_array_append(cells, value ? value : json_null());
    }
    json_decref(flat);
    json_decref(row);
    arrangement->sink.take(cells, arrangement->sink.user);
}

void flat_each_row(struct report *report, struct source source, const json_t *columns,
                   struct sink sink)
{
    data_each_row(report, source, (struct sink){lay_out_row, &(struct arrangement){columns, sink}});
}

static void write_record(json_t *cells, void *output)
{
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i);
        fputs(i ? "," : "", output);
        if (json_is_string(cell))
            escape_csv_field(output, json_string_value(cell));
        else if (!json_is_null(cell))
            json_write(output, cell);
    }
    fputs("\r\n", output);
    json_decref(cells);
}

size_t flat_write_csv(struct report *report, struct source source, FILE *output)
{
    size_t rows;
    json_t *columns = flat_columns(report, source, &rows);
    if (rows > 0) {
        write_record(json_incref(columns), output);
        flat_each_row(report, source, columns, (struct sink){write_record, output});
    }
    json_decref(columns);
    return rows;
}
