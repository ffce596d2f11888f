/* The usual words for a switch, such as "no" or "0"; in any case. */
#ifndef INSTR_UTIL_ON_OFF_H
#define INSTR_UTIL_ON_OFF_H

#include <stdbool.h>
#include <stddef.h>
#include <strings.h>

static inline bool instr_text_is_among(const char *text, const char *const *words)
{
    while (*words && strcasecmp(text, *words) != 0)
        words++;
    return *words;
}

static inline bool instr_text_is_off(const char *text)
{
    static const char *const words[] = {"off", "none", "no", "0", "false", "disabled", NULL};
    return instr_text_is_among(text, words);
}

static inline bool instr_text_is_on(const char *text)
{
    static const char *const words[] = {"on", "yes", "1", "true", "enabled", NULL};
    return instr_text_is_among(text, words);
}

#endif
