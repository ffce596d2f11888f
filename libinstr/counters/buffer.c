/* Overflows that wait in the kernel's ring. */
#include "counters/buffer.h"

#include "base/error.h"
#include "base/sized.h"
#include "counters/set.h"

#include <errno.h>

struct record {
    struct perf_event_header header;
    union {
        struct {
            uint64_t pc;
            uint32_t pid, tid;
            uint64_t time;
        } sample;
        struct {
            uint64_t id, count;
        } lost;
    };
};

void instr_buffer_adjust_attr(struct perf_event_attr *attr)
{
    attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
    attr->read_format |= INSTR_PERF_FORMAT_LOST;
    if (attr->sample_period)
        attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
}

static int drain_ring(instr_set *set, const struct instr_member *member, instr_sample_visitor visit,
                      void *user)
{
    struct perf_event_mmap_page *control = member->ring.control;
    uint64_t head = instr_ring_head(&member->ring);
    int samples = 0;
    for (uint64_t tail = control->data_tail; tail < head;) {
        struct record record;
        instr_ring_copy(&member->ring, tail, &record, sizeof record);
        tail += record.header.size;
        __atomic_store_n(&control->data_tail, tail, __ATOMIC_RELEASE);
        if (record.header.type == PERF_RECORD_LOST)
            set->lost += (int64_t)record.lost.count;
        set->throttled += record.header.type == PERF_RECORD_THROTTLE;
        if (record.header.type != PERF_RECORD_SAMPLE)
            continue;
        samples++;
        visit(&(instr_buffered_sample){.event = member->event,
                                       .tid = (int32_t)record.sample.tid,
                                       .pc = record.sample.pc,
                                       .time_ns = (int64_t)record.sample.time},
              user);
    }
    return samples;
}

/* A ring tells of losses only at its next sample. Since Linux 6.0, a read has them all. */
static int64_t count_lost(const instr_set *set)
{
    int64_t lost = 0;
    for (int g = 0; g < set->group_count; g++) {
        const struct instr_group *group = &set->groups[g];
        struct instr_group_reading reading;
        if (instr_group_words_per_member(group) == 3 && instr_group_read(group, &reading) == 0)
            for (int m = 0; m < group->count; m++)
                lost += (int64_t)reading.words[3 * m + 2];
    }
    return lost > set->lost ? lost : set->lost;
}

static int drain(instr_set *set, instr_sample_visitor visit, void *user,
                 instr_buffer_losses *losses)
{
    if (!visit)
        return instr_fail(INSTR_EINVAL, "instr_set_drain needs a visitor");
    instr_buffer_losses known = {0};
    int error = instr_set_check(set);
    if (!error && losses) /* a bad size must fail before any sample is taken out */
        error = instr_copy_result(losses, &known, sizeof known);
    if (error)
        return error;
    int samples = 0;
    for (int g = 0; g < set->group_count; g++)
        for (int m = 0; m < set->groups[g].count; m++)
            if (set->groups[g].members[m].ring.size)
                samples += drain_ring(set, &set->groups[g].members[m], visit, user);
    if (losses) {
        known = (instr_buffer_losses){.lost = count_lost(set), .throttled = set->throttled};
        instr_copy_result(losses, &known, sizeof known);
    }
    return samples;
}

int instr_set_drain(instr_set *set, instr_sample_visitor visit, void *user,
                    instr_buffer_losses *losses)
{
    int saved_errno = errno;
    return instr_keep_errno(drain(set, visit, user, losses), saved_errno);
}
