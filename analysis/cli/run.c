/* instr run: sets the variables, checks them, and becomes the program. */
#include "base/install.h"
#include "base/log.h"
#include "cli/preloading.h"
#include "cli/usage.h"
#include "session/settings.h"
#include "util/launch_variables.h"

#include <errno.h>
#include <getopt.h>
#include <instr/layer.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 };
enum { MIRRORS_VARIABLE = 256, SETS_ANY };

static const char help[] =
    "Usage: instr run [options] PROGRAM [ARGUMENT...]\n\n"
    "Runs an MPI program with instr preloaded. Put it after the launcher.\n"
    "Each option sets the INSTR_ variable of the same name.\n\n"
    "  -o, --output FOLDER     where the run folder goes (instr-results)\n"
    "  -e, --events LIST       events or metric groups to count\n"
    "  -s, --sample WHAT       auto, off, a rate such as 1000Hz, or EVENT@PERIOD (auto)\n"
    "      --pin HOW           off, auto, core, l3, numa or package (off)\n"
    "  -p, --plugins LIST      NAME or a path adds a plugin, -NAME drops a default\n"
    "      --plugin-path LIST  more folders with plugins\n"
    "      --metrics FILE      your own metric groups\n"
    "      --run-id NAME       names the run\n"
    "      --start HOW         on, or paused until MPI_Pcontrol(1) (on)\n"
    "      --flush TIME        the time between writes to the journal (auto)\n"
    "      --max-size SIZE     the cap on a rank's files (64MB)\n"
    "      --trace             also record every MPI call and region\n"
    "      --trace-max-size SIZE  the cap on a rank's trace (256MB)\n"
    "      --log LEVEL         quiet, normal or debug (normal)\n"
    "      --set NAME=VALUE    any other variable, such as a plugin's option\n\n"
    "Examples:\n"
    "  mpirun -np 4 instr run ./app input\n"
    "  srun instr run --events cache,flops --plugins io ./app\n";

static const struct option options[] = {
    {"output", required_argument, NULL, 'o'},
    {"events", required_argument, NULL, 'e'},
    {"sample", required_argument, NULL, 's'},
    {"plugins", required_argument, NULL, 'p'},
    {"pin", required_argument, NULL, MIRRORS_VARIABLE},
    {"plugin-path", required_argument, NULL, MIRRORS_VARIABLE},
    {"metrics", required_argument, NULL, MIRRORS_VARIABLE},
    {"run-id", required_argument, NULL, MIRRORS_VARIABLE},
    {"start", required_argument, NULL, MIRRORS_VARIABLE},
    {"flush", required_argument, NULL, MIRRORS_VARIABLE},
    {"max-size", required_argument, NULL, MIRRORS_VARIABLE},
    {"trace", optional_argument, NULL, MIRRORS_VARIABLE},
    {"trace-max-size", required_argument, NULL, MIRRORS_VARIABLE},
    {"log", required_argument, NULL, MIRRORS_VARIABLE},
    {"set", required_argument, NULL, SETS_ANY},
    {"help", no_argument, NULL, 'h'},
    {NULL, 0, NULL, 0},
};

static int complaints;

static void complain(const char *problem, const char *fallback, const char *plugin)
{
    (void)fallback, (void)plugin;
    cli_fail("%s", problem);
    complaints++;
}

static void set_variable(const char *name, const char *value)
{
    char variable[160];
    if (strncasecmp(name, "INSTR_", strlen("INSTR_")) == 0)
        name += strlen("INSTR_");
    instr_settings_variable(NULL, &(instr_option){name}, variable, sizeof variable);
    setenv(variable, value, true);
}

/* Ours goes first, so that a tool already there sees the calls after us. */
static int add_to_preload(const char *name)
{
    const char *others = getenv("LD_PRELOAD");
    char library[PATH_MAX], *list;
    snprintf(library, sizeof library, "%s/%s", instr_install_libdir(), name);
    if (access(library, R_OK) != 0)
        return cli_fail("cannot read %s: %s; run 'make install'", library, strerror(errno));
    if (strpbrk(library, " :"))
        return cli_fail(
            "LD_PRELOAD cannot name %s; install instr in a path without spaces or colons", library);
    if (others && strstr(others, library))
        return CLI_DONE;
    if (asprintf(&list, "%s%s%s", library, others && *others ? ":" : "", others ? others : "") < 0)
        return cli_fail("out of memory");
    setenv("LD_PRELOAD", list, true);
    free(list);
    return CLI_DONE;
}

static bool lists_plugin(const struct instr_settings *settings, const char *name)
{
    for (size_t i = 0; settings && i < settings->plugin_count; i++)
        if (strcmp(settings->plugins[i]->name, name) == 0)
            return true;
    return false;
}

int cli_run(int argc, char **argv)
{
    for (int found, index = 0;
         (found = getopt_long(argc, argv, "+:o:e:s:p:h", options, &index)) != -1;) {
        if (found == 'h')
            return cli_print_help(help);
        if (found == '?' || found == ':')
            return cli_bad_option(found, argv, options);
        char on[] = "on", *value = optarg ? optarg : on;
        if (found < MIRRORS_VARIABLE)
            for (index = 0; options[index].val != found;)
                index++;
        const char *name = found == SETS_ANY ? strsep(&value, "=") : options[index].name;
        if (!value)
            return cli_bad_usage("run", "--set needs NAME=VALUE, such as mpit_variables='*'");
        set_variable(name, value);
    }
    if (optind == argc)
        return cli_bad_usage("run", "name the program to run");
    struct instr_settings *settings = instr_settings_create(complain);
    bool samples_heap = lists_plugin(settings, "heap");
    instr_settings_destroy(settings);
    if (complaints)
        return cli_bad_usage("run", "the program was not started");
    int status = samples_heap ? add_to_preload("libinstr-heap.so") : CLI_DONE;
    if (status == CLI_DONE)
        status = add_to_preload("libinstr-mpi.so");
    if (status != CLI_DONE)
        return status;
    const char *obstacle = launched_rank() <= 0 ? cli_obstacle_to_preloading(argv[optind]) : NULL;
    if (obstacle)
        instr_log(INSTR_LOG_WARNING, "nothing is measured in %s: %s", argv[optind], obstacle);
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    setenv(INSTR_RUN_MARK, pid, true);
    execvp(argv[optind], argv + optind);
    status = errno == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
    cli_fail("cannot run %s: %s%s", argv[optind], strerror(errno),
             status == NOT_FOUND && access(argv[optind], X_OK) == 0 ? "; put ./ before it" : "");
    return status;
}
