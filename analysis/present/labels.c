#include "present/labels.h"

#include "present/escape.h"
#include "present/names.h"
#include "store/keyset.h"
#include "store/memory.h"
#include "store/strings.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define UNDER " under "

enum { SHORT_PARAMETERS = 20, NARROWEST_NAME = 8 };

/* One of the distinct functions. Kin have the same stem, and would read alike once shortened. */
struct entry {
    struct label label;
    const char *stem, *parameters, *signature;
    size_t shared; /* bytes of its signature with the entry before it */
};

static const char *keep(char *text)
{
    const char *kept = string_keep(text);
    free(text);
    return kept;
}

/* "Class::method", without template arguments. */
static const char *stem_of(const char *name)
{
    for (size_t length; (length = name_outer_scope(name));)
        name += length;
    char *stem = memory_array(strlen(name) + 1, 1), *end = stem;
    for (const char *at = name; *at; at += name_piece_length(name, at))
        if (*at != '<')
            end = mempcpy(end, at, name_piece_length(name, at));
    return keep(stem);
}

static int by_signature(const void *left, const void *right)
{
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
    int order = strcmp(a->stem, b->stem);
    return order ? order : strcmp(a->signature, b->signature);
}

static bool is_in_word(char c)
{
    return isalnum(c & 0xff) || c == '_' || c & 0x80;
}

/* The start of the word at a place in a bracketed list, or of the next, past its namespaces. */
static size_t word_at(const char *text, size_t at, size_t first, size_t end)
{
    while (at > first && is_in_word(text[at - 1]))
        at--;
    while (at < end && !is_in_word(text[at]))
        at++;
    if (at == end) /* its kin only go on for longer */
        at = first + 1;
    for (size_t next = at; next < end && (is_in_word(text[next]) || text[next] == ':'); next++)
        at = text[next] == ':' ? next + 1 : at;
    return at;
}

/* The words of a bracketed list at which it parts from its kin, or "...". */
static const char *differing_words(const char *text, const bool *parts, size_t first, size_t end)
{
    const char *words = NULL;
    for (size_t at = first + 1, last = 0; at < end; at++) {
        size_t start = parts[at] ? word_at(text, at, first, end) : last, length = 0;
        while (start != last && start + length < end && is_in_word(text[start + length]))
            length++;
        if (length)
            words = memory_format("%s%s%.*s", words ? words : "", words ? ", " : "", (int)length,
                                  text + start);
        last = start;
    }
    return words ? words : "...";
}

static const char *abridge_name(const struct entry *entry, const bool *parts)
{
    const char *name = entry->label.name;
    char *abridged = must_format("%s", "");
    for (size_t at = 0, length; name[at]; at += length) {
        length = name_piece_length(name, name + at);
        if (name[at] == '<' && length > strlen("<...>"))
            must_append(&abridged, "<%s>", differing_words(name, parts, at, at + length));
        else
            must_append(&abridged, "%.*s", (int)length, name + at);
    }
    return keep(abridged);
}

static const char *abridge_parameters(const struct entry *entry, const bool *parts)
{
    const char *close = strrchr(entry->parameters, ')');
    if (strlen(entry->parameters) <= SHORT_PARAMETERS || !close)
        return entry->parameters;
    size_t first = strlen(entry->label.name), end = first + (size_t)(close - entry->parameters) + 1;
    return memory_format("(%s%s", differing_words(entry->signature, parts, first, end), close);
}

enum place { BY_FILE_NAME, BY_MODULE, BY_LINE, BY_PATH };

static const char *place_of(const struct label *label, enum place place)
{
    const char *file = label->file ? label->file : "";
    if (place == BY_MODULE)
        return label->module ? label->module : "";
    if (place == BY_LINE && label->line)
        return memory_format("%s:%d", name_of_file(file), label->line);
    return place == BY_PATH ? file : name_of_file(file);
}

/* The shortest place that no namesake has, among entries with one signature. */
static const char *own_place(struct entry *const *namesakes, size_t count,
                             const struct entry *entry)
{
    for (enum place place = BY_FILE_NAME; place <= BY_PATH; place++) {
        const char *own = place_of(&entry->label, place);
        bool is_own = *own;
        for (size_t i = 0; i < count && is_own; i++)
            is_own =
                namesakes[i] == entry || strcmp(place_of(&namesakes[i]->label, place), own) != 0;
        if (is_own)
            return memory_format(" [%s]", own);
    }
    return "";
}

/* In sorted order, what two texts share is the least that any neighbours between them share. */
static void label_among(struct entry *const *kin, size_t count, size_t index)
{
    struct entry *entry = kin[index];
    size_t length = strlen(entry->signature), first = index, last = index;
    bool *parts = memory_array(length + 1, sizeof *parts), is_overloaded = false;
    for (size_t i = index, shared = length; i > 0; i--)
        parts[shared = kin[i]->shared < shared ? kin[i]->shared : shared] = true;
    for (size_t i = index + 1, shared = length; i < count; i++)
        parts[shared = kin[i]->shared < shared ? kin[i]->shared : shared] = true;
    for (size_t i = 0; i < count; i++) {
        if (kin[i]->signature != entry->signature) {
            is_overloaded |= kin[i]->label.name == entry->label.name;
            continue;
        }
        first = i < first ? i : first;
        last = i > last ? i : last;
    }
    entry->label.abridged = abridge_name(entry, parts);
    entry->label.suffix =
        memory_format("%s%s", is_overloaded ? abridge_parameters(entry, parts) : "",
                      last > first ? own_place(kin + first, last - first + 1, entry) : "");
    free(parts);
}

static void label_kin(struct entry *const *kin, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const char *own = kin[i]->signature, *before = kin[i - 1]->signature;
        while (own[kin[i]->shared] && own[kin[i]->shared] == before[kin[i]->shared])
            kin[i]->shared++;
    }
    for (size_t i = 0; count > 1 && i < count; i++)
        label_among(kin, count, i);
}

static struct entry entry_of(struct label label)
{
    label.name = name_brief_kept(label.function);
    label.suffix = "";
    const char *parameters = name_parameters(label.function);
    return (struct entry){label, stem_of(label.name), parameters,
                          memory_format("%s%s", label.name, parameters)};
}

void labels_tell_apart(struct label *labels, size_t count)
{
    struct keyset known = {.width = 4};
    struct entry *entries = memory_array(count, sizeof *entries);
    struct entry **sorted = memory_array(count, sizeof(struct entry *));
    for (struct label *label = labels; label < labels + count; label++) {
        size_t next = known.count;
        label->identity =
            keyset_add(&known, (int64_t[]){string_id(label->function), string_id(label->file),
                                           string_id(label->module), label->line});
        if (label->identity == next)
            *(sorted[next] = &entries[next]) = entry_of(*label);
    }
    qsort(sorted, known.count, sizeof(struct entry *), by_signature);
    for (size_t first = 0, end = 0; first < known.count; first = end) {
        while (end < known.count && sorted[end]->stem == sorted[first]->stem)
            end++;
        label_kin(sorted + first, end - first);
    }
    for (struct label *label = labels; label < labels + count; label++) {
        const char *caller = label->caller;
        *label = entries[label->identity].label;
        label->caller = caller;
    }
    keyset_clear(&known);
    free(sorted);
    free(entries);
}

const char *label_text(const struct label *label)
{
    return memory_format("%s%s%s%s", label->name, label->suffix, label->caller ? UNDER : "",
                         label->caller ? label->caller : "");
}

/* The caller's name says more than the module's does, so "libfoo.so+0x12" may become "+0x12". */
static const char *fit_with_caller(const struct label *label, size_t width)
{
    const char *name = label->name, *offset = strrchr(name, '+');
    if (offset && text_width(name) + strlen(UNDER) + 2 * (size_t)NARROWEST_NAME > width)
        name = offset;
    size_t used = text_width(name) + strlen(UNDER);
    if (used + NARROWEST_NAME / 2 > width)
        return keep(name_fit(label->name, width));
    return memory_format("%s" UNDER "%s", name, keep(name_fit(label->caller, width - used)));
}

const char *label_fit(const struct label *label, size_t width)
{
    if (text_width(label_text(label)) <= width)
        return label_text(label);
    if (label->caller)
        return fit_with_caller(label, width);
    /* The function's own name has the first claim to the room. */
    size_t own = text_width(stem_of(name_own(label->name))), least = strlen("(a...z)");
    size_t room = width > own + least ? width - own : width > 2 * least ? least : 0;
    const char *suffix = keep(name_elide(label->suffix, room));
    width -= text_width(suffix);
    bool fits = text_width(label->name) <= width;
    return memory_format("%s%s",
                         keep(label->abridged && !fits ? name_fit_scopes(label->abridged, width)
                                                       : name_fit(label->name, width)),
                         suffix);
}
