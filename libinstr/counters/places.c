#include "counters/places.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/ranges.h"

#include <dirent.h>
#include <errno.h>
#include <instr/counters.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int instr_places_fail_gone(pid_t id)
{
    return instr_fail(INSTR_EINVAL, "no process or thread has the id %d; it may have ended", id);
}

static int append(struct instr_places *places, pid_t tid, int cpu)
{
    struct instr_place *list = instr_heap_resize(places->list, (places->count + 1) * sizeof *list);
    if (!list)
        return instr_fail(INSTR_ENOMEM, "out of memory for a list of threads or CPUs");
    list[places->count++] = (struct instr_place){tid, cpu};
    places->list = list;
    return 0;
}

static int append_threads(struct instr_places *places, pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder && errno == ENOENT)
        return instr_places_fail_gone(pid);
    if (!folder)
        return instr_fail(INSTR_ESYSTEM, "cannot list the threads in %s: %m", path);
    int error = 0;
    for (struct dirent *entry; !error && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            error = append(places, atoi(entry->d_name), -1);
    closedir(folder);
    return error || places->count ? error : instr_places_fail_gone(pid);
}

int instr_places_of_target(struct instr_places *places, int target, int id)
{
    if (target == INSTR_TARGET_PROCESS)
        return append_threads(places, id);
    if (target == INSTR_TARGET_THREAD)
        return sched_getscheduler(id) < 0 && errno == ESRCH ? instr_places_fail_gone(id)
                                                            : append(places, id, -1);
    long cpus = sysconf(_SC_NPROCESSORS_CONF);
    char path[64];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d", id);
    if (id >= cpus && access(path, F_OK) != 0)
        return instr_fail(INSTR_EINVAL, "there is no CPU %d; this machine has %ld", id, cpus);
    return append(places, -1, id);
}

int instr_places_of_cpus(struct instr_places *places, const char *list)
{
    int error = 0;
    list = *list ? list : "0"; /* an event must be opened somewhere */
    for (long cpu, last; !error && next_range(&list, INT_MAX, &cpu, &last);)
        for (; !error && cpu <= last; cpu++)
            error = append(places, -1, (int)cpu);
    return error;
}

static bool has_thread(const struct instr_places *places, pid_t tid)
{
    for (int i = 0; i < places->count; i++)
        if (places->list[i].tid == tid)
            return true;
    return false;
}

bool instr_places_miss_a_thread(const struct instr_places *places, pid_t pid)
{
    struct instr_places now = {0};
    bool missing = false;
    if (append_threads(&now, pid) == 0)
        for (int i = 0; i < now.count && !missing; i++)
            missing = !has_thread(places, now.list[i].tid);
    instr_places_clear(&now);
    return missing;
}

void instr_places_clear(struct instr_places *places)
{
    instr_heap_put(places->list);
    *places = (struct instr_places){0};
}
