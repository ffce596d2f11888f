#include "session/core_options.h"

#include "base/text.h"
#include "journal/format.h"
#include "util/on_off.h"
#include "util/quantity.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* The list ends with a NULL `word`. Only words that are `listed` are offered. */
struct word {
    const char *word;
    int value;
    bool listed;
};

static const struct word verbosities[] = {
    {"quiet", INSTR_QUIET, true},
    {"normal", INSTR_NORMAL, true},
    {"debug", INSTR_VERBOSE, true},
    {"off", INSTR_QUIET},
    {"on", INSTR_NORMAL},
    {"verbose", INSTR_VERBOSE},
    {NULL},
};
static const struct word pins[] = {
    {"off", INSTR_PIN_OFF, true},   {"auto", INSTR_PIN_AUTO, true},
    {"core", INSTR_PIN_CORE, true}, {"l3", INSTR_PIN_L3, true},
    {"numa", INSTR_PIN_NUMA, true}, {"package", INSTR_PIN_PACKAGE, true},
    {"on", INSTR_PIN_AUTO},         {"l3cache", INSTR_PIN_L3},
    {"socket", INSTR_PIN_PACKAGE},  {NULL},
};
static const struct word starts[] = {
    {"on", false, true}, {"paused", true, true}, {"off", true}, {NULL}};
static const struct word switches[] = {{"on", true, true}, {"off", false, true}, {NULL}};

static const struct unit size_units[] = {{"", 1 << 20},    {"M", 1 << 20}, {"MB", 1 << 20},
                                         {"MiB", 1 << 20}, {"G", 1 << 30}, {"GB", 1 << 30},
                                         {"GiB", 1 << 30}, {NULL, 0}};

/* Its value, or -1. */
static int find_word(const struct word *words, const char *typed)
{
    typed = instr_text_is_off(typed) ? "off" : instr_text_is_on(typed) ? "on" : typed;
    for (; words->word; words++)
        if (strcasecmp(words->word, typed) == 0)
            return words->value;
    return -1;
}

static int check_word(const struct word *words, const char *value, char *why, size_t why_size)
{
    if (find_word(words, value) >= 0)
        return 0;
    struct instr_nearest nearest = {.typed = value};
    char list[128] = "";
    for (int i = 0; words[i].listed; i++) {
        instr_nearest_offer(&nearest, words[i].word);
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", i ? ", " : "",
                 words[i].word);
    }
    snprintf(why, why_size, "the nearest valid value is '%s' (of %s)", nearest.best, list);
    return INSTR_EINVAL;
}

static int check_log(const char *value, char *why, size_t why_size)
{
    return check_word(verbosities, value, why, why_size);
}

static int check_pin(const char *value, char *why, size_t why_size)
{
    return check_word(pins, value, why, why_size);
}

static int check_start(const char *value, char *why, size_t why_size)
{
    return check_word(starts, value, why, why_size);
}

static int check_flush(const char *value, char *why, size_t why_size)
{
    double ns = read_duration(value);
    if (strcasecmp(value, "auto") == 0 || (ns >= 1e6 && ns <= 86400e9))
        return 0;
    snprintf(why, why_size, "give 'auto', or a time from 1ms to a day, such as 10s");
    return INSTR_EINVAL;
}

static int check_max_size(const char *value, char *why, size_t why_size)
{
    double size = read_quantity(value, size_units);
    if (size >= 4 << 20 && size <= INSTR_LARGEST_JOURNAL)
        return 0;
    snprintf(why, why_size, "give a size from 4MB to 1GB");
    return INSTR_EINVAL;
}

static int check_trace(const char *value, char *why, size_t why_size)
{
    return check_word(switches, value, why, why_size);
}

static int check_trace_max_size(const char *value, char *why, size_t why_size)
{
    double size = read_quantity(value, size_units);
    if (size >= 1 << 20 && size <= 0x1p40)
        return 0;
    snprintf(why, why_size, "give a size from 1MB to 1024GB");
    return INSTR_EINVAL;
}

const instr_option instr_core_options[] = {
    {"log", "normal", "quiet, normal or debug", check_log},
    {"output", "instr-results", "the folder in which each launch makes its run folder"},
    {"pin", "off", "off, auto, core, l3, numa or package", check_pin},
    {"plugins", "", "a comma list: NAME or a path adds a plugin, -NAME drops a default"},
    {"plugin_path", "", "more folders with plugins, separated by ':'"},
    {"run_id", "", "names the run, where the launcher offers nothing that all ranks share"},
    {"start", "on", "on, or paused until MPI_Pcontrol(1)", check_start},
    {"flush", "auto", "the time between writes to the journal", check_flush},
    {"max_size", "64MB", "the cap on a rank's files", check_max_size},
    {"trace", "off", "on also records every MPI call and region", check_trace},
    {"trace_max_size", "256MB", "the cap on a rank's trace", check_trace_max_size},
    {NULL},
};

void instr_core_option_apply(struct instr_settings *settings, const char *name, const char *value)
{
    if (strcmp(name, "log") == 0)
        instr_log_set_verbosity(find_word(verbosities, value));
    else if (strcmp(name, "output") == 0)
        settings->output = value;
    else if (strcmp(name, "pin") == 0)
        settings->pin = find_word(pins, value);
    else if (strcmp(name, "run_id") == 0)
        settings->run_id = value;
    else if (strcmp(name, "start") == 0)
        settings->start_paused = find_word(starts, value);
    else if (strcmp(name, "flush") == 0 && strcasecmp(value, "auto") != 0)
        settings->flush_ns = (int64_t)read_duration(value);
    else if (strcmp(name, "max_size") == 0)
        settings->max_size = (int64_t)read_quantity(value, size_units);
    else if (strcmp(name, "trace") == 0)
        settings->traces = find_word(switches, value);
    else if (strcmp(name, "trace_max_size") == 0)
        settings->trace_max_size = (int64_t)read_quantity(value, size_units);
}
