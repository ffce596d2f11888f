#include "base/install.h"
#include "machine/checks.h"
#include "present/units.h"
#include "session/settings.h"
#include "store/memory.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { LITTLE_SPACE = 256 << 20 };

static void check_library(json_t *checks)
{
    const char *path = memory_format("%s/libinstr-mpi.so", instr_install_libdir());
    if (access(path, R_OK) != 0)
        checks_add(checks, "library", VERDICT_PROBLEM,
                   memory_format("%s: %s", path, strerror(errno)),
                   "run `make install`, and move an installation only as a whole");
    else if (strpbrk(path, " :"))
        checks_add(checks, "library", VERDICT_LIMITED,
                   memory_format("LD_PRELOAD cannot name %s", path),
                   "install in a folder with no space or colon in its path");
    else
        checks_add(checks, "library", VERDICT_OK, path, NULL);
}

/* The family of the mpiexec in PATH, or NULL. */
static const char *launcher_family(void)
{
    char version[1024] = "";
    FILE *launcher = popen("timeout 10 mpiexec --version 2>/dev/null </dev/null", "re");
    if (!launcher)
        return NULL;
    version[fread(version, 1, sizeof version - 1, launcher)] = '\0';
    pclose(launcher);
    if (strstr(version, "OpenRTE") || strstr(version, "Open MPI"))
        return "Open MPI";
    return strstr(version, "HYDRA") || strstr(version, "Intel(R) MPI") ? "MPICH" : NULL;
}

static const char *describe_layers(void)
{
    static const char *const layers[][2] = {
        {"Open MPI", OPEN_MPI_LAYER}, {"MPICH", MPICH_LAYER}, {"the standard ABI", STANDARD_LAYER}};
    const char *text = "built for", *separator = " ";
    for (size_t i = 0; i < sizeof layers / sizeof *layers; i++)
        if (*layers[i][1]) {
            text = memory_format("%s%s%s %s", text, separator, layers[i][0], layers[i][1]);
            separator = ", ";
        }
    return text;
}

static void check_mpi(json_t *checks)
{
    const char *family = launcher_family(), *built = describe_layers();
    if (!family)
        checks_add(checks, "mpi", VERDICT_OK,
                   memory_format("%s; PATH has no known mpiexec to compare with", built), NULL);
    else if (strstr(built, family))
        checks_add(checks, "mpi", VERDICT_OK,
                   memory_format("%s; the mpiexec in PATH is %s's", built, family), NULL);
    else
        checks_add(checks, "mpi", VERDICT_LIMITED,
                   memory_format("%s, but the mpiexec in PATH is %s's, whose programs would not "
                                 "be measured",
                                 built, family),
                   "use an MPI that instr was built for, or build instr again with: "
                   "./configure MPICC=$(command -v mpicc)");
}

/* A run makes the folders that are missing, so the nearest that exists decides. */
static const char *nearest_existing(const char *folder, struct stat *status)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", folder);
    char *part = path;
    while (stat(part, status) != 0) {
        if (errno != ENOENT || strcmp(part, ".") == 0)
            return NULL;
        part = dirname(part);
    }
    return memory_format("%s", part);
}

static void check_output(json_t *checks, const char *folder)
{
    static const char cure[] = "set INSTR_OUTPUT to a folder that every node can write, with room";
    struct stat status;
    struct statvfs space;
    const char *existing = nearest_existing(folder, &status);
    if (existing && !S_ISDIR(status.st_mode))
        errno = ENOTDIR;
    if (!existing || !S_ISDIR(status.st_mode) || access(existing, W_OK | X_OK) != 0 ||
        statvfs(existing, &space) != 0) {
        checks_add(checks, "output", VERDICT_PROBLEM,
                   memory_format("cannot write %s: %s", folder, strerror(errno)), cure);
        return;
    }
    double free_bytes = (double)space.f_bavail * (double)space.f_frsize;
    enum verdict verdict = space.f_blocks == 0 || free_bytes >= LITTLE_SPACE ? VERDICT_OK
                           : free_bytes > 0                                  ? VERDICT_LIMITED
                                                                             : VERDICT_PROBLEM;
    checks_add(checks, "output", verdict,
               memory_format("%s can be written, with %s free", folder,
                             units_bytes(space.f_blocks ? free_bytes : NAN).text),
               verdict == VERDICT_OK ? NULL : cure);
}

/* Complaints carry no pointer of ours. */
static json_t *settings_checks;

static void note_bad_setting(const char *problem, const char *fallback, const char *plugin)
{
    (void)plugin;
    checks_add(settings_checks, "settings", VERDICT_LIMITED,
               memory_format("%s%s", problem, fallback),
               "correct or unset the variable; `instr run` refuses to start with it");
}

void check_installation(json_t *checks)
{
    check_library(checks);
    check_mpi(checks);
    size_t before = json_array_size(checks);
    settings_checks = checks;
    struct instr_settings *settings = instr_settings_create(note_bad_setting);
    if (!settings)
        return;
    if (json_array_size(checks) == before)
        checks_add(checks, "settings", VERDICT_OK, "no INSTR_ variable is wrong", NULL);
    check_output(checks, settings->output);
    instr_settings_destroy(settings);
}
