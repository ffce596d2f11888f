#include "cli/usage.h"

#include "base/text.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>

static void complain(const char *format, va_list arguments)
{
    fputs("instr: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

int cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    return CLI_FAILED;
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
    if (strncmp(typed, "--", 2) != 0)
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
