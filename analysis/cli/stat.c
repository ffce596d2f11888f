#include "catalog/catalog.h"
#include "cli/usage.h"
#include "events/definitions.h"
#include "machine/tally.h"
#include "store/memory.h"
#include "util/on_off.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char help[] =
    "Usage: instr stat [-e EVENTS] [--format text|json] [-o FILE] (-p PID | -- COMMAND...)\n\n"
    "Counts events in a command or a running process, with all its threads and children.\n\n"
    "  -e, --events LIST   events and metric groups, as `instr events` lists them; may be\n"
    "                      repeated (default: INSTR_EVENTS, or instr's usual events)\n"
    "  -p, --pid PID       count until that process ends, or until Ctrl-C\n"
    "  -f, --format FORMAT text (the default) or json\n"
    "  -o, --output FILE   write there, apart from the command's own output\n\n"
    "The exit status is the command's.\n\n"
    "Examples:\n"
    "  instr stat -- ./solver input.dat\n"
    "  instr stat -e flops,page-faults --format json -o counts.json -- ./solver\n"
    "  instr stat -e cache -p 4242\n";

struct request {
    const char *events, *output;
    int as_json;
    pid_t pid;
    char **command;
};

static int read_option(int found, char **argv, const struct option *options,
                       struct request *request)
{
    switch (found) {
    case 'e':
        request->events = memory_format("%s,%s", request->events ? request->events : "", optarg);
        return CLI_GO_ON;
    case 'p':
        return cli_read_count("stat", "--pid", optarg, 1, &request->pid) ? CLI_GO_ON
                                                                         : CLI_BAD_USAGE;
    case 'o':
        request->output = optarg;
        return CLI_GO_ON;
    case 'f':
        request->as_json = cli_choose_text_or_json("stat", optarg);
        return request->as_json < 0 ? CLI_BAD_USAGE : CLI_GO_ON;
    case 'h':
        return cli_print_help(help);
    default:
        return cli_bad_option(found, argv, options);
    }
}

/* Those of a measurement. */
static const char *default_events(void)
{
    const instr_plugin *counters;
    if (instr_catalog_load("counters", &counters) == 0)
        for (const instr_option *option = counters->options; option->name; option++)
            if (strcmp(option->name, "events") == 0)
                return option->default_value;
    return "";
}

static int read_request(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {
        {"events", required_argument, NULL, 'e'}, {"pid", required_argument, NULL, 'p'},
        {"output", required_argument, NULL, 'o'}, {"format", required_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},         {NULL},
    };
    for (int found; (found = getopt_long(argc, argv, "+:e:p:f:o:h", options, NULL)) != -1;) {
        int status = read_option(found, argv, options, request);
        if (status != CLI_GO_ON)
            return status;
    }
    request->command = optind < argc ? argv + optind : NULL;
    if (!request->command == !request->pid)
        return cli_bad_usage("stat", "give either a command or -p PID");
    const char *setting = getenv("INSTR_EVENTS");
    if (!request->events)
        request->events = setting && setting[strspn(setting, ", \t")] && !instr_text_is_off(setting)
                              ? setting
                              : default_events();
    return CLI_GO_ON;
}

/* Each event takes a descriptor in each thread. The command keeps its own limit. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static int count(const struct request *request, const instr_event_list *list, FILE *output)
{
    struct target target;
    if ((request->command ? target_hold_command(&target, request->command)
                          : target_find_process(&target, request->pid)) < 0)
        return cli_fail_as_noted();
    raise_descriptor_limit();
    struct tally *tally = tally_create(list, &target);
    if (!tally)
        return cli_fail_as_noted();
    if (target_run(&target) < 0) {
        cli_fail_as_noted();
    } else {
        tally_finish(tally);
        (request->as_json ? tally_print_json : tally_print_text)(tally, output);
    }
    tally_destroy(tally);
    return target.status;
}

int cli_stat(int argc, char **argv)
{
    struct request request = {0};
    int status = read_request(argc, argv, &request);
    if (status != CLI_GO_ON)
        return status;
    if (instr_definitions_problem())
        return cli_bad_usage("stat", "INSTR_METRICS: %s", instr_definitions_problem());
    instr_event_list *list;
    if (instr_event_list_create(&list, request.events) < 0)
        return cli_bad_usage("stat", "%s", instr_last_error());
    FILE *output = NULL;
    if (!instr_event_list_name(list, 0))
        status = cli_bad_usage("stat", "-e names no event");
    else
        status =
            (output = cli_open_output(request.output)) ? count(&request, list, output) : CLI_FAILED;
    int closed = output ? cli_close_output(output, request.output) : CLI_DONE;
    instr_event_list_destroy(list);
    return status ? status : closed;
}
