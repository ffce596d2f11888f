#include "catalog/catalog.h"

#include "base/environment.h"
#include "base/error.h"
#include "base/install.h"
#include "base/text.h"
#include "catalog/builtin.h"
#include "catalog/descriptor.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct loaded {
    instr_plugin plugin; /* first, so that a descriptor leads to the rest */
    const instr_plugin *given;
    bool is_default;
    struct loaded *next;
};

/* What became of a name that led to a file. Each new thread looks its events up, and must not need
 * the loader's lock for that: a library's constructor may hold it while it waits for the thread. */
struct outcome {
    const instr_plugin *plugin;
    int error;
    char why[512];
    struct outcome *next;
    char name[];
};

static struct outcome *outcomes;
static struct loaded *all_loaded;
static pthread_mutex_t loaded_lock = PTHREAD_MUTEX_INITIALIZER;

static int adopt_once(const instr_plugin *given, bool is_default, const instr_plugin **plugin)
{
    pthread_mutex_lock(&loaded_lock);
    struct loaded *entry = all_loaded;
    while (entry && entry->given != given)
        entry = entry->next;
    int error = 0;
    if (!entry) {
        entry = malloc(sizeof *entry);
        error = entry ? instr_descriptor_adopt(given, &entry->plugin)
                      : instr_fail(INSTR_ENOMEM, "out of memory");
        if (entry && !error) {
            *entry = (struct loaded){entry->plugin, given, is_default, all_loaded};
            all_loaded = entry;
        } else {
            free(entry);
            entry = NULL;
        }
    }
    pthread_mutex_unlock(&loaded_lock);
    *plugin = entry ? &entry->plugin : NULL;
    return error;
}

static int load_file(const char *path, const instr_plugin **plugin)
{
    /* Binding now turns a missing symbol into a message here instead of a crash later. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return instr_fail(INSTR_EFORMAT, "%s", dlerror());
    const instr_plugin *(*entry)(void) = dlsym(library, "instr_plugin_entry");
    if (!entry) {
        dlerror();
        return instr_fail(INSTR_EFORMAT, "%s is not a plugin: it has no instr_plugin_entry", path);
    }
    return adopt_once(entry(), false, plugin);
}

static const struct outcome *find_outcome(const char *name)
{
    const struct outcome *outcome = __atomic_load_n(&outcomes, __ATOMIC_ACQUIRE);
    while (outcome && strcmp(outcome->name, name) != 0)
        outcome = outcome->next;
    return outcome;
}

static int repeat_outcome(const struct outcome *outcome, const instr_plugin **plugin)
{
    *plugin = outcome->plugin;
    return outcome->error ? instr_fail(outcome->error, "%s", outcome->why) : 0;
}

static int load_and_remember(const char *name, const char *path, const instr_plugin **plugin)
{
    if (access(path, F_OK) != 0)
        return instr_fail(INSTR_EFORMAT, "%s: %s", path, strerror(errno));
    struct outcome *outcome = calloc(1, sizeof *outcome + strlen(name) + 1);
    if (!outcome)
        return instr_fail(INSTR_ENOMEM, "out of memory");
    memcpy(outcome->name, name, strlen(name) + 1);
    if ((outcome->error = load_file(path, &outcome->plugin)))
        snprintf(outcome->why, sizeof outcome->why, "%s", instr_last_error());
    pthread_mutex_lock(&loaded_lock);
    outcome->next = outcomes;
    __atomic_store_n(&outcomes, outcome, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&loaded_lock);
    return repeat_outcome(outcome, plugin);
}

/* The nth folder to search: those of INSTR_PLUGIN_PATH, then the installed one. An empty item does
 * not mean the current folder, as it does in PATH. */
static bool search_folder(int n, char folder[PATH_MAX])
{
    const char *at = instr_environment_get("INSTR_PLUGIN_PATH");
    while (at && *at) {
        int length = (int)strcspn(at, ":,");
        char item[PATH_MAX];
        snprintf(item, sizeof item, "%.*s", length, at);
        at += length + (at[length] != '\0');
        const char *trimmed = instr_text_trim(item);
        if (*trimmed && n-- == 0) {
            instr_environment_path(trimmed, folder, PATH_MAX);
            return true;
        }
    }
    return n == 0 && snprintf(folder, PATH_MAX, "%s/instr", instr_install_libdir()) < PATH_MAX;
}

static const instr_plugin *find_builtin(const char *name)
{
    for (const instr_plugin *const *builtin = instr_builtin_plugins; *builtin; builtin++)
        if (strcasecmp((*builtin)->name, name) == 0)
            return *builtin;
    return NULL;
}

/* The number of the first search folder that has it, or -1. */
static int find_file(const char *name, char path[PATH_MAX])
{
    char folder[PATH_MAX], lower[NAME_MAX] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof lower; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    for (int n = 0; search_folder(n, folder); n++)
        for (int lowered = 0; lowered < 2; lowered++)
            if (snprintf(path, PATH_MAX, "%s/%s.so", folder, lowered ? lower : name) < PATH_MAX &&
                access(path, F_OK) == 0)
                return n;
    return -1;
}

static void offer_name(const char *name, void *nearest)
{
    instr_nearest_offer(nearest, name);
}

int instr_catalog_load(const char *name, const instr_plugin **plugin)
{
    const struct outcome *earlier = find_outcome(name);
    if (earlier)
        return repeat_outcome(earlier, plugin);
    char path[PATH_MAX];
    if (strchr(name, '/')) {
        instr_environment_path(name, path, sizeof path);
        return load_and_remember(name, path, plugin);
    }
    const instr_plugin *builtin = find_builtin(name);
    if (builtin)
        return adopt_once(builtin, strcmp(builtin->name, INSTR_TRACE_PLUGIN) != 0, plugin);
    if (find_file(name, path) >= 0)
        return load_and_remember(name, path, plugin);
    struct instr_nearest nearest = {.typed = name};
    instr_catalog_each_name(offer_name, &nearest);
    if (instr_nearest_is_close(&nearest))
        return instr_fail(INSTR_EUNKNOWN, "there is no such plugin; did you mean '%s'?",
                          nearest.best);
    return instr_fail(INSTR_EUNKNOWN, "there is no such plugin; give a path with a '/' in it, or "
                                      "add its folder to INSTR_PLUGIN_PATH");
}

bool instr_catalog_is_default(const instr_plugin *plugin)
{
    return ((const struct loaded *)plugin)->is_default;
}

void instr_catalog_each_name(void (*visit)(const char *name, void *user), void *user)
{
    for (const instr_plugin *const *builtin = instr_builtin_plugins; *builtin; builtin++)
        visit((*builtin)->name, user);
    char folder[PATH_MAX], path[PATH_MAX];
    for (int n = 0; search_folder(n, folder); n++) {
        glob_t files;
        if (snprintf(path, sizeof path, "%s/*.so", folder) >= PATH_MAX ||
            glob(path, 0, NULL, &files) != 0)
            continue;
        for (size_t i = 0; i < files.gl_pathc; i++) {
            char *name = strrchr(files.gl_pathv[i], '/') + 1;
            name[strlen(name) - strlen(".so")] = '\0';
            if (!find_builtin(name) && find_file(name, path) == n)
                visit(name, user);
        }
        globfree(&files);
    }
}
