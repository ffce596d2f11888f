/* The report as one web page that needs nothing else. */
#ifndef INSTR_HTML_HTML_H
#define INSTR_HTML_HTML_H

#include <stdio.h>

struct report;

/* A large run has room for the call trees of only some ranks; `rank` is then one of them, and the
 * one that the flame graph opens on. PROFILE_ALL picks none. Writes nothing if the report has a
 * failure. */
void html_write(struct report *report, int rank, FILE *output);

#endif
