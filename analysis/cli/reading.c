#include "cli/reading.h"

#include "present/names.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

int cli_print_help(const char *help)
{
    fputs(help, stdout);
    return cli_close_output(stdout, NULL);
}

int cli_choose_text_or_json(const char *command, const char *value)
{
    return cli_choose(command, "--format", value, (const char *const[]){"text", "json", NULL});
}

bool cli_would_overwrite(const char *command, const char *output, const char *input)
{
    struct stat written, read;
    if (!output || !input || stat(output, &written) != 0 || stat(input, &read) != 0 ||
        written.st_dev != read.st_dev || written.st_ino != read.st_ino)
        return false;
    cli_bad_usage(command, "-o %s would overwrite the run itself; choose another name", output);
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

static int fail_with(const char *reason)
{
    return cli_fail("%s", name_safe_kept(reason));
}

int cli_fail_as_noted(void)
{
    return fail_with(instr_last_error());
}

struct report *cli_open_report(const char *path, const struct profile_options *options)
{
    profile *opened;
    if (profile_open(path, options, &opened) < 0) {
        cli_fail_as_noted();
        return NULL;
    }
    return report_create(opened);
}

int cli_close_report(struct report *report, int status)
{
    if (!report)
        return status;
    if (report_failure(report) && status != CLI_FAILED)
        status = fail_with(report_failure(report));
    profile *opened = report->profile;
    report_destroy(report);
    profile_close(opened);
    return status;
}
