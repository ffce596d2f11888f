#include "sampler/cpu_time.h"

#include "util/context.h"
#include "util/cpu_clocks.h"
#include "util/kernel.h"
#include "util/random.h"
#include "util/read_clock.h"
#include "util/read_file.h"

#include <ctype.h>
#include <instr/service_sampling.h>

/* From this release on, an expiry is handled on the way back to user mode, and so interrupts no
 * system call (CONFIG_POSIX_CPU_TIMERS_TASK_WORK, which cannot be turned off). */
#if defined(__x86_64__)
#define DEFERS_EXPIRIES_FROM "5.10"
#elif defined(__aarch64__)
#define DEFERS_EXPIRIES_FROM "5.16"
#endif

enum { MOST_UNWEIGHED_PERIODS = 16 };
enum { CPU_BEFORE_PERF_NS = 20000000, SHORTEST_EVIDENCE_NS = 100000000 };

/* A thread that shares its CPU, or sleeps, is switched in and out in step with the tick. These are
 * the parts of its time on a CPU from which the tick is trusted, and down to which it stays so. */
enum { PERCENT_TO_START = 90, PERCENT_TO_GO_ON = 80 };

/* The tick is trusted after so many votes, if those for a rhythm lead by at most so many. */
enum { VOTES_NEEDED = 40, VOTES_FOR_A_LEAD = 10 };

/* In periods. A check costs several samples on the tick, and ranks do not make theirs together. So
 * checks are frequent only while the latest ones have raised a doubt. */
enum { CHECK_EVERY = 16, CHECK_IN_DOUBT_EVERY = 4 };

/* A perf event adds microseconds to every context switch. */
enum { SHORTEST_TURN_NS = 400000 };

static const instr_host *host;
static const struct instr_sampling_service *sampling;
static const struct sampled_event *event;
static int64_t tick_ns;
static bool sees_kernel, tick_can_serve, has_perf = true;

/* ---- In the handler ---- */

static int64_t take_rise(int64_t *last, int64_t now)
{
    int64_t rise = now - *last;
    *last = now;
    return rise;
}

/* Time off a CPU since the last sample belongs to this one if the thread never slept. If it did,
 * only the run queue's account can tell, which is read a little later. */
static int64_t take_preempted(struct cpu_sampler *self, const struct instr_usage *usage,
                              int64_t now, bool is_restarted)
{
    int64_t off_cpu = now - usage->of[INSTR_CPU_NS];
    int64_t gap = off_cpu - self->off_cpu, sleeps = usage->of[INSTR_VOLUNTARY_SWITCHES];
    bool slept = take_rise(&self->sleeps, sleeps > 0 ? sleeps : 0) != 0 || sleeps < 0;
    if (slept)
        __atomic_store_n(&self->has_slept, true, __ATOMIC_RELAXED);
    if (gap > 0 || is_restarted)
        self->off_cpu = off_cpu;
    int64_t queued = instr_cell_get(&self->queued) - instr_cell_get(&self->stream->sum.preempted);
    gap = is_restarted ? 0 : slept && queued < gap ? queued : gap;
    return gap > 0 ? gap : 0;
}

/* Reads the thread's clocks, and returns the sample with its preempted time. `user_share` of the
 * CPU time since the last is due to be weighed, in 1024ths. */
static struct sample begin_sample(struct cpu_sampler *self, int64_t user_share, void *context)
{
    struct sample sample = {.context = context};
    /* First, so that a stop between the two readings is among the sleeps. */
    int64_t now = instr_read_ns(CLOCK_MONOTONIC);
    host->live_usage(self->stream->thread, &sample.usage);
    int64_t used = take_rise(&self->cpu, sample.usage.of[INSTR_CPU_NS]);
    self->unweighed += used * user_share / 1024;
    sample.time.preempted =
        take_preempted(self, &sample.usage, now,
                       __atomic_exchange_n(&self->is_restarted, false, __ATOMIC_RELAXED));
    return sample;
}

static struct rhythm_point end_sample(struct cpu_sampler *self, const struct sample *sample)
{
    self->unweighed -= sample->time.user + sample->time.kernel;
    int64_t most = MOST_UNWEIGHED_PERIODS * (instr_cell_get(&self->period) + tick_ns);
    if (self->unweighed > most)
        self->unweighed = most;
    return (struct rhythm_point){(uint32_t)instr_stream_take_sample(self->stream, sample),
                                 instr_context_pc(sample->context)};
}

static struct rhythm_point only_look(const struct cpu_sampler *self, void *context)
{
    return (struct rhythm_point){(uint32_t)instr_stream_look(self->stream, context),
                                 instr_context_pc(context)};
}

/* In 1024ths. `user` is how much of `nominal` the ticks found in user mode. */
static int64_t kernel_share(int64_t nominal, int64_t user, const ucontext_t *context)
{
    if (user == 0)
        return 1024;
    int64_t in_kernel = (nominal - user + tick_ns / 2) / tick_ns * tick_ns;
    enum instr_origin origin = in_kernel <= 0 ? INSTR_FROM_USER : sampling->origin(context);
    if (origin == INSTR_FROM_EITHER && in_kernel < nominal)
        return 1024 * in_kernel / nominal;
    return origin == INSTR_FROM_USER ? 0 : 1024;
}

static int64_t user_share_of_ticks(struct cpu_sampler *self, int64_t user)
{
    int64_t all = take_rise(&self->ticked, instr_read_ns(cpu_clock_of(0, CPU_CLOCK_TICKED)));
    return all > user ? 1024 * user / all : 1024;
}

void instr_cpu_time_on_timer(struct cpu_sampler *self, int expiries, void *context)
{
    int64_t period = instr_cell_get(&self->period), nominal = period * expiries;
    int64_t user =
        take_rise(&self->ticked_user, instr_read_ns(cpu_clock_of(0, CPU_CLOCK_TICKED_USER)));
    bool with_kernel = __atomic_load_n(&self->sees_kernel, __ATOMIC_RELAXED);
    /* Ticks in user mode bring the signal at once, so it was blocked, and they fell elsewhere. */
    bool was_blocked = user > period + 2 * tick_ns && expiries > 1;
    int64_t share = with_kernel && !was_blocked ? kernel_share(nominal, user, context) : 0;
    int mode = __atomic_load_n(&self->mode, __ATOMIC_ACQUIRE);
    nominal = was_blocked ? period : nominal;

    struct rhythm_point point = {0};
    if (mode != PERF_FOR_USER || share > 0 || was_blocked) {
        struct sample sample =
            begin_sample(self, with_kernel ? 1024 : user_share_of_ticks(self, user), context);
        if (was_blocked && self->unweighed > period)
            self->unweighed = period;
        int64_t slack = mode == PERF_FOR_USER ? 2 * period : 0;
        int64_t weight =
            instr_clocks_weigh(mode == PERF_FOR_USER ? nominal * share / 1024 : nominal,
                               self->unweighed + slack, period + slack / 2);
        sample.time.kernel = mode == PERF_FOR_USER ? weight : weight * share / 1024;
        sample.time.user = weight - sample.time.kernel;
        point = end_sample(self, &sample);
    } else if (tick_can_serve) {
        point = only_look(self, context);
    }
    if (mode != TICK_ALONE && point.stack)
        instr_rhythm_add_tick(&self->rhythm, sampling, point, share ? 0 : nominal,
                              instr_cell_get(&self->perf_period));
}

static void on_overflow(const instr_overflow *overflow, void *user)
{
    struct cpu_sampler *self = user;
    if (!host->measuring())
        return;
    if (__atomic_load_n(&self->mode, __ATOMIC_ACQUIRE) != PERF_FOR_USER)
        return instr_rhythm_add_between(&self->rhythm, only_look(self, overflow->context));
    struct sample sample = begin_sample(self, 1024, overflow->context);
    int64_t period = instr_cell_get(&self->perf_period);
    /* The event's clock runs on while a hypervisor has the CPU, and each new period loses some. */
    int64_t correction = (self->unweighed - period) / 32;
    correction = correction > period / 32 ? period / 32
                 : correction < -period   ? -period
                                          : correction;
    sample.time.user = period + correction;
    instr_rhythm_add_between(&self->rhythm, end_sample(self, &sample));
    if (self->unweighed > 0 && !__atomic_load_n(&self->sees_kernel, __ATOMIC_RELAXED))
        self->unweighed = 0;
}

/* ---- Serial hooks ---- */

/* Such a CPU counts user time between ticks too, so a timer could expire inside a system call. */
static bool some_cpu_is_tickless(void)
{
    char list[16];
    return read_text("/sys/devices/system/cpu/nohz_full", list, sizeof list) &&
           isdigit((unsigned char)list[0]);
}

/* NULL if samples can see it. */
static const char *why_kernel_time_is_hidden(bool is_interposed, bool *tick_is_safe)
{
#ifdef DEFERS_EXPIRIES_FROM
    bool defers = instr_kernel_is_at_least(DEFERS_EXPIRIES_FROM);
    *tick_is_safe = defers || !some_cpu_is_tickless();
    if (!defers)
        return "before Linux " DEFERS_EXPIRIES_FROM ", such samples would interrupt system calls";
    return is_interposed ? NULL
                         : "such samples could cut a sleep short; preload libinstr-mpi, which "
                           "prevents that";
#else
    (void)is_interposed, (void)some_cpu_is_tickless;
    *tick_is_safe = false;
    return "on this processor, such samples would interrupt system calls";
#endif
}

static uint64_t random_below(uint64_t limit)
{
    static uint64_t draws;
    return instr_random_from(host->ticks() ^ ++draws << 32) % limit;
}

/* The period is changed at random. A round one could keep step with a loop, or with the tick, and
 * then lose every sample that falls while the kernel handles that. */
static bool open_perf(struct cpu_sampler *self, int64_t period)
{
    struct sampled_event changed = *event;
    int64_t range = tick_can_serve ? period / 7 : period / 50;
    int64_t change = period / 100 + (int64_t)random_below(range);
    changed.period = period + (random_below(2) ? change : -change);
    instr_cell_set(&self->perf_period, changed.period);
    return instr_trigger_open_counter(self->trigger, &changed, self->stream->thread->tid,
                                      on_overflow, self) == 0;
}

/* With a fixed first period, no thread would be sampled early in its life. */
static bool open_timer(struct cpu_sampler *self)
{
    __atomic_store_n(&self->sees_kernel, sees_kernel, __ATOMIC_RELAXED);
    return instr_trigger_open_timer(
        self->trigger,
        cpu_clock_of(self->stream->thread->tid,
                     sees_kernel ? CPU_CLOCK_TICKED : CPU_CLOCK_TICKED_USER),
        self->stream->thread->tid, 1 + (int64_t)random_below(event->period), event->period);
}

const char *instr_cpu_time_start(const instr_host *the_host, struct sampled_event *the_event)
{
    host = the_host;
    sampling = host->service(INSTR_SAMPLING_SERVICE);
    event = the_event;
    the_event->counts_samples = true;
    struct timespec tick = {.tv_nsec = 1};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    tick_ns = tick.tv_nsec;

    int tid = (int)syscall(SYS_gettid);
    struct trigger trial = {0};
    bool tick_is_safe, has_timers = instr_trigger_open_timer(
                           &trial, cpu_clock_of(tid, CPU_CLOCK_TICKED), tid, 1, event->period);
    const char *hidden = why_kernel_time_is_hidden(sampling->is_interposed, &tick_is_safe);
    hidden = hidden || has_timers ? hidden : "no CPU timer can be made; raise `ulimit -i`";
    sees_kernel = !hidden;
    tick_can_serve = has_timers && tick_is_safe && event->is_rate && tick_ns <= event->period;
    /* A host's first perf event takes long to open, so the tick does not wait for that. */
    has_perf =
        tick_can_serve || instr_trigger_open_counter(&trial, event, tid, on_overflow, NULL) == 0;
    const char *refusal = has_perf ? NULL : instr_last_error();
    if (has_perf || has_timers) {
        instr_sampler_record_event(event,
                                   tick_can_serve ? "tick"
                                   : has_perf     ? "perf"
                                                  : "timer",
                                   refusal);
        instr_sampler_record_reason(event, REASON_FOR_KERNEL, hidden);
    }
    instr_trigger_close(&trial);
    return has_timers ? NULL : refusal;
}

static void start_evidence(struct cpu_sampler *self)
{
    self->votes = instr_cell_get(&self->rhythm.votes);
    self->lead = instr_cell_get(&self->rhythm.lead);
    self->alarms = instr_cell_get(&self->rhythm.alarms);
}

const char *instr_cpu_time_open(struct cpu_sampler *self, struct sample_stream *stream,
                                struct trigger *trigger)
{
    const instr_thread *thread = stream->thread;
    self->stream = stream;
    self->trigger = trigger;
    self->usage = *host->usage(thread);
    self->has_chosen = self->keeps_cpu = self->lacks_perf = false;
    self->ticked = self->ticked_user = 0;
    self->is_restarted = true;
    instr_cell_set(&self->period, event->period);
    /* One that was there before the measurement has used CPU time already. */
    if (thread->index == 0 || !pthread_equal(thread->handle, pthread_self()))
        instr_cpu_time_resume(self);
    bool by_perf = has_perf && !tick_can_serve && open_perf(self, event->period);
    __atomic_store_n(&self->mode, by_perf ? PERF_FOR_USER : TICK_ALONE, __ATOMIC_RELEASE);
    self->sees_kernel = false;
    if (by_perf && !sees_kernel)
        return NULL;
    return open_timer(self) || by_perf ? NULL : "no CPU timer can be made; raise `ulimit -i`";
}

void instr_cpu_time_resume(struct cpu_sampler *self)
{
    int tid = self->stream->thread->tid;
    self->ticked = instr_read_ns(cpu_clock_of(tid, CPU_CLOCK_TICKED));
    self->ticked_user = instr_read_ns(cpu_clock_of(tid, CPU_CLOCK_TICKED_USER));
    __atomic_store_n(&self->is_restarted, true, __ATOMIC_RELEASE);
}

static void change_mode(struct cpu_sampler *self, int mode)
{
    int periods = mode != TICK_CHECKED ? 1 : self->is_in_doubt ? CHECK_IN_DOUBT_EVERY : CHECK_EVERY;
    __atomic_store_n(&self->mode, TICK_ALONE, __ATOMIC_RELEASE);
    instr_trigger_close_counter(self->trigger);
    if (mode == TICK_ALONE)
        return;
    if (!open_perf(self, event->period * periods)) {
        self->lacks_perf = true;
        return instr_sampler_record_reason(event, REASON_FOR_SOURCE, instr_last_error());
    }
    __atomic_store_n(&self->mode, mode, __ATOMIC_RELEASE);
    instr_set_start(self->trigger->set);
}

static int64_t rise(const struct cpu_sampler *self, const struct instr_usage *usage, int item)
{
    int64_t before = self->usage.of[item];
    return usage->of[item] < 0 ? 0 : usage->of[item] - (before < 0 ? 0 : before);
}

static bool tick_has_proved_unbiased(struct cpu_sampler *self)
{
    int64_t votes = instr_cell_get(&self->rhythm.votes) - self->votes;
    int64_t lead = instr_cell_get(&self->rhythm.lead) - self->lead;
    if (votes < VOTES_NEEDED)
        return false;
    start_evidence(self);
    return lead * VOTES_FOR_A_LEAD <= votes;
}

/* Leaves out what a hypervisor took, which keeps no step with the tick. That can be told from sleep
 * only if there were samples, and they found that the thread never slept. */
static int64_t take_time_in_guest(struct cpu_sampler *self, const struct instr_usage *usage,
                                  int64_t wall, int64_t cpu)
{
    bool slept = __atomic_exchange_n(&self->has_slept, false, __ATOMIC_RELAXED);
    return slept || cpu < self->period || usage->of[INSTR_QUEUED_NS] < 0
               ? wall
               : cpu + rise(self, usage, INSTR_QUEUED_NS);
}

static int choose_mode(struct cpu_sampler *self, const struct instr_usage *usage)
{
    int64_t wall = rise(self, usage, INSTR_WALL_NS), cpu = rise(self, usage, INSTR_CPU_NS);
    if (self->mode == TICK_CHECKED && instr_cell_get(&self->rhythm.alarms) != self->alarms)
        return PERF_FOR_USER;
    if (self->has_chosen ? wall < SHORTEST_EVIDENCE_NS : cpu < CPU_BEFORE_PERF_NS)
        return self->mode;
    int64_t switches = usage->of[INSTR_TIMESLICES] >= 0
                           ? rise(self, usage, INSTR_TIMESLICES)
                           : rise(self, usage, INSTR_VOLUNTARY_SWITCHES) +
                                 rise(self, usage, INSTR_INVOLUNTARY_SWITCHES);
    self->keeps_cpu = cpu * 100 >= take_time_in_guest(self, usage, wall, cpu) * PERCENT_TO_GO_ON;
    self->usage = *usage;
    self->has_chosen = true;
    if (self->lacks_perf || switches > wall / SHORTEST_TURN_NS)
        return TICK_ALONE;
    if (self->mode == TICK_CHECKED)
        return self->keeps_cpu ? TICK_CHECKED : PERF_FOR_USER;
    return self->mode == PERF_FOR_USER && cpu * 100 >= wall * PERCENT_TO_START &&
                   tick_has_proved_unbiased(self)
               ? TICK_CHECKED
               : PERF_FOR_USER;
}

/* A loop may happen to take about one period. The longer the period is kept, the closer the two
 * would have to be, so it is changed ever more seldom. */
static bool needs_new_period(const struct cpu_sampler *self, int64_t cpu)
{
    enum { FEWEST_SAMPLES = 32, PARTS = 6 };
    int64_t kept = cpu - self->period_began;
    return tick_can_serve && self->mode == PERF_FOR_USER && kept > FEWEST_SAMPLES * event->period &&
           kept > (cpu - self->mode_began) / PARTS;
}

static void renew_timer(struct cpu_sampler *self)
{
    instr_trigger_close_timer(self->trigger);
    if (open_timer(self))
        instr_trigger_run_timer(self->trigger, true);
}

static void stop_seeing_kernel(struct cpu_sampler *self)
{
    if (sees_kernel)
        instr_sampler_record_reason(
            event, REASON_FOR_KERNEL,
            "the program uses io_uring, whose waits such samples would end");
    sees_kernel = false;
    if (self->sees_kernel)
        renew_timer(self);
}

/* The timer of a thread that keeps its CPU runs as the wall clock does, a tick at a time. So it is
 * set to expire on the first tick after each multiple of the period. */
void instr_cpu_time_align(struct cpu_sampler *self)
{
    if (self->mode == PERF_FOR_USER || !self->keeps_cpu || self->period <= tick_ns)
        return;
    int64_t last_tick = instr_read_ns(CLOCK_MONOTONIC) / tick_ns * tick_ns;
    /* A little early, since a hypervisor takes some time from each tick. */
    int64_t ahead = (last_tick + tick_ns / 4) % self->period;
    instr_trigger_shift_timer(self->trigger, self->period - ahead, tick_ns / 8);
}

void instr_cpu_time_review(struct cpu_sampler *self)
{
    const struct instr_usage *usage = host->usage(self->stream->thread);
    instr_cell_set(&self->queued, usage->of[INSTR_QUEUED_NS] > 0 ? usage->of[INSTR_QUEUED_NS] : 0);
    if (sampling->saw_io_uring())
        stop_seeing_kernel(self);
    int mode = tick_can_serve ? choose_mode(self, usage) : self->mode;
    if (mode != self->mode) {
        static const char *const names[] = {"the tick alone", "the tick", "perf_event"};
        host->log(host, INSTR_LOG_DEBUG, "thread %d is sampled by %s after %d ms",
                  self->stream->thread->index, names[mode],
                  (int)(usage->of[INSTR_WALL_NS] / 1000000));
        start_evidence(self);
        self->mode_began = usage->of[INSTR_CPU_NS];
    }
    bool has_slowed = self->period != event->period;
    instr_cell_set(&self->period, event->period);
    if (has_slowed && self->trigger->has_timer)
        renew_timer(self);
    bool was_in_doubt = self->is_in_doubt;
    self->is_in_doubt = mode == TICK_CHECKED && instr_rhythm_is_suspected(&self->rhythm);
    if (mode != self->mode || has_slowed || self->is_in_doubt != was_in_doubt ||
        needs_new_period(self, usage->of[INSTR_CPU_NS])) {
        self->period_began = usage->of[INSTR_CPU_NS];
        change_mode(self, mode);
    }
    instr_cpu_time_align(self);
}
