/* How the shipped plugins get at the kernel's accounts. Not installed.
 *
 * A hook must not open a file: it runs at any moment of the program, which may be closing or
 * replacing descriptors, or counting on the lowest free number. */
#ifndef INSTR_GATHER_H
#define INSTR_GATHER_H

#include <instr/plugin.h>
#include <stdbool.h>

#define INSTR_GATHER_SERVICE "instr.gather.2"

enum instr_usage_item {
    /* These a thread can read of itself at any moment. */
    INSTR_CPU_NS,
    INSTR_MINOR_FAULTS,
    INSTR_MAJOR_FAULTS,
    INSTR_VOLUNTARY_SWITCHES,
    INSTR_INVOLUNTARY_SWITCHES,

    INSTR_WALL_NS,
    INSTR_TICKED_NS, /* CPU time again, and its user part, in whole ticks of the kernel's */
    INSTR_TICKED_USER_NS,
    INSTR_QUEUED_NS,  /* ready to run, and waiting for a CPU */
    INSTR_TIMESLICES, /* times that it was given a CPU */
    INSTR_MIGRATIONS,
    INSTR_SUSPENDED_NS, /* while the whole process was stopped */
    INSTR_USAGE_ITEMS,
    INSTR_LIVE_ITEMS = INSTR_WALL_NS
};

/* Totals of all the threads that have had an index, without pauses. An item that the kernel does
 * not give is INSTR_NOT_MEASURED. */
struct instr_usage {
    int64_t of[INSTR_USAGE_ITEMS];
};

struct instr_gather_service {
    /* `gather` runs just before `flush`, on a thread that has descriptors of its own. It reads with
     * common/read_file.h, uses no other descriptor, and does not log. */
    void (*enlist)(const instr_host *host, void (*gather)(void));

    /* Runs `open` on such a thread, and again on another if it fails with INSTR_ENOMEM. Any thread
     * may use the sets of perf events that it opens, but instr_set_read_perf only where that needs
     * no system call. Returns its result, with instr_last_error. From serial hooks. */
    int (*open_apart)(int (*open)(void *), void *argument);

    /* Up to date in each serial hook about that thread. */
    const struct instr_usage *(*usage)(const instr_thread *thread);

    /* The calling thread's first INSTR_LIVE_ITEMS, as of now. (handler) */
    void (*live_usage)(const instr_thread *thread, struct instr_usage *usage);

    /* Whether the calling thread is doing instr's work rather than the program's. (handler) */
    bool (*is_in_own_code)(const instr_thread *thread);

    /* Adds a signal that published no sample to instr's own cost. (handler) */
    void (*count_signal)(const instr_thread *thread, uint64_t began_ticks);

    /* How much of the time since a reading of the host's ticks the process was suspended. */
    uint64_t (*suspended_since)(uint64_t ticks);

    /* During `start`: has the monitor thread call `round` while the measurement runs, as a serial
     * hook that reads like `gather`. It is given the time on CLOCK_MONOTONIC, and returns when it
     * is next due. False if there is no such thread. For one plugin. */
    bool (*monitor)(int64_t (*round)(int64_t now_ns));

    /* From `round`. The first brings only the times in `usage` up to date, which is cheap. The
     * second gives the stack cell of a thread that is blocked at that place. */
    void (*update_times)(const instr_thread *thread);
    int64_t (*blocked_stack)(const instr_thread *thread, uintptr_t sp, uintptr_t pc);
};

/* During `start`; returns what that may return. */
static inline int instr_gather_with(const instr_host *host, void (*gather)(void))
{
    const struct instr_gather_service *service = host->service(INSTR_GATHER_SERVICE);
    if (!service)
        return (host->fail)(host, "it belongs to another release of instr; use this release's own");
    service->enlist(host, gather);
    return 0;
}

#endif
