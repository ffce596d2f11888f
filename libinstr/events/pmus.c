#include "events/pmus.h"

#include "base/environment.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct instr_pmu *pmus;
static int pmu_count, core_kinds;
static pthread_once_t scanned = PTHREAD_ONCE_INIT;

static bool make_path(char path[PATH_MAX], const char *format, va_list arguments)
{
    const char *root = instr_environment_get("SYSFS_PATH");
    int used = snprintf(path, PATH_MAX, "%s/", root ? root : "/sys");
    return used < PATH_MAX &&
           vsnprintf(path + used, PATH_MAX - used, format, arguments) < PATH_MAX - used;
}

bool instr_sysfs_read(char *text, size_t size, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    int file = make_path(path, path_format, arguments) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    va_end(arguments);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, size - 1);
    close(file);
    if (length < 0)
        return false;
    text[length - (length > 0 && text[length - 1] == '\n')] = '\0';
    return true;
}

void instr_sysfs_list(void (*visit)(const char *entry, void *user), void *user,
                      const char *path_format, ...)
{
    char path[PATH_MAX];
    struct dirent **entries = NULL;
    va_list arguments;
    va_start(arguments, path_format);
    int count =
        make_path(path, path_format, arguments) ? scandir(path, &entries, NULL, versionsort) : 0;
    va_end(arguments);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            visit(entries[i]->d_name, user);
        free(entries[i]);
    }
    free(entries);
}

/* Where cores may differ, a core PMU lists its own in `cpus`. Other PMUs have a `cpumask`. */
static bool is_core(const char *name)
{
    char text[8];
    return strcmp(name, "cpu") == 0 || strcmp(name, "cpum_cf") == 0 ||
           (instr_sysfs_read(text, sizeof text, INSTR_PMU_FOLDER "/%s/cpus", name) && *text &&
            !instr_sysfs_read(text, sizeof text, INSTR_PMU_FOLDER "/%s/cpumask", name));
}

static void add_pmu(const char *name, void *unused)
{
    (void)unused;
    char type[16];
    if (strlen(name) >= sizeof pmus->name ||
        !instr_sysfs_read(type, sizeof type, INSTR_PMU_FOLDER "/%s/type", name))
        return;
    struct instr_pmu *more = reallocarray(pmus, pmu_count + 2, sizeof *pmus);
    if (!more)
        return;
    pmus = more;
    struct instr_pmu *pmu = &pmus[pmu_count++];
    memset(pmu, 0, 2 * sizeof *pmu);
    memcpy(pmu->name, name, strlen(name) + 1);
    pmu->type = strtoul(type, NULL, 10);
    pmu->is_core = is_core(name);
    core_kinds += pmu->is_core;
}

static void scan(void)
{
    instr_sysfs_list(add_pmu, NULL, INSTR_PMU_FOLDER);
}

const struct instr_pmu *instr_pmus(void)
{
    static const struct instr_pmu none;
    pthread_once(&scanned, scan);
    return pmus ? pmus : &none;
}

const struct instr_pmu *instr_pmu_of_type(uint32_t type)
{
    for (const struct instr_pmu *pmu = instr_pmus(); *pmu->name; pmu++)
        if (pmu->type == type)
            return pmu;
    return NULL;
}

const char *instr_pmu_cpumask(const struct instr_pmu *pmu)
{
    char **kept = &pmus[pmu - pmus].cpumask, *known = __atomic_load_n(kept, __ATOMIC_ACQUIRE);
    char text[4097]; /* sysfs gives at most a page */
    if (known || !instr_sysfs_read(text, sizeof text, INSTR_PMU_FOLDER "/%s/cpumask", pmu->name))
        return known;
    char *copy = strdup(text);
    if (__atomic_compare_exchange_n(kept, &known, copy, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return copy;
    free(copy);
    return known;
}

int instr_pmus_core_kinds(void)
{
    pthread_once(&scanned, scan);
    return core_kinds;
}
