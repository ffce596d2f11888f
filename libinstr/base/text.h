/* Reading what users type: lists, and names that are nearly right. */
#ifndef INSTR_BASE_TEXT_H
#define INSTR_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Cuts the white space off both ends, in place. */
char *instr_text_trim(char *text);

/* The next trimmed, non-empty item of a comma list, cut out in place; NULL at the end. */
char *instr_text_next_item(char **cursor);

/* FNV-1a: the same on every host. */
uint64_t instr_text_hash(const char *text, size_t length);

/* Finds the nearest of many spellings, ignoring case: set `typed`, then offer each candidate. */
struct instr_nearest {
    const char *typed;
    char best[128]; /* empty until something is offered */
    size_t distance;
};

void instr_nearest_offer(struct instr_nearest *nearest, const char *candidate);

/* Whether the best candidate is near enough to be what was meant. */
bool instr_nearest_is_close(const struct instr_nearest *nearest);

#endif
