/* The definitions that this process uses: the user's, then those compiled in. */
#include "events/definitions.h"

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"
#include "events/cpu.h"

#include <errno.h>
#include <instr/events.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char built_in_text[] =
#include "events/built_in.inc"
    ;

static struct instr_definitions own, built_in;
static char *problem;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void load(void)
{
    const char *setting = instr_environment_get("INSTR_METRICS");
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", setting ? setting : "");
    const char *given = instr_text_trim(copy);
    char path[PATH_MAX];
    instr_environment_path(given, path, sizeof path);
    if (*given && instr_definitions_read(&own, path) < 0) {
        problem = strdup(instr_last_error());
        instr_definitions_release(&own);
    }
    instr_definitions_parse(&built_in, built_in_text, sizeof built_in_text - 1, "instr's metrics");
}

const struct instr_definition *instr_definition_at(size_t index)
{
    pthread_once(&once, load);
    if (index < own.count)
        return &own.lines[index];
    index -= own.count;
    return index < built_in.count ? &built_in.lines[index] : NULL;
}

const char *instr_definitions_problem(void)
{
    pthread_once(&once, load);
    return problem;
}

int instr_metrics_check(const char *path)
{
    if (!path)
        return instr_fail(INSTR_EINVAL, "instr_metrics_check needs a path");
    struct instr_definitions definitions;
    int saved_errno = errno;
    int result = instr_definitions_read(&definitions, path);
    instr_definitions_release(&definitions);
    return instr_keep_errno(result, saved_errno);
}

static const char separators[] = " \t,";

/* Moves to the next word of a list and gives its length, 0 at the end. */
static size_t at_word(const char **list)
{
    *list += strspn(*list, separators);
    return strcspn(*list, separators);
}

static bool has_word(const char *list, const char *word, size_t word_length)
{
    for (size_t length; (length = at_word(&list)); list += length)
        if (length == word_length && strncasecmp(list, word, length) == 0)
            return true;
    return false;
}

/* On a hybrid CPU, the section has to name every kind of core. */
static bool applies(const struct instr_definition *line)
{
    if (!*line->cpus || has_word(line->cpus, instr_cpu_vendor(), strlen(instr_cpu_vendor())))
        return true;
    const char *cores = instr_cpu_model();
    if (!*cores)
        return false;
    for (size_t length; (length = at_word(&cores)); cores += length)
        if (!has_word(line->cpus, cores, length))
            return false;
    return true;
}

static bool is_named(const struct instr_definition *line, const char *group, const char *name)
{
    return strcasecmp(line->name, name) == 0 && strcasecmp(line->group, group) == 0;
}

const struct instr_definition *instr_definition_find(const char *group, const char *name)
{
    const struct instr_definition *line;
    for (size_t i = 0; (line = instr_definition_at(i)); i++)
        if (is_named(line, group, name) && applies(line))
            return line;
    return NULL;
}

const char *instr_definition_describe(const char *group, const char *name)
{
    const struct instr_definition *line = instr_definition_find(group, name);
    if (line && *line->description)
        return line->description;
    const char *description = NULL;
    for (size_t i = 0; (line = instr_definition_at(i)); i++)
        if (is_named(line, group, name) && (!description || *line->description))
            description = line->description;
    return description;
}

const char *instr_definition_group(const char *name)
{
    const struct instr_definition *line;
    for (size_t i = 0; *name && (line = instr_definition_at(i)); i++)
        if (strcasecmp(line->group, name) == 0)
            return line->group;
    return NULL;
}
