#include "cli/usage.h"

#include "base/text.h"
#include "journal/format.h"
#include "present/names.h"
#include "store/memory.h"
#include "store/path.h"

#include <errno.h>
#include <getopt.h>
#include <instr/base.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* A message may quote names from a run. */
static void complain(const char *format, va_list arguments)
{
    char *message = must_vformat(format, arguments);
    fprintf(stderr, "instr: %s\n", name_safe_kept(message));
    free(message);
}

int cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    return CLI_FAILED;
}

int cli_fail_as_noted(void)
{
    return cli_fail("%s", instr_last_error());
}

int cli_bad_usage(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    fprintf(stderr, "See 'instr %s%s--help'.\n", command, *command ? " " : "");
    return CLI_BAD_USAGE;
}

int cli_bad_option(int found, char **argv, const struct option *options)
{
    const char *typed = argv[optind - 1];
    if (found == ':')
        return cli_bad_usage(argv[0], "%s needs a value", typed);
    /* Within a cluster of short options, `typed` is still the argument before it. */
    if (strncmp(typed, "--", 2) != 0 || (optopt && !strchr(typed, '=')))
        return cli_bad_usage(argv[0], "unknown option -%c", optopt);
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(typed + 2, "="), typed + 2);
    struct instr_nearest nearest = {.typed = name};
    for (; options->name; options++)
        instr_nearest_offer(&nearest, options->name);
    if (instr_nearest_is_close(&nearest))
        return cli_bad_usage(argv[0], "unknown option %s; did you mean --%s?", typed, nearest.best);
    return cli_bad_usage(argv[0], "unknown option %s", typed);
}

int cli_choose(const char *command, const char *option, const char *value,
               const char *const *choices)
{
    char list[256] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(value, choices[i]) == 0)
            return i;
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", choices[i]);
    }
    cli_bad_usage(command, "%s cannot be '%s'; use one of: %s", option, value, list);
    return -1;
}

static bool means_stdout(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

FILE *cli_open_output(const char *path)
{
    FILE *output = means_stdout(path) ? stdout : fopen(path, "we");
    if (!output)
        cli_fail("cannot write %s: %s; choose another place with -o", path, strerror(errno));
    return output;
}

int cli_close_output(FILE *output, const char *path)
{
    bool failed = ferror(output);
    failed |= (output == stdout ? fflush(output) : fclose(output)) != 0;
    if (failed)
        return cli_fail("cannot write %s: %s", means_stdout(path) ? "the output" : path,
                        strerror(errno));
    return CLI_DONE;
}

int cli_print_help(const char *help)
{
    fputs(help, stdout);
    return cli_close_output(stdout, NULL);
}

int cli_choose_text_or_json(const char *command, const char *value)
{
    return cli_choose(command, "--format", value, (const char *const[]){"text", "json", NULL});
}

static bool holds_results(const char *path)
{
    static const char hdf5[] = "\x89HDF";
    char start[sizeof hdf5] = "";
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool is_hdf5 = fgets(start, sizeof start, file) && strcmp(start, hdf5) == 0;
    fclose(file);
    bool is_trace = path_has_suffix(path, INSTR_TRACE_SUFFIX) &&
                    strncmp(start, INSTR_TRACE_MAGIC, strlen(hdf5)) == 0;
    return is_hdf5 || is_trace || path_has_suffix(path, JOURNAL_SUFFIX);
}

bool cli_would_overwrite(const char *command, const char *output)
{
    if (means_stdout(output) || !holds_results(output))
        return false;
    cli_bad_usage(command,
                  "-o %s would overwrite an HDF5 file, a journal or a trace; choose another name",
                  output);
    return true;
}

bool cli_read_count(const char *command, const char *option, const char *value, int least,
                    int *count)
{
    char *end;
    long number = strtol(value, &end, 10);
    if (end == value || *end || number < least || number > INT_MAX) {
        cli_bad_usage(command, "%s needs a whole number of %d or more, not '%s'", option, least,
                      value);
        return false;
    }
    *count = (int)number;
    return true;
}

bool cli_read_percent(const char *command, const char *option, const char *value, double *share)
{
    char *end;
    double percent = strtod(value, &end);
    if (end == value || end[*end == '%'] || !isfinite(percent) || percent < 0) {
        cli_bad_usage(command, "%s needs a percentage of 0 or more, such as 5, not '%s'", option,
                      value);
        return false;
    }
    *share = percent / 100;
    return true;
}

const char *const *cli_other_parts(int argc, char **argv)
{
    return (const char *const *)argv + optind + (optind < argc);
}

bool cli_add_binaries(const char *command, const char *path, const char **binaries)
{
    if (access(path, R_OK) != 0) {
        cli_bad_usage(command, "--binaries %s: %s", path, strerror(errno));
        return false;
    }
    while (*binaries)
        binaries++;
    *binaries = path;
    return true;
}
