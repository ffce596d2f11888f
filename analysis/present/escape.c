#include "present/escape.h"

#include "store/memory.h"

#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <uchar.h>
#include <wchar.h>

enum { INVALID = -1, LONGEST_CHARACTER = 4, LONGEST_ESCAPE = 4 /* for each byte of input */ };

struct character {
    int32_t code;
    size_t length;
};

/* Names are UTF-8 whatever the user's locale. Returns the locale to restore. */
static locale_t use_utf8(void)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL) ?: newlocale(LC_CTYPE_MASK, "en_US.UTF-8", NULL) ?: LC_GLOBAL_LOCALE;
    return uselocale(utf8);
}

static struct character decode(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return (struct character){*text, 1};
    char32_t code;
    locale_t previous = use_utf8();
    size_t length = mbrtoc32(&code, text, strnlen(text, LONGEST_CHARACTER), &(mbstate_t){0});
    uselocale(previous);
    /* glibc accepts codes past the end of Unicode. */
    return length <= LONGEST_CHARACTER && code <= 0x10ffff
               ? (struct character){(int32_t)code, length}
               : (struct character){INVALID, 1};
}

static bool is_control(int32_t code)
{
    return (code >= 0 && code < 0x20) || (code >= 0x7f && code <= 0x9f) || code == 0x61c ||
           code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static char *spell_out(char *end, struct character character, unsigned char first_byte)
{
    if (character.code == '\n')
        return stpcpy(end, "\\n");
    if (character.code == '\t')
        return stpcpy(end, "\\t");
    if (character.length == 1)
        return end + sprintf(end, "\\x%02x", first_byte);
    return end + sprintf(end, "\\u%04x", (unsigned)character.code);
}

enum destination { FOR_UTF8, FOR_CSV, FOR_TERMINAL };

static bool needs_spelling(int32_t code, enum destination destination)
{
    if (destination == FOR_TERMINAL)
        return code == INVALID || is_control(code);
    return destination == FOR_CSV && is_control(code) && code != '\n';
}

static char *escape(const char *text, enum destination destination)
{
    text = text ? text : "";
    char *escaped = memory_array(strlen(text) + 1, LONGEST_ESCAPE), *end = escaped;
    while (*text) {
        struct character character = decode(text);
        if (needs_spelling(character.code, destination))
            end = spell_out(end, character, (unsigned char)*text);
        else if (character.code == INVALID)
            end = stpcpy(end, "\xef\xbf\xbd");
        else
            end = mempcpy(end, text, character.length);
        text += character.length;
    }
    return escaped;
}

char *escape_utf8(const char *text)
{
    return escape(text, FOR_UTF8);
}

char *escape_terminal(const char *text)
{
    return escape(text, FOR_TERMINAL);
}

void escape_csv_field(FILE *output, const char *text)
{
    char *field = escape(text, FOR_CSV);
    char first = field[strspn(field, " \n")];
    bool is_formula = first && strchr("=+-@", first);
    /* Spreadsheets of some countries split at semicolons. */
    bool quoted = is_formula || strpbrk(field, "\",;\n");
    fputs(is_formula ? "\"'" : quoted ? "\"" : "", output);
    for (const char *next = field; *next; next++) {
        if (*next == '"')
            fputc('"', output);
        fputc(*next, output);
    }
    fputs(quoted ? "\"" : "", output);
    free(field);
}

static size_t character_width(int32_t code)
{
    if (code < 0x300)
        return 1;
    locale_t previous = use_utf8();
    int width = wcwidth((wchar_t)code);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        struct character character = decode(text);
        width += character_width(character.code);
        text += character.length;
    }
    return width;
}

size_t text_prefix(const char *text, size_t width)
{
    size_t length = 0, used = 0;
    while (text[length]) {
        struct character character = decode(text + length);
        used += character_width(character.code);
        if (used > width)
            break;
        length += character.length;
    }
    return length;
}
