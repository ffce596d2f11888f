/* The plugin interface. A plugin is a shared object that exports instr_plugin_entry and reaches
 * instr only through the instr_host that it is given, so it links nothing of instr's.
 *
 * Structures only ever grow at their ends. Those that a plugin fills carry their size, and those
 * that it lists in arrays are measured by the sizes in INSTR_PLUGIN_HEADER. A later member of one
 * that the host fills is there if instr_host.size covers the services of that release. An older
 * host passes over the members, hooks and flags that it does not know. */
#ifndef INSTR_PLUGIN_H
#define INSTR_PLUGIN_H

#include <instr/base.h>
#include <instr/plugin_mpi.h>
#include <pthread.h>

#ifdef __cplusplus
extern "C" {
#endif

#define INSTR_PLUGIN_ABI 1

/* ---- Tables ---- */

/* Every cell is an int64_t, so that sums do not depend on their order. */
enum instr_column_type {
    INSTR_INTEGER,
    INSTR_DURATION,  /* a difference of ticks; nanoseconds in files */
    INSTR_TIMESTAMP, /* a reading of ticks; nanoseconds since the rank's start in files */
    INSTR_STRING,    /* from instr_host.string; 0 is "" */
    INSTR_ADDRESS,   /* from instr_host.address; 0 is none */
    INSTR_STACK,     /* from instr_host.stack; 0 is none */
    INSTR_RANK,      /* a rank in MPI_COMM_WORLD */
};

/* Stack cells for CPU time that has no call path: in the kernel, and missed by the sampler. */
#define INSTR_KERNEL_STACK 1
#define INSTR_UNSAMPLED_STACK 2

/* Keys come first. A new row's sums are 0, and its other values INSTR_NOT_MEASURED. */
enum instr_column_merge { INSTR_KEY, INSTR_SUM, INSTR_MIN, INSTR_MAX, INSTR_LAST };

enum instr_column_flags {
    /* On a value: the text report shows it. */
    INSTR_HEADLINE = 1,
    /* On a value: its total is recorded at each flush. On a string key: one series per string. */
    INSTR_TIMELINE = 2,
    /* On a key with few values: it stays when a full table folds rows together. */
    INSTR_UNFOLDED = 4,
};

/* The key of a row that takes what a full table has no room for. */
#define INSTR_FOLDED (INT64_MIN + 1)

typedef struct instr_column {
    const char *name;
    uint16_t type;  /* an instr_column_type */
    uint16_t merge; /* an instr_column_merge; ignored in logs */
    uint32_t flags;
    const char *unit; /* reports scale "ns", "bytes" and "uJ"; may be NULL */
    const char *description;
} instr_column;

enum instr_table_flags {
    /* Rows are appended, not merged by key. Past max_rows, those of the lowest levels are dropped.
     */
    INSTR_LOG_TABLE = 1,
};

typedef struct instr_table_spec {
    uint32_t size; /* sizeof(instr_table_spec) */
    uint32_t column_size;
    const instr_column *columns;
    uint32_t column_count; /* at most INSTR_MAX_COLUMNS */
    uint32_t scope;        /* an instr_scope */
    const char *name;      /* letters, digits and '_' */
    const char *description;
    uint32_t flags;
    uint32_t version;  /* of the columns' meaning; yours to raise */
    uint32_t max_rows; /* for each thread, or for the whole of a log; 0 for the default */
    uint32_t reserved; /* 0 */
} instr_table_spec;

#define INSTR_MAX_COLUMNS 64

/* Starts an instr_table_spec's initialiser, given an array of instr_column. */
#define INSTR_TABLE_OF(array)                                                                      \
    .size = sizeof(instr_table_spec), .column_size = sizeof(instr_column), .columns = (array),     \
    .column_count = sizeof(array) / sizeof((array)[0])

typedef struct instr_table instr_table;

/* Change cells only through these: the flush reads them from another thread. A cell has one
 * writer at a time. Safe in a signal handler.
 *
 * For speed, `add` and `min` take no `value` that is INSTR_NOT_MEASURED, and `add` no such cell.
 * instr_host.record takes both. */
static inline int64_t instr_cell_get(const int64_t *cell)
{
    return __atomic_load_n(cell, __ATOMIC_RELAXED);
}

static inline void instr_cell_set(int64_t *cell, int64_t value)
{
    __atomic_store_n(cell, value, __ATOMIC_RELAXED);
}

static inline void instr_cell_add(int64_t *cell, int64_t value)
{
    instr_cell_set(cell, (int64_t)((uint64_t)instr_cell_get(cell) + (uint64_t)value));
}

static inline void instr_cell_min(int64_t *cell, int64_t value)
{
    int64_t old = instr_cell_get(cell);
    if (value < old || old == INSTR_NOT_MEASURED)
        instr_cell_set(cell, value);
}

static inline void instr_cell_max(int64_t *cell, int64_t value)
{
    if (value > instr_cell_get(cell))
        instr_cell_set(cell, value);
}

/* A log level for the nth of something: one in 2^L has level L or more, in no regular stride. */
static inline int instr_level_of(uint64_t n)
{
    n += 0x9e3779b97f4a7c15u;
    n = (n ^ (n >> 30)) * 0xbf58476d1ce4e5b9u;
    n = (n ^ (n >> 27)) * 0x94d049bb133111ebu;
    return __builtin_ctzll((n ^ (n >> 31)) | (uint64_t)1 << 63);
}

/* ---- What a plugin observes ----
 * The host owns these. The process and threads last as long as the process; a region, a sample or
 * an MPI call, for the hook that is given it. */

typedef struct instr_process {
    int32_t rank, ranks;
    int32_t node_rank, node_ranks; /* on this host; -1 where the launcher does not say */
    int32_t uses_mpi;
    const char *host;
} instr_process;

enum instr_thread_kind { INSTR_THREAD_MAIN, INSTR_THREAD_APPLICATION, INSTR_THREAD_MPI };

/* When a thread ends, a later one of its kind takes over its index and its rows. */
typedef struct instr_thread {
    int32_t index; /* 0 for the thread that started the measurement */
    int32_t kind;  /* an instr_thread_kind */
    int32_t tid;   /* the kernel's id */
    pthread_t handle;
} instr_thread;

typedef struct instr_region {
    int64_t name;  /* a string cell */
    int64_t path;  /* a string cell: the names from the outermost region inward, joined by '/' */
    int32_t depth; /* 0 for an outermost region; below INSTR_MAX_REGION_DEPTH */
} instr_region;

#define INSTR_MAX_REGION_DEPTH 64

typedef struct instr_sample {
    uint32_t size;    /* sizeof(instr_sample), as its publisher knows it */
    uint32_t is_time; /* 1 if taken on CPU time, 0 if on some other event */
    uint64_t time;    /* in ticks */
    int64_t event;    /* a string cell */
    int64_t stack;    /* a stack cell */
    int64_t weight;   /* nanoseconds, or events, that it stands for */
    int64_t level;    /* its level in its publisher's log. From instr 1.1 on. */
} instr_sample;

/* ---- The kernel's accounts of a thread, from instr 1.1 on ---- */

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
    INSTR_USAGE_ITEMS,  /* a later release may have more */
    INSTR_LIVE_ITEMS = INSTR_WALL_NS
};

/* Totals of all the threads that have had an index, without pauses. An item that the kernel does
 * not give is INSTR_NOT_MEASURED. */
struct instr_usage {
    int64_t of[INSTR_USAGE_ITEMS];
};

/* ---- Interpreted code, from instr 1.1 on ---- */

typedef struct instr_source_line {
    const char *language; /* in lower case; reports show it as a library, such as [python] */
    const char *function, *file;
    int32_t first_line; /* the function's */
    int32_t line;
} instr_source_line;

enum instr_runtime_frame_flags {
    INSTR_FRAME_ENTRY = 1,  /* the outermost that one call of the interpreter's loop runs */
    INSTR_FRAME_HIDDEN = 2, /* left out of the stack */
};

typedef struct instr_runtime_frame {
    uintptr_t address; /* from source_address */
    uint32_t flags;
} instr_runtime_frame;

enum instr_runtime_flags {
    INSTR_RUNTIME_OWNS_MODULE =
        1, /* all frames in the loop's file are left out, not only its own */
};

/* An interpreter, whose frames take the place of its loop in every stack. */
typedef struct instr_runtime {
    uint32_t size; /* sizeof(instr_runtime) */
    uint32_t flags;
    uintptr_t loop; /* the native function that runs the code */
    size_t loop_size;
    /* Writes a thread's frames, the innermost first, and returns how many; with 0 the stack stays
     * native. IN A SIGNAL HANDLER, or for another thread that may move on: use read_memory. */
    size_t (*frames)(const instr_thread *thread, int is_own_thread, instr_runtime_frame *frames,
                     size_t room);
    /* Optional. An MPI call from a library that has `bindings` in its path gets as its site what
     * `caller` returns: a source_address, or 0. It runs before each such call, and must keep errno.
     */
    const char *bindings;
    uintptr_t (*caller)(const instr_thread *thread);
} instr_runtime;

/* ---- The host's services ----
 * Any thread may call them, from `start` on. Only those marked (handler) are safe in a signal
 * handler. All keep errno. */

typedef struct instr_host instr_host;
struct instr_host {
    uint32_t abi;
    uint32_t size;
    const instr_process *process;

    /* The value of one of this plugin's options, or its default; it lasts as long as the process.
     * NULL if there is no such option. */
    const char *(*option)(const instr_host *host, const char *name);
    /* Logs at an instr_log_level. Warnings go into the report too. Only a few ranks print a
     * warning, as every rank would repeat it. */
    void (*log)(const instr_host *host, int level, const char *format, ...)
        __attribute__((__format__(__printf__, 3, 4)));
    /* For `return host->fail(host, ...)` from `start`: gives the reason, with its cure. */
    int (*fail)(const instr_host *host, const char *format, ...)
        __attribute__((__format__(__printf__, 2, 3)));

    /* The cheapest clock there is, for durations and timestamps. (handler) */
    uint64_t (*ticks)(void);
    /* Estimated from the run so far. (handler) */
    double (*ticks_per_second)(void);

    /* Declares a table, during `start` only. The spec is copied. NULL on failure, with a warning;
     * the next four accept that, and keep nothing. */
    instr_table *(*table)(const instr_host *host, const instr_table_spec *spec);
    /* The cells of the row with these keys, made if need be; never NULL, and valid for the rest of
     * the process. `thread` is NULL unless the table is per thread. Only one thread at a time may
     * use a given thread's rows. (handler, for per-thread tables) */
    int64_t *(*row)(instr_table *table, const instr_thread *thread, const int64_t *keys);
    /* Merges one cell for each column into the row with those keys. Any number of threads may
     * record into a rank's or node's table. (handler, for per-thread tables) */
    void (*record)(instr_table *table, const instr_thread *thread, const int64_t *cells);
    /* Appends a row to a log, if `level` (0 to 63) is still kept. (handler, for per-thread logs) */
    void (*append)(instr_table *log, const instr_thread *thread, int level, const int64_t *cells);
    /* The lowest level that the log still keeps. It only rises. (handler) */
    int (*kept_level)(const instr_table *log);

    /* Cells for the column types, which mean nothing in another process. Each gives INSTR_FOLDED or
     * a marked cell when out of room. The text is copied, and equal texts get one cell. */
    int64_t (*string)(const char *text);
    /* For a call site pass the return address minus 1. (handler) */
    int64_t (*address)(uintptr_t instruction);
    /* This thread's stack at a signal handler's ucontext_t, or at the caller if NULL. (handler) */
    int64_t (*stack)(const instr_thread *thread, const void *context);

    /* The calling thread, or NULL if it is not measured. (handler) */
    const instr_thread *(*thread)(void);
    /* This plugin's thread_state_size bytes for a thread. (handler) */
    void *(*thread_state)(const instr_host *host, const instr_thread *thread);
    /* Whether the measurement is running and not paused. (handler) */
    int (*measuring)(void);

    /* As instr_region_begin and instr_region_end. */
    void (*region_begin)(const char *name);
    int (*region_end)(const char *name);

    /* A thread's current MPI call, whose `function` is 0 between calls. It is live: from another
     * thread, load members atomically and see that `sequence` did not move meanwhile. (handler) */
    const instr_mpi_call *(*mpi_call)(const instr_thread *thread);
    /* "MPI_Send", in every language. Static. The numbers run from 1, and differ between releases
     * and MPI libraries. NULL past the last. (handler) */
    const char *(*mpi_function_name)(int function);

    /* Hands a sample of the calling thread to every plugin's `sample`. (handler) */
    void (*publish_sample)(const instr_thread *thread, const instr_sample *sample);

    /* Offers other plugins, during `start`, something that lives as long as the process. Put a
     * version in the name. Plugins start in the order listed, the defaults first. Fails with
     * INSTR_ESTATE if the name is taken or it is too late, or with INSTR_ETOOMANY. */
    int (*provide)(const char *name, const void *service);
    /* NULL if nobody provides it. instr's own are declared in <instr/service_*.h>. One that has to
     * change gets a new name, and a later release may lack the old one. */
    const void *(*service)(const char *name);

    /* From instr 1.1 on. As calloc and free. Prefer them in hooks: the first malloc on a thread
     * takes 64 MB of the job's address space. */
    void *(*allocate)(size_t size);
    void (*release)(void *block);
    /* Hands a look at a blocked thread to every plugin's `blocked_sample`. From a serial hook. */
    void (*publish_blocked_sample)(const instr_thread *thread, const instr_sample *sample);

    /* The host's own copy, which is up to date in each serial hook about that thread. */
    const struct instr_usage *(*usage)(const instr_thread *thread);
    /* Writes the calling thread's first INSTR_LIVE_ITEMS, as of now. (handler) */
    void (*live_usage)(const instr_thread *thread, struct instr_usage *usage);
    /* How much of the time since a reading of `ticks` the process was suspended, as by SIGSTOP. */
    uint64_t (*suspended_since)(uint64_t ticks);

    /* Runs `open` on a thread that has descriptors of its own, and again on another if it fails
     * with INSTR_ENOMEM. Any thread may use the sets of perf events that it opens, but
     * instr_set_read_perf only where that needs no system call. Returns its result, with
     * instr_last_error. From serial hooks. */
    int (*open_apart)(int (*open)(void *), void *argument);
    /* 0 if a seccomp filter is known to kill the process for that system call, or for one that goes
     * with it. Only calls that instr itself makes are tried, such as "getrusage". (handler) */
    int (*allows_system_call)(const char *name);

    /* During `start`, as its last step. The struct is copied. Returns 0 or an instr_error. */
    int (*add_runtime)(const instr_runtime *runtime);
    /* An address that stands for that line wherever an instruction's is taken. The texts are
     * copied. 0 if out of room, or before add_runtime. (handler) */
    uintptr_t (*source_address)(const instr_source_line *line);
    /* Copies `size` bytes from each of `count` addresses of this process, one after another.
     * Returns how many it has copied before one that cannot be read. It costs a system call.
     * (handler) */
    size_t (*read_memory)(void *to, const uintptr_t *from, size_t count, size_t size);
};

/* Whether the host, which may be older than this header, has that member. */
#define INSTR_HOST_HAS(host, member) ((host)->size > offsetof(instr_host, member))

/* ---- The descriptor ---- */

typedef struct instr_option {
    const char *name; /* set by INSTR_<PLUGIN>_<NAME> */
    const char *default_value;
    const char *description;
    /* Optional. Returns 0, or writes why `value` is bad and returns a negative instr_error; the
     * default is then used. Called before `start`, and by `instr run`. */
    int (*check)(const char *value, char *why, size_t why_size);
    const char *variable; /* optional: another name for the variable, starting with INSTR_ */
    uint32_t flags;       /* from instr 1.1 on */
    uint32_t reserved;    /* 0 */
} instr_option;

enum instr_option_flags {
    /* `check` gets a relative path as seen from the folder in which the process started. */
    INSTR_OPTION_IS_PATH = 1,
};

/* An event named PLUGIN::NAME, or just NAME while the plugin is listed in INSTR_PLUGINS. Counters
 * work without a measurement, so `start` may not have run. */
typedef struct instr_counter {
    const char *name;
    const char *unit;
    const char *description;
    /* Optional. Prepares the counter of that `name` to count for the thread `id`, or for all of the
     * process `id`; either may be another program's. Returns 0 or a negative instr_error:
     * INSTR_EUNSUPPORTED for a target that it cannot count. On any thread; not in a handler. */
    int (*open)(const char *name, int id, int is_process, void **state);
    /* A total that only rises, or INSTR_NOT_MEASURED. On any thread, and in signal handlers. */
    int64_t (*read)(void *state);
    void (*close)(void *state); /* optional; once for each `open` that succeeded */
    uint32_t scope;             /* an instr_scope: whose total `read` gives */
    uint32_t reserved;          /* 0 */
} instr_counter;

enum instr_plugin_flags {
    INSTR_ONE_RANK_PER_NODE = 1, /* started only on each node's first rank */
    INSTR_NEEDS_MPI = 2,         /* quietly left out of a run without MPI */
    /* A thread's state stays as the last thread with its index left it. For a large state, as
     * zeroing that slows a program with many short threads. From instr 1.1 on. */
    INSTR_KEEPS_THREAD_STATE = 4,
};

/* Only the header and `name` are required. A hook left NULL costs nothing. `state` is the plugin's
 * thread_state_size bytes for that thread, zeroed before thread_start.
 *
 * Hooks marked (serial) never run at the same time as each other, and never in a signal handler. */
typedef struct instr_plugin {
    uint32_t abi, size, option_size, counter_size; /* INSTR_PLUGIN_HEADER */
    const char *name;                              /* lower-case letters, digits and '_' */
    const char *description;
    uint32_t flags;
    uint32_t thread_state_size;
    const instr_option *options;   /* ends with a NULL name */
    const instr_counter *counters; /* ends with a NULL name */

    /* NULL if it can work on this machine, or else why not. Before `start`, and for `instr
     * plugins`. */
    const char *(*unavailable)(void);

    /* On the thread that starts the measurement. A negative result drops the plugin. (serial) */
    int (*start)(const instr_host *host);
    /* On any thread, after the last thread_stop. Other threads may still be leaving a hook, so free
     * nothing that those use. (serial) */
    void (*stop)(void);
    /* On the thread that pauses (1) or resumes (0); right after the start, if it is paused.
     * (serial) */
    void (*pause)(int paused);
    /* After that, on the same thread, for each living thread. (serial) */
    void (*thread_pause)(const instr_thread *thread, void *state, int paused);

    /* On the thread itself, or on the starting thread for one that was there before. (serial) */
    void (*thread_start)(const instr_thread *thread, void *state);
    /* On the thread itself as it ends, or on instr's own thread if it outlives the run. (serial)
     */
    void (*thread_stop)(const instr_thread *thread, void *state);

    /* Before tables are written, and once more before the threads stop, on any thread: first for
     * each living thread, then once. (serial) */
    void (*thread_flush)(const instr_thread *thread, void *state);
    void (*flush)(void);

    /* On the thread concerned, never in a handler, and not while paused. Each region_begin gets its
     * region_end, even in a pause, unless the thread stops first. */
    void (*region_begin)(const instr_thread *thread, void *state, const instr_region *region);
    void (*region_end)(const instr_thread *thread, void *state, const instr_region *region);
    /* After each MPI call has returned. It must not call MPI. It slows every call, so prefer
     * mpi_records. */
    void (*mpi_call)(const instr_thread *thread, void *state, const instr_mpi_call *call);

    /* On the sampled thread, IN A SIGNAL HANDLER, which may have interrupted another hook. */
    void (*sample)(const instr_thread *thread, void *state, const instr_sample *sample);

    /* The rest are from instr 1.1 on. */

    /* A thread's MPI calls, in order and some time after they returned. A batch may end within a
     * call. On any thread, but on one at a time for each `thread`, which may be waiting for it.
     * `is_flush` comes before thread_flush and thread_stop, perhaps with no records. It must not
     * call MPI. */
    void (*mpi_records)(const instr_thread *thread, void *state, const instr_mpi_record *records,
                        size_t count, int is_flush);
    /* On another thread, which has found this one blocked. (serial) */
    void (*blocked_sample)(const instr_thread *thread, void *state, const instr_sample *sample);
    /* Just before `flush`, on a thread that has descriptors of its own: the one hook after `start`
     * that may open files. Use raw system calls, as preloaded tools know descriptors by number
     * alone. It must use none of the program's, and must not log. (serial) */
    void (*read_files)(void);
} instr_plugin;

/* Starts an instr_plugin's initialiser. */
#define INSTR_PLUGIN_HEADER                                                                        \
    .abi = INSTR_PLUGIN_ABI, .size = sizeof(instr_plugin), .option_size = sizeof(instr_option),    \
    .counter_size = sizeof(instr_counter)

/* The one symbol that a plugin exports. The descriptor must live as long as the process; a plugin
 * is never unloaded. The `instr` command calls it too, outside any job. */
INSTR_API const instr_plugin *instr_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
