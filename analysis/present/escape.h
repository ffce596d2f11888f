/* Names come from programs, files and hosts, and may hold any bytes. These keep them text. The
 * caller frees each returned string; NULL is read as "". */
#ifndef INSTR_PRESENT_ESCAPE_H
#define INSTR_PRESENT_ESCAPE_H

#include <stddef.h>
#include <stdio.h>

/* Valid UTF-8: each byte that is not becomes U+FFFD. */
char *escape_utf8(const char *text);

/* One line that cannot command a terminal: controls, invalid bytes and characters that reorder text
 * are spelt out, as in \n, \x1b and \u202e. Escaping twice changes nothing more. */
char *escape_terminal(const char *text);

/* Writes one text field by RFC 4180. Controls other than line ends are spelt out, and text that a
 * spreadsheet would run as a formula gains a leading apostrophe. */
void escape_csv_field(FILE *output, const char *text);

/* The terminal columns that escaped text takes. */
size_t text_width(const char *text);

/* The length in bytes of the longest start of escaped text that fits in `width` columns. */
size_t text_prefix(const char *text, size_t width);

#endif
