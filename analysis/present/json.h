/* Jansson values by instr's rules: any bytes make a string, and what was not measured is null.
 * Each returns a new reference, ready for json_pack's "o" and json_object_set_new. */
#ifndef INSTR_PRESENT_JSON_H
#define INSTR_PRESENT_JSON_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

json_t *json_text(const char *text);         /* null for NULL */
json_t *json_text_or_null(const char *text); /* null for "" too */
json_t *json_cell(int64_t cell);             /* null unless cell_is_known */
json_t *json_seconds(int64_t nanoseconds);   /* likewise */
json_t *json_figure(double value);           /* nine significant digits; null for NAN */

/* json_object_set_new, for a key of any bytes. */
void json_put(json_t *object, const char *key, json_t *value);

/* An object of the given members, as in JSON_OBJECT({"calls", json_cell(calls)}, ...). */
#define JSON_OBJECT(...) json_object_of((const struct json_member[]){__VA_ARGS__, {NULL, NULL}})

struct json_member {
    const char *key;
    json_t *value;
};

json_t *json_object_of(const struct json_member *members);

/* Loops over an array's items; anything else has none. */
#define EACH_JSON(item, array)                                                                     \
    for (struct json_cursor item##_cursor = {(array), 0}; item##_cursor.items;                     \
         item##_cursor.items = NULL)                                                               \
        for (json_t * item; (item = json_array_get(item##_cursor.items, item##_cursor.next++));)

struct json_cursor {
    const json_t *items;
    size_t next;
};

/* An object's member: NAN or "" if it is absent, null or of another type. */
double number_at(const json_t *object, const char *key);
const char *text_at(const json_t *object, const char *key);

/* A number's value; NAN for null, NULL and all else. */
double json_value_or_nan(const json_t *value);

/* Writes any value on one line, in ASCII, so that no name in it can command a terminal. */
void json_write(FILE *output, const json_t *value);

/* Writes an indented document and a newline, and releases it. */
void json_write_document(FILE *output, json_t *document);

#endif
