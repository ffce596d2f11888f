#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_COMPARED = 127 };

char *instr_text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

char *instr_text_next_item(char **cursor)
{
    for (char *item; (item = strsep(cursor, ","));) {
        item = instr_text_trim(item);
        if (*item)
            return item;
    }
    return NULL;
}

uint64_t instr_text_hash(const char *text, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325u;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3u;
    return hash;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits between two words; swapping two neighbours counts as one. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_COMPARED), b_length = strnlen(b, LONGEST_COMPARED);
    size_t rows[3][LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void instr_nearest_offer(struct instr_nearest *nearest, const char *candidate)
{
    size_t distance = edit_distance(nearest->typed, candidate);
    if (nearest->best[0] && distance >= nearest->distance)
        return;
    nearest->distance = distance;
    snprintf(nearest->best, sizeof nearest->best, "%s", candidate);
}

bool instr_nearest_is_close(const struct instr_nearest *nearest)
{
    return nearest->best[0] && nearest->distance <= 1 + strlen(nearest->typed) / 3;
}
