/* What it takes to sample threads without disturbing the program: a signal that is shared with it,
 * and a thread that looks at blocked ones. From instr 1.1 on.
 *
 * The signal and the monitor thread serve one plugin each, which is `sampler` unless that is left
 * out. To see its samples, use the hooks `sample` and `blocked_sample` instead. */
#ifndef INSTR_SERVICE_SAMPLING_H
#define INSTR_SERVICE_SAMPLING_H

#include <instr/plugin.h>
#include <stdbool.h>

#define INSTR_SAMPLING_SERVICE "instr.sampling.1"

struct sigevent;

/* Where a thread was just before a signal, as far as its registers tell. */
enum instr_origin { INSTR_FROM_USER, INSTR_FROM_KERNEL, INSTR_FROM_EITHER };

/* Runs in the handler. `expiries` counts those that were merged into this signal too. */
typedef void (*instr_timer_callback)(int expiries, void *context);

/* A `context` is a signal handler's ucontext_t. */
struct instr_sampling_service {
    /* ---- The signal ---- */

    int signal_number; /* for instr_overflow_options.signal */
    /* Whether instr is preloaded, and so can resume a wait that only a sample has ended. */
    bool is_interposed;

    /* During `start`: installs the handler, which also delivers the overflows of counter sets. A
     * handler of the program's gets only the program's signals. Returns NULL, or why it cannot. */
    const char *(*take_signal)(const instr_host *host, instr_timer_callback on_timer);
    /* False if the program has replaced the handler in a way that instr does not see. */
    bool (*signal_is_intact)(void);
    /* Once no timer or counter sends it. */
    void (*release_signal)(void);
    /* Writes how a timer must signal thread `tid`. */
    void (*timer_event)(int tid, struct sigevent *event);

    /* A sample of kernel time ends a wait in io_uring_enter. Once the program is seen to use that,
     * by the host or by the plugin, there must be no more of those. (handler) */
    void (*note_io_uring)(void);
    bool (*saw_io_uring)(void);

    /* ---- In its handler ---- */

    enum instr_origin (*origin)(const void *context);
    /* Whether the calling thread is doing instr's work rather than the program's. */
    bool (*is_in_own_code)(const instr_thread *thread);
    /* Adds a signal that published no sample to instr's own cost. */
    void (*count_signal)(const instr_thread *thread, uint64_t began_ticks);

    /* These take and give stack cells; along one path, a deeper one is greater. The first adds a
     * frame that stands for instr's own work. The others give 0 if there is no such path. */
    int64_t (*own_stack)(int64_t stack);
    int64_t (*caller_stack)(int64_t stack);
    int64_t (*common_stack)(int64_t a, int64_t b);

    /* ---- The monitor thread ---- */

    /* During `start`: has it call `round` while the measurement runs, as a serial hook under the
     * rules of `read_files`. That is given the time on CLOCK_MONOTONIC, and returns when it is next
     * due. False if there is no such thread, or another plugin has it. */
    bool (*monitor)(int64_t (*round)(int64_t now_ns));
    /* From `round`. The first brings only the times in instr_host.usage up to date, which is cheap.
     * The second gives the stack cell of a thread that is blocked at that place. */
    void (*update_times)(const instr_thread *thread);
    int64_t (*blocked_stack)(const instr_thread *thread, uintptr_t sp, uintptr_t pc);
};

#endif
