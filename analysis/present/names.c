#include "present/names.h"

#include "present/escape.h"
#include "store/memory.h"
#include "store/strings.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char anonymous[] = "(anonymous namespace)::";

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The length of "operator<<" or the like at `at`, whose brackets open nothing; or 0. */
static size_t operator_length(const char *name, const char *at)
{
    if (!starts_with(at, "operator") || (at > name && (isalnum(at[-1] & 0xff) || at[-1] == '_')))
        return 0;
    const char *symbol = at + strlen("operator");
    if (starts_with(symbol, "()") || starts_with(symbol, "[]"))
        return symbol + 2 - at;
    if (*symbol == ' ')
        return symbol + strcspn(symbol, "(") - at;
    /* Template arguments may follow directly, as in "operator*<double>". */
    size_t length = strspn(symbol, *symbol == '<' ? "<>=" : ">=-+*/%&|^!~,");
    return symbol + length + starts_with(symbol + length, " <") - at;
}

size_t name_piece_length(const char *name, const char *at)
{
    const char *next = at;
    int depth = 0;
    do {
        size_t length = operator_length(name, next);
        if (!length && starts_with(next, "->"))
            length = 2;
        if (!length)
            depth += !!strchr("<({[", *next) - !!strchr(">)}]", *next);
        next += length ? length : 1;
    } while (depth > 0 && *next);
    return next - at;
}

/* Only a demangled function has a parameter list that follows a name directly. */
static bool is_parameter_list(const char *name, const char *at, size_t length)
{
    return *at == '(' && at > name && at[-1] != ' ' && at[length - 1] == ')' &&
           !starts_with(at, anonymous);
}

/* Gives the brief name, and where the function's own parameters start. */
static char *split_signature(const char *function, const char **parameters)
{
    *parameters = "";
    char *brief = memory_array(strlen(function) + 1, 1), *end = brief, *start = brief;
    for (const char *at = function; *at;) {
        size_t length = name_piece_length(function, at);
        if (starts_with(at, anonymous)) {
            length = strlen(anonymous);
        } else if (is_parameter_list(function, at, length)) {
            length += starts_with(at + length, " const::") ? strlen(" const") : 0;
            if (!starts_with(at + length, "::")) {
                *parameters = at;
                memmove(brief, start, end - start + 1);
                return brief;
            }
        } else if (!starts_with(at, "[abi:")) {
            end = mempcpy(end, at, length);
            start = *at == ' ' ? end : start;
        }
        at += length;
    }
    return brief;
}

char *name_brief(const char *function)
{
    const char *parameters;
    return split_signature(function, &parameters);
}

const char *name_parameters(const char *function)
{
    const char *parameters;
    free(split_signature(function, &parameters));
    return parameters;
}

/* Replaces the longest list of template arguments with "<...>". */
static bool drop_template_arguments(char *name)
{
    static const char mark[] = "<...>";
    char *longest = NULL;
    size_t longest_length = strlen(mark);
    for (char *at = name; *at;) {
        size_t length = name_piece_length(name, at);
        if (*at == '<' && at[length - 1] == '>' && length > longest_length) {
            longest = at;
            longest_length = length;
        }
        at += length;
    }
    if (!longest)
        return false;
    const char *rest = longest + longest_length;
    memmove(mempcpy(longest, mark, strlen(mark)), rest, strlen(rest) + 1);
    return true;
}

static const char *after_scope(const char *name)
{
    for (const char *at = name; *at; at += name_piece_length(name, at))
        if (starts_with(at, "::"))
            return at + 2;
    return NULL;
}

size_t name_outer_scope(const char *function)
{
    const char *rest = after_scope(function);
    return rest && after_scope(rest) ? (size_t)(rest - function) : 0;
}

/* The innermost scope stays: "compute" alone says too little. */
static bool drop_outer_scope(char *name)
{
    size_t length = name_outer_scope(name);
    memmove(name, name + length, strlen(name + length) + 1);
    return length > 0;
}

const char *name_own(const char *function)
{
    for (const char *rest; (rest = after_scope(function));)
        function = rest;
    return function;
}

/* Removes the last "<...>", which says nothing. */
static bool drop_mark(char *name)
{
    char *last = NULL;
    for (char *at = name; (at = strstr(at, "<...>")); at++)
        last = at;
    if (last)
        memmove(last, last + strlen("<...>"), strlen(last + strlen("<...>")) + 1);
    return last != NULL;
}

/* Cuts "Class<argument>::own" at the end of the class's name, then gives up that name, and then the
 * argument. */
static char *cut_scope(const char *name, size_t width)
{
    enum { SHORTEST = sizeof "abc..." - 1 };
    const char *own = name_own(name), *arguments = name + strcspn(name, "<");
    if (own == name || text_width(name) <= width)
        return name_elide(name, width);
    const char *const tails[] = {arguments < own ? arguments : own - 2, own - 2};
    for (size_t i = 0; i < sizeof tails / sizeof *tails; i++) {
        if (text_width(tails[i]) + SHORTEST > width) {
            if (*tails[i] == '<' && text_width(tails[i]) <= width)
                return must(strdup(tails[i]));
            continue;
        }
        size_t length = text_prefix(name, width - text_width(tails[i]) - 3);
        length = name + length < tails[0] ? length : (size_t)(tails[0] - name);
        return must_format("%.*s...%s", (int)length, name, tails[i]);
    }
    size_t plain = strcspn(own, "<");
    if (text_width(own) > width && plain && !starts_with(own, "operator"))
        own = memory_format("%.*s", (int)plain, own);
    return name_elide(own, width);
}

char *name_fit_scopes(const char *function, size_t width)
{
    char *name = must(strdup(function));
    while (text_width(name) > width && (drop_outer_scope(name) || drop_mark(name)))
        ;
    char *fitted = cut_scope(name, width);
    free(name);
    return fitted;
}

char *name_fit(const char *function, size_t width)
{
    char *name = must(strdup(function));
    while (text_width(name) > width && drop_template_arguments(name))
        ;
    char *fitted = name_fit_scopes(name, width);
    free(name);
    return fitted;
}

char *name_elide(const char *text, size_t width)
{
    size_t whole = text_width(text);
    if (whole <= width || width < 5)
        return must(strndup(text, text_prefix(text, width)));
    size_t tail_width = (width - 3) / 2, head_width = width - 3 - tail_width;
    const char *tail = text + text_prefix(text, whole - tail_width);
    if (text_width(tail) > tail_width) /* the cut fell inside a wide character */
        tail += text_prefix(tail, 2);
    return must_format("%.*s...%s", (int)text_prefix(text, head_width), text, tail);
}

static const char *keep(char *text)
{
    const char *kept = string_keep(text);
    free(text);
    return kept;
}

const char *name_brief_kept(const char *function)
{
    return keep(name_brief(function));
}

const char *name_safe_kept(const char *text)
{
    return keep(escape_terminal(text));
}

const char *name_of_file(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}
