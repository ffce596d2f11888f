/* Counter sets, overflow, address histograms and timers. Include <instr/instr.h> instead.
 *
 * Unless its comment says otherwise, a function here returns a negative instr_error on failure,
 * leaves the cause in instr_last_error, and is not for signal handlers. errno is kept, except with
 * INSTR_ESYSTEM. Any thread may use a set, one at a time. The three read functions and
 * instr_set_check may also run beside each other and beside start, stop, reset and accumulate.
 * In the child of a fork, an inherited set can only be destroyed, which leaves the parent's alone.
 *
 * A struct that starts with `size` may grow: zero it and set `size` to its sizeof. Options are
 * copied, and one that this release does not know gives INSTR_EUNSUPPORTED. In a result, `size`
 * comes back as the bytes that this release filled in. */
#ifndef INSTR_COUNTERS_H
#define INSTR_COUNTERS_H

#include <instr/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Sets ---- */

typedef struct instr_set instr_set;

#define INSTR_SET_MAX_EVENTS 64

/* An event's own :u or :k overrides the set's domain. Clocks count both modes in any domain. */
enum instr_domain {
    INSTR_DOMAIN_USER,
    INSTR_DOMAIN_KERNEL,
    INSTR_DOMAIN_BOTH,
    INSTR_DOMAIN_ALLOWED, /* both where the kernel allows it, and else user */
};

enum instr_target {
    INSTR_TARGET_THREAD,  /* one thread of any process; id 0 is the caller */
    INSTR_TARGET_PROCESS, /* all its threads, and the children it starts; id 0 is this process */
    INSTR_TARGET_CPU,     /* whatever runs on the CPU with that OS number */
};

enum instr_set_flags {
    INSTR_SET_MULTIPLEX = 1,     /* if the events do not fit, they take turns and are estimated */
    INSTR_SET_START_ON_EXEC = 2, /* the first start takes effect at the target's next exec */
    /* Its hardware events stop for good once the process uses other hardware counters. From then
     * on they read as not measured, and instr_set_read_details keeps what they had counted. */
    INSTR_SET_YIELD = 4,
    INSTR_SET_SHARE = 8, /* starting it makes no other set yield */
};

typedef struct instr_set_options {
    uint32_t size;
    uint32_t domain; /* an instr_domain */
    uint32_t target; /* an instr_target */
    int32_t id;      /* the target's thread id, process id or CPU number */
    uint32_t flags;  /* instr_set_flags */
} instr_set_options;

/* Makes an empty, stopped set, which the caller destroys. NULL options count the calling thread in
 * user mode. Thread-safe. */
INSTR_API int instr_set_create(instr_set **set, const instr_set_options *options);

/* Stops and frees the set, once its handlers have returned; so never from one. Accepts NULL. */
INSTR_API void instr_set_destroy(instr_set *set);

/* Changing a set's events, target or overflows needs it stopped (else INSTR_ESTATE), and resets it.
 * A change that fails leaves the events, target and overflows as they were. */

/* Adds one event and returns its index: 0 for the first. Fails with INSTR_EUNKNOWN (no such name),
 * INSTR_EUNSUPPORTED (not on this machine), INSTR_EDENIED (not for this user) or INSTR_ETOOMANY. */
INSTR_API int instr_set_add(instr_set *set, const char *name);

/* Removes the first event that was added under this name. Later events move down by one. */
INSTR_API int instr_set_remove(instr_set *set, const char *name);

/* Moves the set to another instr_target, before or after events are added. The target's final
 * values stay readable after it exits. Detaching moves the set to the calling thread. */
INSTR_API int instr_set_attach(instr_set *set, int target, int id);
INSTR_API int instr_set_detach(instr_set *set);

/* How many events the set has. Safe in a signal handler. */
INSTR_API int instr_set_size(const instr_set *set);

enum instr_source {
    INSTR_SOURCE_PERF,   /* perf_event counters */
    INSTR_SOURCE_RECORD, /* the kernel's context-switch records, where its counter is refused */
    INSTR_SOURCE_PLUGIN,
};

/* The strings belong to the set, until the event is removed. */
typedef struct instr_event_info {
    uint32_t size;
    uint32_t source;        /* an instr_source */
    const char *name;       /* as it was added */
    const char *unit;       /* "ns", a plugin's own, or "" for a plain count */
    uint32_t scope;         /* an instr_scope: whose total this is */
    uint32_t domain;        /* the instr_domain really counted: user, kernel or both */
    uint32_t can_interrupt; /* 1 if an overflow signal needs no timer, for the present target */
    uint32_t derived;       /* 1 if it is made of several counters */
    const char *meaning;    /* what it counts on this CPU, if that differs among CPUs; or "" */
    uint32_t yielded;       /* 1 once INSTR_SET_YIELD has stopped it */
    uint32_t reserved;
} instr_event_info;

INSTR_API int instr_set_event_info(const instr_set *set, int event, instr_event_info *info);

/* Starting goes on from the present values. INSTR_ESTATE if it is started, or stopped, already. */
INSTR_API int instr_set_start(instr_set *set);
INSTR_API int instr_set_stop(instr_set *set);

/* Sets every value to 0, started or not, and puts each next overflow a full threshold away. */
INSTR_API int instr_set_reset(instr_set *set);

/* An event that ran for less of the time than this is not measured. */
#define INSTR_LEAST_COVERAGE_PERCENT 5

/* Stores one value for each event: a scaled estimate if it ran part of the time, and
 * INSTR_NOT_MEASURED if too little. On failure all are so, and instr_set_check says why.
 * For one thread's perf events that fit the hardware this is one system call, or none where the
 * thread may read its own counters. Safe in a signal handler, also one that interrupted a read. */
INSTR_API int instr_set_read(instr_set *set, int64_t *values);

/* The same, for each sample of a profiler: it calls no plugin. Their counters are
 * INSTR_NOT_MEASURED. */
INSTR_API int instr_set_read_perf(instr_set *set, int64_t *values);

/* Used in arrays, so it never grows. */
typedef struct instr_reading {
    int64_t value;      /* as instr_set_read gives it */
    int64_t raw;        /* what was counted, before scaling; not measured if its parts took turns */
    int64_t enabled_ns; /* for how long the target ran while the set was started */
    int64_t running_ns; /* for how much of that the event was counting */
    int64_t estimated;  /* 1 if `value` was scaled */
} instr_reading;

/* instr_set_check, and then one reading for each event. A source other than perf has no times:
 * they are INSTR_NOT_MEASURED. */
INSTR_API int instr_set_read_details(instr_set *set, instr_reading *readings);

/* Adds each value to `totals` and sets it to 0, losing no event in between. */
INSTR_API int instr_set_accumulate(instr_set *set, int64_t *totals);

/* INSTR_ESTATE, from then on, if the program closed one of the set's descriptors. Every call that
 * uses them checks this first; but instr_set_read and instr_set_read_perf only now and then. */
INSTR_API int instr_set_check(instr_set *set);

/* ---- Overflow ---- */

/* Valid during the handler's call. Later releases may add members. */
typedef struct instr_overflow {
    instr_set *set;
    uint64_t mask;         /* bit N: event N passed a multiple of its threshold */
    uintptr_t pc;          /* where the thread was; 0 on an architecture that instr does not know */
    void *context;         /* the interrupted ucontext_t */
    const int64_t *excess; /* by event: how far past it; 0 for an interrupt that needed no read */
} instr_overflow;

/* Runs in a signal handler, on the counted thread, while the set is started. It must return, and
 * not jump out. errno is restored. */
typedef void (*instr_overflow_handler)(const instr_overflow *overflow, void *user);

enum instr_delivery {
    INSTR_DELIVER_SIGNAL,    /* by interrupt if the event can, and else as INSTR_DELIVER_TIMER */
    INSTR_DELIVER_INTERRUPT, /* by interrupt, or fail with INSTR_EUNSUPPORTED */
    INSTR_DELIVER_TIMER,     /* a timer looks whether the event has passed its next multiple */
    INSTR_DELIVER_BUFFER,    /* no signal: samples wait in the kernel's ring for instr_set_drain */
};

typedef struct instr_overflow_options {
    uint32_t size;
    uint32_t delivery; /* an instr_delivery */
    int64_t threshold;
    instr_overflow_handler handler; /* events with the same handler and user share a call */
    void *user;
    int32_t signal;       /* 0 is SIGPROF. A real-time signal queues while it is blocked */
    uint32_t timer_us;    /* 0 is 1,000 */
    uint64_t buffer_size; /* in bytes; 0 is 64 KB. Less is taken if locked memory is short */
} instr_overflow_options;

/* Reports each `threshold` counts of an event. This replaces its earlier overflow or histogram, and
 * NULL options remove that. Sets share a signal: one that is not theirs goes to the previous
 * disposition, which the last to leave restores. For a target that is not a thread of this process,
 * the timer runs on real time and signals the thread that made this call. */
INSTR_API int instr_set_overflow(instr_set *set, int event, const instr_overflow_options *options);

/* Valid during the visitor's call. Later releases may add members. */
typedef struct instr_buffered_sample {
    int32_t event;
    int32_t tid;
    uintptr_t pc;
    int64_t time_ns; /* of CLOCK_MONOTONIC */
} instr_buffered_sample;

typedef void (*instr_sample_visitor)(const instr_buffered_sample *sample, void *user);

/* Totals since the set was last changed. */
typedef struct instr_buffer_losses {
    uint32_t size;
    int64_t lost;      /* samples that found the ring full */
    int64_t throttled; /* times that the kernel paused sampling, because it came too fast */
} instr_buffer_losses;

/* Visits the waiting samples, event by event and oldest first, and returns how many there were.
 * The set may be started; `visit` must not change or drain it. `losses` may be NULL. */
INSTR_API int instr_set_drain(instr_set *set, instr_sample_visitor visit, void *user,
                              instr_buffer_losses *losses);

/* ---- Address histograms ---- */

/* Address `pc` falls in bucket (pc - offset) * scale / 131072, if there is one: scale 65536 gives
 * two bytes a bucket, and 131072 one. Offset 0 with scale 2 is the catch-all: its first bucket
 * takes what falls in no other range. Used in arrays, so it never grows. */
typedef struct instr_histogram_range {
    void *buckets; /* the caller's, until the histogram is removed; never cleared by instr */
    size_t count;  /* buckets, not bytes */
    uintptr_t offset;
    uint32_t scale;
} instr_histogram_range;

/* They combine. In every mode a full bucket stays full. */
enum instr_histogram_mode {
    INSTR_HISTOGRAM_PLAIN = 0,
    INSTR_HISTOGRAM_RANDOM = 1,   /* drops a quarter of the samples */
    INSTR_HISTOGRAM_COMPRESS = 2, /* drops the same share as the bucket is full */
    INSTR_HISTOGRAM_WEIGHTED = 4, /* adds 255 * excess / threshold, kept within 1 to 255 */
};

typedef struct instr_histogram_options {
    uint32_t size;
    uint32_t delivery; /* any instr_delivery but the buffer */
    int64_t threshold;
    const instr_histogram_range *ranges; /* copied */
    uint32_t range_count;
    uint32_t bucket_bits; /* 16, 32 or 64 */
    uint32_t modes;       /* instr_histogram_mode */
    int32_t signal;       /* as for an overflow */
    uint32_t timer_us;
    uint32_t reserved; /* 0 */
} instr_histogram_options;

/* Counts an event's overflows by address, for a thread of this process. This replaces its earlier
 * overflow or histogram, and NULL options remove that. */
INSTR_API int instr_set_histogram(instr_set *set, int event,
                                  const instr_histogram_options *options);

/* ---- The machine ---- */

/* What really opens for this user. All but `hardware_counters` are 1 or 0. */
typedef struct instr_capabilities {
    uint32_t size;
    uint32_t perf_event;          /* software events, at least */
    uint32_t hardware_counters;   /* how many general events run at once; 0 without a PMU */
    uint32_t interrupts;          /* overflow signals from software events */
    uint32_t hardware_interrupts; /* and from hardware events */
    uint32_t user_reads;          /* reads with no system call */
    uint32_t attach;              /* counting this user's other processes */
    uint32_t kernel_domain;
    uint32_t cpu_target;
} instr_capabilities;

/* Finds out by trying, on each call. Thread-safe. */
INSTR_API int instr_get_capabilities(instr_capabilities *capabilities);

/* Real time since some fixed moment, and the calling thread's CPU time. Cycles are ticks of the
 * processor's constant-rate clock. They cannot fail, and are safe on any thread and in handlers. */
INSTR_API int64_t instr_real_us(void);
INSTR_API int64_t instr_real_cycles(void);
INSTR_API int64_t instr_virtual_us(void);
INSTR_API int64_t instr_virtual_cycles(void);

#ifdef __cplusplus
}
#endif

#endif
