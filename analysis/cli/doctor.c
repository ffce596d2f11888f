#include "cli/usage.h"
#include "machine/checks.h"
#include "machine/validation_report.h"
#include "present/json.h"

#include <getopt.h>

static const char help[] =
    "Usage: instr doctor [--validate] [--format text|json]\n\n"
    "Checks the PMU, the kernel's rules, this user's limits, the MPI that instr was built for,\n"
    "the INSTR_ settings and the output folder, and gives the cure for what is wrong.\n"
    "The exit status is 1 only if a run would give no results.\n\n"
    "Options:\n"
    "  --validate    instead, count events in small loops whose counts are known, and\n"
    "                compare. The exit status is 1 if one is wrong, or none can be counted\n"
    "  --format F    text or json\n\n"
    "Examples:\n"
    "  instr doctor\n"
    "  srun -n 1 instr doctor --validate\n"
    "  srun -n 1 instr doctor --format json\n";

int cli_doctor(int argc, char **argv)
{
    static const struct option options[] = {{"format", required_argument, NULL, 'f'},
                                            {"validate", no_argument, NULL, 'v'},
                                            {"help", no_argument, NULL, 'h'},
                                            {NULL}};
    int json = 0;
    bool validates = false;
    for (int found; (found = getopt_long(argc, argv, ":f:h", options, NULL)) != -1;) {
        if (found == 'h')
            return cli_print_help(help);
        if (found == 'v') {
            validates = true;
            continue;
        }
        if (found != 'f')
            return cli_bad_option(found, argv, options);
        json = cli_choose_text_or_json("doctor", optarg);
        if (json < 0)
            return CLI_BAD_USAGE;
    }
    if (optind < argc)
        return cli_bad_usage("doctor", "unexpected argument '%s'", argv[optind]);
    json_t *checks = validates ? validation_take() : json_array();
    if (!validates) {
        check_machine(checks);
        check_installation(checks);
    }
    bool has_problem = validates ? !validation_passes(checks) : checks_have_problem(checks);
    if (json)
        json_write_document(stdout, json_incref(checks));
    else
        (validates ? validation_print : checks_print)(checks, stdout);
    json_decref(checks);
    return cli_close_output(stdout, NULL) || has_problem ? CLI_FAILED : CLI_DONE;
}
