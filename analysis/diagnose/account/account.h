/* The account of lost time: every second that a rank did not spend on the program's work is in one
 * entry. docs/internals/diagnosis.md explains the method. Times are nanoseconds. */
#ifndef INSTR_DIAGNOSE_ACCOUNT_ACCOUNT_H
#define INSTR_DIAGNOSE_ACCOUNT_ACCOUNT_H

#include "diagnose/matching/timeline.h"

/* The first five are waiting for the work of other ranks. */
// clang-format off
#define LOSS_KINDS(X) \
    X(LATE_ARRIVAL, "late_arrival") \
    X(LATE_SENDER, "late_sender") \
    X(LATE_RECEIVER, "late_receiver") \
    X(LOCK_CONTENTION, "lock_contention") \
    X(LOAD_IMBALANCE, "load_imbalance") \
    X(SLOW_HOST, "slow_host") \
    X(PLACEMENT, "placement") \
    X(SUSPENDED, "suspended") \
    X(UNEXPLAINED, "unexplained") \
    X(SMALL_MESSAGES, "small_messages") \
    X(POLLING, "polling") \
    X(REPEATED_SETUP, "repeated_setup") \
    X(IO, "io") \
    X(TRANSFER, "transfer") \
    X(PAGE_FAULTS, "page_faults") \
    X(BLOCKED, "blocked") \
    X(UNMEASURED, "unmeasured") \
    X(OVERHEAD, "overhead") \
    X(SERIAL_SECTION, "serial_section") \
    X(THREAD_IMBALANCE, "thread_imbalance") \
    X(THREAD_LOCK, "lock_contention") \
    X(DEADLOCK, "deadlock") \
    X(INCOMPLETE, "incomplete")
// clang-format on

#define LOSS_CONSTANT(name, text) LOSS_##name,
enum loss_kind { LOSS_KINDS(LOSS_CONSTANT) LOSS_KIND_COUNT };
extern const char *const loss_kind_names[LOSS_KIND_COUNT];

static inline bool is_lateness(int64_t kind)
{
    return kind <= LOSS_LOAD_IMBALANCE;
}

static inline bool is_among_threads(int64_t kind)
{
    return kind >= LOSS_SERIAL_SECTION && kind <= LOSS_THREAD_LOCK;
}

/* The key of an entry. `site` is where the time was first lost, in timeline.sites; `function`, in
 * profile_code.functions, and `rank` caused it. Each may be NONE. */
union loss_key {
    struct {
        int64_t kind, site, function, rank;
    };
    int64_t cells[4];
};

/* A cost in the whole run, and what the windows hold of it. */
struct cost {
    double whole, in_windows;
};

/* The calls of one thread at one site that took about as long, or those of all threads. */
struct stratum {
    double calls, time, wait, stalled; /* of those that are matched in the windows */
    double traced;                     /* the part of `wait` that has delays */
    double own;                        /* the waiting that it stands for */
    struct cost flow;                  /* that, with the waiting that it causes downstream */
};

enum part { PART_WORK, PART_PREEMPTED, PART_SUSPENDED, PART_WAITING, PART_TRANSFER, PART_COUNT };

/* Some of a call's waiting, for one late partner: what that did in excess from `since` to `until`.
 */
struct delay {
    double since, until;
    int32_t call, late;
    float amount, excess_work, shares[PART_COUNT];
    enum lateness kind;
};

enum { MOST_BLAMED = 4 };

/* The waiting at one site for one rank's excess work, and the entries that share it. */
struct source {
    struct cost cost;
    int32_t entries[MOST_BLAMED + 1];
    float shares[MOST_BLAMED + 1];
};

/* A rank's losses that the windows do not explain. */
struct leftover {
    double traced;   /* for comparison: the waiting that they do explain */
    double untraced; /* waiting, of unknown cause */
    double unsplit;  /* in calls that may have waited */
    double polling;  /* for comparison: between the tests of loops that only wait */
};

struct account {
    struct job *job;
    struct timeline timeline;
    struct groups entries; /* struct cost, by union loss_key */

    struct groups strata; /* by rank, thread, site and length; the first two are NONE for all */
    int32_t *stratum_of;  /* by call, or NONE */
    struct delay *delays;
    size_t delay_count;
    struct groups sources; /* by kind, site and rank */
    struct removal {
        float work; /* that the segment before a call has in excess */
        float cost; /* the most that one delay has charged for it, to that source */
        int32_t source;
    } * removals; /* by call */

    enum loss_kind *site_kinds; /* of the time at a site that is not waiting */
    size_t site_count;
    struct leftover *leftovers;  /* by rank */
    struct groups unsplit;       /* double, by site */
    struct rank_list slow_ranks; /* those of slow hosts */
    struct samples *samples;
    struct groups own_details; /* see own.h */

    struct table *by_rank, *by_site, *by_rank_and_site,
        *by_length; /* see store/derived.h; the caller's to destroy */
};

/* Takes polling out of the job's useful time. */
struct account account_create(struct job *job, bool is_deadlocked);
void account_clear(struct account *self);

/* Returns the entry's number. */
int32_t account_add(struct account *self, union loss_key key, struct cost cost);
void account_charge(struct account *self, enum loss_kind kind, int64_t site, int64_t rank,
                    double cost);

static inline const union loss_key *account_key(const struct account *self, size_t entry)
{
    return (const union loss_key *)groups_key(&self->entries, entry);
}

static inline enum loss_kind account_site_kind(const struct account *self, int32_t site)
{
    return (size_t)site < self->site_count ? self->site_kinds[site] : LOSS_TRANSFER;
}

/* The steps of account_create, in this order. */
void account_classify_sites(struct account *self);
void account_form_strata(struct account *self);
void account_find_delays(struct account *self);
void account_scale_to_totals(struct account *self);
void account_pass_upstream(struct account *self);
void account_find_slow_hosts(struct account *self);
void account_charge_roots(struct account *self);
void account_compare_totals(struct account *self);
void account_charge_teams(struct account *self);
void account_charge_own_losses(struct account *self);

/* The stratum that can speak for such calls: of their waiting, or with `for_causes` of its causes.
 * NONE if there is none. */
int32_t account_stratum_for(const struct account *self, int rank, int64_t thread, int32_t site,
                            double length, bool for_causes);

/* The parts of one call, and of the segment before it, that lie between two moments. */
void account_parts_of(const struct timeline *timeline, int32_t call, double since, double until,
                      double parts[PART_COUNT]);

/* Goes back from a call, over those that reach past `since`. */
#define EACH_CALL_SINCE(name, timeline, last, since)                                               \
    for (int32_t name = (last);                                                                    \
         (name) >= (timeline)->calls[last].window && (timeline)->calls[name].end > (since);        \
         (name)--)

#endif
