/* Counters that the kernel starts, stops and reads as one. */
#ifndef INSTR_COUNTERS_GROUP_H
#define INSTR_COUNTERS_GROUP_H

#include "counters/ring.h"

#include <sched.h>

#define INSTR_GROUP_MAX_MEMBERS 64
#define INSTR_GROUP_READ_ATTEMPTS 100

struct instr_member {
    struct instr_ring ring;
    struct instr_perf perf;
    int event; /* its index in the set; an event's members follow one another */
    int coefficient;
    bool is_hardware;
    struct perf_event_attr attr;
};

/* Zeroed but for `place` and `key`, it is empty. */
struct instr_group {
    struct instr_place place;
    uint64_t key; /* the owner's: counters with the same key may share a group */
    int count;
    struct instr_member *members;
};

/* As the kernel lays it out. Each member has its count and id, and maybe its lost samples. */
struct instr_group_reading {
    uint64_t count, enabled_ns, running_ns;
    uint64_t words[3 * INSTR_GROUP_MAX_MEMBERS];
};

/* Opens `member`, whose attr says what to count. The group starts out stopped. Returns 0 or a
 * negative errno: -EXFULL if the event opens alone, but would never run beside the others. */
int instr_group_add(struct instr_group *group, struct instr_member member);

/* Closes the members past the first `count`. Only the process that opened them `is_owner`. */
void instr_group_truncate(struct instr_group *group, int count, bool is_owner);

void instr_group_enable(const struct instr_group *group, bool enable);

static inline int instr_group_words_per_member(const struct instr_group *group)
{
    return group->members[0].attr.read_format & INSTR_PERF_FORMAT_LOST ? 3 : 2;
}

/* One system call, on a descriptor that it trusts. Returns 0, -EBADF if the answer is not this
 * group's, or -EAGAIN. Safe in a signal handler. */
static inline int instr_group_read(const struct instr_group *group,
                                   struct instr_group_reading *reading)
{
    const struct instr_perf *leader = &group->members[0].perf;
    long size = offsetof(struct instr_group_reading, words) +
                sizeof(uint64_t) * group->count * instr_group_words_per_member(group);
    reading->words[1] = 0;
    for (int attempt = 0; attempt < INSTR_GROUP_READ_ATTEMPTS; attempt++) {
        long got = instr_perf_read(leader, reading, size);
        if (got == -EAGAIN)
            break;
        if (got != -ECHILD)
            return got == size && reading->words[1] == leader->id ? 0 : -EBADF;
        sched_yield(); /* a child is part of the way through taking or leaving its copy */
    }
    return -EAGAIN;
}

/* Whether these hardware events run together, tried on the calling thread. */
bool instr_group_would_run(const struct perf_event_attr *const *attrs, int count);

#endif
