#include "cli/usage.h"
#include "events/definitions.h"
#include "events/resolve.h"
#include "machine/inventory.h"
#include "present/json.h"

#include <getopt.h>

static const char help[] =
    "Usage: instr events [--all] [--format text|json] [WORD...]\n\n"
    "Lists events and metric groups, and tries whether each opens here, for this user.\n"
    "A WORD searches names and descriptions, or is an event to try.\n\n"
    "  -a, --all           also list what does not open (JSON and searches always do)\n"
    "  -f, --format FORMAT text (the default) or json\n\n"
    "Events can also be written as\n"
    "  r01c7                     a raw code\n"
    "  cpu/event=0xc7,umask=1/   the fields of a PMU in /sys/bus/event_source/devices\n"
    "  mem:0x404040/8:w          a breakpoint\n"
    "  cycles:u, cycles:k        in user or kernel mode only\n\n"
    "Examples:\n"
    "  instr events tlb\n"
    "  instr events flops PAPI_L2_TCM\n"
    "  instr events --format json\n";

/* The word is no event either, and the error says what might have been meant. */
static int fail_to_find(const char *word)
{
    struct instr_event event;
    instr_event_resolve(word, &event);
    return cli_fail("nothing matches; %s", instr_last_error());
}

int cli_events(int argc, char **argv)
{
    static const struct option options[] = {{"all", no_argument, NULL, 'a'},
                                            {"format", required_argument, NULL, 'f'},
                                            {"help", no_argument, NULL, 'h'},
                                            {NULL}};
    bool everything = false;
    int json = 0;
    for (int found; (found = getopt_long(argc, argv, ":af:h", options, NULL)) != -1;) {
        if (found == 'h')
            return cli_print_help(help);
        if (found == 'a')
            everything = true;
        else if (found != 'f')
            return cli_bad_option(found, argv, options);
        else if ((json = cli_choose_text_or_json("events", optarg)) < 0)
            return CLI_BAD_USAGE;
    }
    if (instr_definitions_problem())
        return cli_bad_usage("events", "INSTR_METRICS: %s", instr_definitions_problem());
    json_t *inventory = inventory_take(argv + optind);
    int status = json_array_size(inventory) ? CLI_DONE : fail_to_find(argv[optind]);
    if (json)
        json_write_document(stdout, json_incref(inventory));
    else
        inventory_print(inventory, everything || optind < argc, stdout);
    json_decref(inventory);
    return cli_close_output(stdout, NULL) ? CLI_FAILED : status;
}
