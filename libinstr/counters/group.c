#include "counters/group.h"

#include "base/heap.h"

#include <errno.h>
#include <unistd.h>

#define REMEMBERED_TRIALS 64

/* An open proves little: it overlooks the watchdog's counter, and on arm64 a stopped leader. A
 * pinned group that finds no room says so, by an empty read. */
bool instr_group_would_run(const struct perf_event_attr *const *attrs, int count)
{
    struct instr_perf trial[INSTR_GROUP_MAX_MEMBERS];
    int opened = 0, failure = 0;
    while (opened < count && !failure) {
        struct perf_event_attr attr = {.type = attrs[opened]->type,
                                       .config = attrs[opened]->config,
                                       .config1 = attrs[opened]->config1,
                                       .config2 = attrs[opened]->config2,
                                       .exclude_kernel = 1,
                                       .exclude_hv = 1,
                                       .pinned = opened == 0};
        failure = instr_perf_open(&trial[opened], &attr, (struct instr_place){0, -1},
                                  opened ? trial : NULL);
        opened += !failure;
    }
    uint64_t value;
    bool runs = opened == 0 || /* the trial says nothing about a CPU's own events */
                (failure != -EINVAL && failure != -ENOSPC &&
                 instr_perf_read(trial, &value, sizeof value) != 0);
    while (opened > 0)
        instr_perf_close(&trial[--opened]);
    return runs;
}

/* Every thread of a job opens the same events, and a trial displaces the caller's own for a moment.
 * So those that passed are remembered, by a hash. */
static bool hardware_fits(const struct instr_group *group)
{
    static uint64_t passed[REMEMBERED_TRIALS];
    const struct perf_event_attr *attrs[INSTR_GROUP_MAX_MEMBERS];
    const uint64_t prime = 0x100000001b3;
    uint64_t hash = prime;
    int count = 0;
    for (int i = 0; i < group->count; i++) {
        const struct perf_event_attr *attr = &group->members[i].attr;
        if (!group->members[i].is_hardware)
            continue;
        attrs[count++] = attr;
        hash = (((hash ^ attr->type) * prime ^ attr->config) * prime ^ attr->config1) * prime;
    }
    uint64_t *memory = &passed[(hash >> 32) % REMEMBERED_TRIALS];
    if (count < 2 || __atomic_load_n(memory, __ATOMIC_RELAXED) == hash)
        return true;
    if (!instr_group_would_run(attrs, count))
        return false;
    __atomic_store_n(memory, hash, __ATOMIC_RELAXED);
    return true;
}

int instr_group_add(struct instr_group *group, struct instr_member member)
{
    if (group->count == INSTR_GROUP_MAX_MEMBERS)
        return -EXFULL;
    struct instr_member *members =
        instr_heap_resize(group->members, (group->count + 1) * sizeof *members);
    if (!members)
        return -ENOMEM;
    group->members = members;

    /* The others stay enabled, and so follow the leader exactly. */
    bool leads = group->count == 0;
    member.attr.disabled = leads;
    member.attr.enable_on_exec &= leads;
    member.attr.read_format |= PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED |
                               PERF_FORMAT_TOTAL_TIME_RUNNING;
    int failure =
        instr_perf_open(&member.perf, &member.attr, group->place, leads ? NULL : &members->perf);
    if (failure == -EINVAL || failure == -ENOSPC)
        return !leads && instr_perf_opens(member.attr, group->place) ? -EXFULL : failure;
    if (failure)
        return failure;

    members[group->count++] = member;
    if (!member.is_hardware || hardware_fits(group))
        return 0;
    instr_group_truncate(group, group->count - 1, true);
    return -EXFULL;
}

void instr_group_truncate(struct instr_group *group, int count, bool is_owner)
{
    /* A forked child may hold the descriptors still, and so keep the events alive. */
    for (int i = count; is_owner && i < group->count; i++)
        if (!group->members[i].perf.holder && instr_perf_is_intact(&group->members[i].perf))
            instr_perf_ioctl(&group->members[i].perf, PERF_EVENT_IOC_DISABLE, NULL);
    while (group->count > count) {
        struct instr_member *member = &group->members[--group->count];
        if (is_owner)
            instr_ring_unmap(&member->ring);
        instr_perf_close(&member->perf);
    }
    if (group->count == 0) {
        instr_heap_put(group->members);
        group->members = NULL;
    }
}

void instr_group_enable(const struct instr_group *group, bool enable)
{
    instr_perf_ioctl(&group->members[0].perf,
                     enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, NULL);
}
