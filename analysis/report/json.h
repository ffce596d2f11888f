/* Jansson values by instr's rules: any bytes make a string, and what was not measured is null.
 * Each returns a new reference, ready for json_pack's "o" and json_object_set_new. */
#ifndef INSTR_REPORT_JSON_H
#define INSTR_REPORT_JSON_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

json_t *json_text(const char *text);         /* null for NULL */
json_t *json_text_or_null(const char *text); /* null for "" too */
json_t *json_cell(int64_t cell);             /* null for INSTR_NOT_MEASURED */
json_t *json_seconds(int64_t nanoseconds);   /* likewise */
json_t *json_figure(double value);           /* nine significant digits; null for NAN */

/* json_object_set_new, for a key of any bytes. */
void json_put(json_t *object, const char *key, json_t *value);

/* A number's value; NAN for null, NULL and all else. */
double json_value_or_nan(const json_t *value);

/* Writes any value on one line, in ASCII, so that no name in it can command a terminal. */
void json_write(FILE *output, const json_t *value);

/* Writes an indented document and a newline, and releases it. */
void json_write_document(FILE *output, json_t *document);

#endif
