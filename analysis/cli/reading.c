#include "cli/reading.h"

#include "diagnose/derive.h"
#include "report/wording.h"

static int derive(profile *merged)
{
    return diagnose_derive(merged, wording_of_finding);
}

struct report *cli_open_report(const char *path, const struct profile_options *options)
{
    struct profile_options cached = *options;
    cached.derive = derive;
    profile *opened;
    if (profile_open(path, &cached, &opened) < 0) {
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
        status = cli_fail("%s", report_failure(report));
    profile *opened = report->profile;
    report_destroy(report);
    profile_close(opened);
    return status;
}
