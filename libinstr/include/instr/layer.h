/* What libinstr offers the preloaded layer in mpi/. Not installed and not stable: the layer
 * measures only with the libinstr of its own release. A program that links libinstr can bring
 * an earlier one, so for the job to load, a name that the first release lacks is weak. */
#ifndef INSTR_LAYER_H
#define INSTR_LAYER_H

#include <instr/plugin.h>
#include <signal.h>
#include <stdbool.h>
#include <time.h>

#define INSTR_LAYER_NEW INSTR_API __attribute__((weak))

#define INSTR_MAX_PLUGINS 32
#define INSTR_FAST_TLS __thread __attribute__((tls_model("initial-exec")))

/* Whether the cycle counter is steady and alike on all CPUs; fixed before a measurement starts. */
INSTR_API extern bool instr_layer_cycle_clock;

static inline uint64_t instr_monotonic_ticks(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static inline uint64_t instr_cycle_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
    return instr_monotonic_ticks();
#endif
}

static inline uint64_t instr_ticks(void)
{
    return __builtin_expect(instr_layer_cycle_clock, 1) ? instr_cycle_ticks()
                                                        : instr_monotonic_ticks();
}

struct instr_mpi_observer {
    void (*observe)(const instr_thread *thread, void *state, const instr_mpi_call *call);
    void *state;
};

/* The part of a measured thread that wrappers use. It is never freed. */
struct instr_layer_thread {
    instr_thread info;
    bool idle;              /* paused or stopped; set by other threads, so load it atomically */
    bool in_own_code;       /* in a region's call or an observer of file calls; for samples */
    uintptr_t inside_mpi;   /* the layer's depth guard: the open call's stack frame, or 0 */
    uint64_t mpi_ticks;     /* the layer adds each call's duration, for regions to subtract */
    void *layer_state;      /* the layer's own; passes to the thread that takes over this index */
    uint64_t layer_epoch;   /* the layer's own too: says whether fast wrappers may use that state */
    uint64_t call_to_time;  /* the sequence number for the next instr_layer_time_call */
    uint64_t long_interval; /* ticks from which a call, or the time before it, gets notes */
    uint64_t next_path;     /* the first call to end after this has its call path taken */
    instr_mpi_record *next_record, *records_end;
    uintptr_t native_low, native_size; /* any other call site must go through instr_layer_site */
    instr_mpi_call call;
    uint64_t file_calls, file_call_ticks; /* what the layer has observed, and what that cost */
    struct instr_mpi_observer mpi_observers[INSTR_MAX_PLUGINS + 1]; /* ends with a NULL hook */
};

/* NULL on a thread that is not measured, and in a forked child. */
INSTR_API extern INSTR_FAST_TLS struct instr_layer_thread *instr_layer_self;

/* Starts measuring the calling thread if a measurement runs, and returns instr_layer_self. For
 * threads that did not come through pthread_create. */
INSTR_API struct instr_layer_thread *instr_layer_adopt_thread(void);

/* As pthread_create, which is `create`, for a thread that is measured from its start. */
typedef __typeof__(pthread_create) *instr_thread_creator;
INSTR_LAYER_NEW int instr_layer_create_thread(instr_thread_creator create, pthread_t *thread,
                                              const pthread_attr_t *attributes,
                                              void *(*routine)(void *), void *argument);

/* As sigaltstack, but instr's own stack does not show. */
INSTR_LAYER_NEW int instr_layer_sigaltstack(const stack_t *stack, stack_t *before);

/* As calloc and free, but from instr's own memory; see base/heap.h. */
INSTR_LAYER_NEW void *instr_layer_allocate(size_t size);
INSTR_LAYER_NEW void instr_layer_release(void *block);

/* Copies memory that may be gone, and says whether it was there. */
INSTR_LAYER_NEW bool instr_layer_peek(void *to, uintptr_t from, size_t size);

/* Brackets MPI's own start-up: threads created meanwhile are MPI's, not the application's. */
INSTR_API void instr_layer_mpi_starting(bool starting);

/* Notes the ticks that instr took after a call had returned, and chooses the next call to time. */
INSTR_API void instr_layer_time_call(struct instr_layer_thread *thread, uint64_t ticks);

/* What stands for a call's return address: itself, or a line of interpreted code. */
INSTR_LAYER_NEW uintptr_t instr_layer_site(struct instr_layer_thread *thread, uintptr_t site);

/* Gives the thread room for records, which it keeps. False if out of memory. */
INSTR_LAYER_NEW bool instr_layer_allocate_records(struct instr_layer_thread *thread);

/* Hands the calling thread's records to the plugins, and makes room for more. */
INSTR_LAYER_NEW void instr_layer_drain(struct instr_layer_thread *thread);

/* Adds the record at `next_record`, which the calling thread has filled. */
static inline void instr_layer_commit(struct instr_layer_thread *thread, instr_mpi_record *record)
{
    __atomic_store_n(&thread->next_record, record + 1, __ATOMIC_RELEASE);
    if (__builtin_expect(record + 1 == thread->records_end, 0))
        instr_layer_drain(thread);
}

/* Adds the notes on a long time since the thread's last call. Returns the ticks after that. */
INSTR_LAYER_NEW uint64_t instr_layer_note_gap(struct instr_layer_thread *thread, uint64_t now);

/* Adds those on the open call, if it was long or its path is due. Moves its start past any time in
 * which the process was suspended, and returns it. */
INSTR_LAYER_NEW uint64_t instr_layer_note_call(struct instr_layer_thread *thread, uint64_t end);

/* A wait that has failed with EINTR must go on if only a sample ended it. Take the mark first. */
INSTR_LAYER_NEW uint64_t instr_layer_signal_mark(void);
INSTR_LAYER_NEW bool instr_layer_only_sampled_since(uint64_t mark);

/* Before each dlclose, while call sites can still be told: drains every thread's records. */
INSTR_LAYER_NEW void instr_layer_drain_all(void);

/* Brackets each dlclose. */
INSTR_API void instr_layer_unloading(bool begins);

struct instr_layer_launch {
    int rank, ranks;
    int node_rank, node_ranks; /* -1 if unknown */
    const char *key;           /* alike on all ranks and unique to this world; NULL if none */
    const char *mpi_library;   /* NULL in a run without MPI */
    const char *const *function_names; /* by instr_mpi_call.function; [0] is "" */
    int function_count;
    bool spawned;    /* by MPI_Comm_spawn, so it inherited its parent's INSTR_RUN_ID */
    int64_t init_ns; /* what MPI's start took */
};

/* Starts the process's one measurement. On failure it has warned, and the job runs unmeasured. */
INSTR_API int instr_layer_start(const struct instr_layer_launch *launch);

/* Whether it was ever started, by anyone. */
INSTR_LAYER_NEW bool instr_layer_has_started(void);

/* The variable in which `instr run` leaves the id of the process that it becomes. */
#define INSTR_RUN_MARK "_INSTR_RUN_PID"

/* Ends it, if it runs: `how` is "finished", "aborted" or "exited". The rank file is begun in the
 * background, and completed in instr_layer_wait, which has a time limit. The end of the process
 * does both. */
INSTR_API void instr_layer_stop(const char *how);
INSTR_API void instr_layer_wait(void);

/* Between those two: how long MPI took to end. */
INSTR_LAYER_NEW void instr_layer_finalized(int64_t ns);

INSTR_API void instr_layer_pause(bool paused);
/* Returns once the tables are in the journal, or after a time limit. */
INSTR_API void instr_layer_flush(void);

/* Somebody has opened a perf event of that type. Also before instr_layer_start. Keeps errno. */
INSTR_LAYER_NEW void instr_layer_event_opened(uint32_t type);

/* As instr_host.provide; call it before instr_layer_start. */
INSTR_API int instr_layer_provide(const char *name, const void *service);

/* Logs; during a measurement a warning goes into the report too. */
INSTR_API void instr_layer_log(enum instr_log_level level, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
