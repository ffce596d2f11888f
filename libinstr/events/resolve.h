/* Turns an event's name into what the kernel, or a plugin, counts. Nothing is opened here, so only
 * opening the terms proves that the machine has the event. */
#ifndef INSTR_EVENTS_RESOLVE_H
#define INSTR_EVENTS_RESOLVE_H

#include "events/pmus.h"

#include <instr/plugin.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#define INSTR_EVENT_MAX_TERMS 16

struct instr_event_term {
    /* Zero but for size, type, config*, bp_*, precise_ip and the modes that the name's modifiers
     * exclude, which are the same for all of an event's terms. */
    struct perf_event_attr attr;
    int coefficient; /* may be negative */
    /* 0, or on a hybrid CPU the type of the core PMU that counts this term. Terms of different core
     * PMUs cannot share a group. Each runs only while the thread is on its kind of core, so their
     * raw counts add up and must not be scaled for that. */
    uint32_t core_pmu;
    /* If it is node-wide, the PMUs that count it: each with its own type, on its own CPUs. */
    int unit_count;
    const struct instr_pmu *units;
};

enum instr_event_flags {
    /* The name chose user or kernel mode (":u", ":k"), which overrides a set's domain. */
    INSTR_EVENT_HAS_DOMAIN = 1,
    /* It takes counters of a core PMU. */
    INSTR_EVENT_HARDWARE = 2,
    /* It happens in kernel mode, so with exclude_kernel it opens and always reads 0: context
     * switches, CPU migrations and tracepoints. */
    INSTR_EVENT_IN_KERNEL = 4,
    /* Its PMU is not a core's (uncore, RAPL, msr): it refuses the exclude_* bits, cannot interrupt,
     * and cannot share a group with a core PMU's events. */
    INSTR_EVENT_OTHER_PMU = 8,
    /* It counts for a whole package, so it opens only with pid -1, on the CPUs of its units. */
    INSTR_EVENT_NODE_WIDE = 16,
};

/* The value is the sum of each term's count times its coefficient, or else `counter`'s. */
struct instr_event {
    const instr_counter *counter; /* a plugin's, which has no terms; otherwise NULL */
    int term_count;
    struct instr_event_term terms[INSTR_EVENT_MAX_TERMS];
    unsigned flags;
    /* Static: "generic" "native" "raw" "sysfs" "breakpoint" "preset" "plugin" */
    const char *source;
    const char *meaning; /* static: what it counts on this CPU, if that varies; or NULL */
    char unit[32];       /* of the value times `scale`; "" for a plain count */
    double scale;        /* 1 unless sysfs gives one */
};

/* Fails with INSTR_EUNKNOWN if nothing has that name (the message offers the nearest), INSTR_EINVAL
 * if it is malformed, and INSTR_EUNSUPPORTED if it is a real name that this CPU or kernel lacks.
 * Thread-safe; may load a library, so not for signal handlers. */
int instr_event_resolve(const char *name, struct instr_event *event);

/* As instr_text_next_item, but the commas of "pmu/a=1,b=2/" stay inside their item. */
char *instr_event_next_name(char **cursor);

#endif
