/* For a finding on waiting: one such wait out of the kept windows, the chain of waits that leads to
 * its root, and the ranks to show beside them. Times are the timeline's. */
#ifndef INSTR_DIAGNOSE_WINDOWS_WINDOWS_H
#define INSTR_DIAGNOSE_WINDOWS_WINDOWS_H

#include "diagnose/diagnosis.h"
#include "diagnose/matching/timeline.h"

enum { WINDOW_MOST_STEPS = 12, WINDOW_MOST_THREADS = 16, WINDOW_MOST_CALLS = 300 };

/* The run's kept windows, with each wait traced to its late partners. */
struct windows;

struct window {
    const char *function; /* that the finding names, or NULL */

    /* Each step's late partner is the one that waits in the next, and the last one's is the root.
     * A last step without a delay was not traced. */
    struct window_step {
        int32_t call;
        const struct delay *delay;
        double until; /* the partner came then */

        /* With a delay: the call with which it came, when the two last met, and what it had most of
         * in excess since: "work", "waiting", "preempted", "suspended" or "transfer". */
        int32_t late;
        double since;
        const char *cause;
    } steps[WINDOW_MOST_STEPS];

    /* By rank. The calls are those from `first` to before `end`. */
    struct window_thread {
        int32_t thread, first, end;
        bool is_in_chain;
    } threads[WINDOW_MOST_THREADS];

    size_t step_count, thread_count;
    double chain_start, chain_end;
    double start, end; /* with some time before and after */
};

/* ---- windows.c ---- */

/* Reads and matches all the windows, which takes seconds for a large run. Borrows the profile. */
struct windows *windows_create(profile *run);
void windows_destroy(struct windows *self);

const struct timeline *windows_timeline(const struct windows *self);

/* ---- choice.c ---- */

bool finding_is_of_waiting(const struct finding *finding);

/* Returns false if the windows hold no wait with that finding's cause. */
bool windows_choose(struct windows *self, const struct finding *finding, struct window *window);

/* ---- work.c. A sample counts for the function `named`, if that is on its path; and else for the
 * innermost of the program's own. The caller frees the arrays. ---- */

struct work {
    uint32_t node; /* of that function */
    double start, time;
};

/* What the samples between a thread's calls show, in order of time. */
struct work *windows_sampled_work(struct windows *self, const struct window_thread *thread,
                                  const char *named, size_t *count);

/* What a delay's late partner ran, going by all the run's samples of segments like those. Longest
 * first, and without starts. */
struct work *windows_late_work(struct windows *self, const struct delay *delay, const char *named,
                               size_t *count);

#endif
