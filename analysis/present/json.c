#include "present/json.h"

#include "present/escape.h"
#include "present/units.h"
#include "store/memory.h"

#include <stdlib.h>

/* Fifteen digits print nanoseconds exactly, with none of the noise of binary fractions. */
#define FORMAT (JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    if (string)
        return string;
    char *valid = escape_utf8(text);
    string = json_string(valid);
    free(valid);
    return string;
}

json_t *json_text_or_null(const char *text)
{
    return json_text(text && *text ? text : NULL);
}

json_t *json_cell(int64_t cell)
{
    return cell_is_known(cell) ? json_integer(cell) : json_null();
}

json_t *json_seconds(int64_t nanoseconds)
{
    return cell_is_known(nanoseconds) ? json_real(cell_seconds(nanoseconds)) : json_null();
}

json_t *json_figure(double value)
{
    if (!isfinite(value))
        return json_null();
    char rounded[32];
    snprintf(rounded, sizeof rounded, "%.9g", value);
    return json_real(strtod(rounded, NULL));
}

void json_put(json_t *object, const char *key, json_t *value)
{
    char *valid = escape_utf8(key);
    json_object_set_new_nocheck(object, valid, value);
    free(valid);
}

json_t *json_object_of(const struct json_member *members)
{
    json_t *object = must(json_object());
    for (; members->key; members++)
        json_object_set_new_nocheck(object, members->key, members->value);
    return object;
}

double number_at(const json_t *object, const char *key)
{
    return json_value_or_nan(json_object_get(object, key));
}

const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double json_value_or_nan(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

void json_write(FILE *output, const json_t *value)
{
    json_dumpf(value, output, FORMAT);
}

void json_write_document(FILE *output, json_t *document)
{
    json_dumpf(document, output, FORMAT | JSON_INDENT(2));
    fputc('\n', output);
    json_decref(document);
}
