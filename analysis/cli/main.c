#include "base/text.h"
#include "cli/usage.h"

#include <instr/instr.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", cli_run, "measure an MPI program: mpirun -np 4 instr run ./app"},
    {"report", cli_report, "show where the time went, and what to fix"},
    {"merge", cli_merge, "combine a run's rank files into one profile"},
    {"status", cli_status, "show where the ranks of a running or stuck job are"},
    {"diff", cli_diff, "compare two runs"},
    {"scaling", cli_scaling, "compare runs of several sizes"},
    {"trend", cli_trend, "follow many runs of one code, and show when it changed"},
    {"export", cli_export, "write a run for pprof, Perfetto and other viewers"},
    {"stat", cli_stat, "count events in any command or process"},
    {"events", cli_events, "list the events, and which of them work here"},
    {"plugins", cli_plugins, "list the plugins and their options"},
    {"doctor", cli_doctor, "check this machine and installation"},
    {"seal", cli_seal, "turn the journals of a killed job into rank files"},
    {NULL, NULL, NULL},
};

static void print_help(FILE *output)
{
    fputs("Usage: instr COMMAND [options]\n\n", output);
    for (const struct command *command = commands; command->name; command++)
        fprintf(output, "  %-9s%s\n", command->name, command->summary);
    fputs("\nExample:\n"
          "  mpirun -np 4 instr run ./app\n"
          "  instr report\n\n"
          "'instr COMMAND --help' explains a command; 'instr --version' names the release.\n",
          output);
}

static int run_command(int argc, char **argv)
{
    struct instr_nearest nearest = {.typed = argv[0]};
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(argv[0], command->name) == 0)
            return command->run(argc, argv);
        instr_nearest_offer(&nearest, command->name);
    }
    if (instr_nearest_is_close(&nearest))
        return cli_bad_usage("", "unknown command '%s'; did you mean '%s'?", argv[0], nearest.best);
    return cli_bad_usage("", "unknown command '%s'", argv[0]);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return CLI_BAD_USAGE;
    }
    bool wants_help =
        !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (wants_help && argc > 2)
        return run_command(2, (char *[]){argv[2], "--help", NULL});
    if (wants_help)
        print_help(stdout);
    else if (strcmp(argv[1], "--version") == 0)
        printf("instr %s\n", instr_version());
    else
        return run_command(argc - 1, argv + 1);
    return cli_close_output(stdout, NULL);
}
