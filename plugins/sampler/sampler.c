/* The sampler plugin: chooses a source for each event, and runs it on every thread. */
#include "sampler/blocked.h"
#include "sampler/cpu_time.h"
#include "util/quantity.h"

#include <instr/plugin.h>
#include <instr/service_sampling.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEFAULT_REQUEST "auto"

/* Unsampled time is worth a warning from this much, if it is also a tenth of a thread's. */
#define NOTABLE_LOSS_NS 100000000
#define NOTABLE_LOSS_PERIODS 25
#define NEGLIGIBLE_NS 5000000

/* All that belongs to a thread index. Never freed, since a late signal may still use it. */
struct sampled_thread {
    struct sampled_thread *next;
    const instr_thread *thread;
    bool alive;
    struct cpu_sampler cpu;
    struct blocked_sampler blocked;
    int64_t missed_time;
    struct {
        struct trigger trigger;
        struct sample_stream stream;
        int64_t counted_before, counted; /* events: by earlier threads, and by those and this one */
    } events[];
};

static const instr_host *host;
static struct sample_request request;
static bool is_available[SAMPLER_MAX_EVENTS];
static int time_event = -1; /* if CPU time is sampled */
static const struct instr_sampling_service *sampling;
static struct sampled_thread *threads;
static bool paused, signal_lost;
static uint64_t started; /* in ticks */
static int64_t full_rate_ns;

/* One warning about missing samples is enough, and the first is the most specific. */
static bool is_first_loss(void)
{
    static bool warned;
    bool first = !warned;
    warned = true;
    return first;
}

static void on_overflow(const instr_overflow *overflow, void *user)
{
    struct sample_stream *stream = user;
    int64_t period = stream->event->period;
    if (!host->measuring())
        return;
    /* A signal that stands for several periods comes from a timer, or met another one. */
    struct sample sample = {overflow->context, {period + overflow->excess[0] / period * period}};
    host->live_usage(stream->thread, &sample.usage);
    instr_stream_take_sample(stream, &sample);
}

static void on_timer(int expiries, void *context)
{
    const instr_thread *thread = host->thread();
    if (!thread || !host->measuring())
        return;
    struct sampled_thread **state = host->thread_state(host, thread);
    struct sampled_thread *sampled = __atomic_load_n(state, __ATOMIC_ACQUIRE);
    if (sampled && sampled->cpu.stream)
        instr_cpu_time_on_timer(&sampled->cpu, expiries, context);
}

static void keep_period_safe(struct sampled_event *event, int64_t shortest)
{
    event->counts_samples = shortest > 0;
    if (event->period >= shortest)
        return;
    host->log(host, INSTR_LOG_WARNING,
              "INSTR_SAMPLE: the period of %s is raised to %lld, as samples would cause each other",
              event->name, (long long)shortest);
    event->period = shortest;
}

static bool give_up(const struct sampled_event *event, const char *reason)
{
    instr_sampler_record_event(event, NULL, reason);
    instr_sampler_record_lost(event, INSTR_NOT_MEASURED);
    host->log(host, INSTR_LOG_WARNING, "INSTR_SAMPLE: no samples of %s: %s", event->name, reason);
    return false;
}

static bool choose_source(struct sampled_event *event)
{
    if (event->is_time) {
        const char *refusal = instr_cpu_time_start(host, event);
        return !refusal || give_up(event, refusal);
    }
    instr_event_info info = {.size = sizeof info};
    int64_t shortest;
    if (instr_trigger_examine(event, &info, &shortest) != 0)
        return give_up(event, instr_last_error());
    if (info.source == INSTR_SOURCE_PERF && info.domain != INSTR_DOMAIN_USER)
        return give_up(event, "a signal from kernel mode would make the program's sleeps fail; "
                              "sample an event of user mode");
    keep_period_safe(event, shortest);
    event->from_plugin = info.source == INSTR_SOURCE_PLUGIN;
    struct trigger trial = {0};
    if (instr_trigger_open_counter(&trial, event, (int)syscall(SYS_gettid), on_overflow, NULL) != 0)
        return give_up(event, instr_last_error());
    instr_trigger_close(&trial);
    instr_sampler_record_event(event, info.can_interrupt ? "perf" : "timer", NULL);
    return true;
}

static void choose_sources(void)
{
    bool any = false, time_was_asked = false;
    for (int i = 0; i < request.count; i++) {
        any |= is_available[i] = choose_source(&request.events[i]);
        time_was_asked |= request.events[i].is_time;
        time_event = request.events[i].is_time && is_available[i] ? i : time_event;
    }
    /* A profile of CPU time is better than none. */
    if (!any && !time_was_asked &&
        instr_sample_request_parse(&request, DEFAULT_REQUEST, NULL, 0) == 0 &&
        (is_available[0] = choose_source(&request.events[0])))
        time_event = 0;
}

static int64_t look_at_threads(int64_t now)
{
    int64_t due = INT64_MAX;
    int others = 0;
    instr_blocked_begin_round();
    for (const struct sampled_thread *sampled = threads; sampled; sampled = sampled->next)
        others += sampled->alive ? instr_blocked_cost(&sampled->blocked) : 0;
    for (struct sampled_thread *sampled = threads; sampled; sampled = sampled->next) {
        if (!sampled->alive)
            continue;
        if (instr_blocked_look(&sampled->blocked, now, others) && !signal_lost)
            instr_cpu_time_review(&sampled->cpu);
        due = sampled->blocked.due < due ? sampled->blocked.due : due;
    }
    return due;
}

static void start_looking(void)
{
    instr_blocked_start(host, &request.events[time_event]);
    if (!sampling->monitor(look_at_threads))
        instr_sampler_record_reason(&request.events[time_event], REASON_FOR_BLOCKED,
                                    "instr was refused a thread with descriptors of its own");
}

static int start(const instr_host *the_host)
{
    host = the_host;
    started = host->ticks();
    full_rate_ns = (int64_t)read_duration(host->option(host, "full_rate"));
    char why[256];
    if (instr_sample_request_parse(&request, host->option(host, "events"), why, sizeof why) != 0)
        return host->fail(host, "INSTR_SAMPLE: %s", why);
    if (instr_sampler_declare_tables(host) != 0)
        return host->fail(host, "there is no memory for its tables");
    sampling = host->service(INSTR_SAMPLING_SERVICE);
    instr_triggers_start(host);
    if (request.count == 0)
        return 0;
    const char *refusal = sampling->take_signal(host, on_timer);
    if (refusal)
        return host->fail(host, "%s", refusal);
    choose_sources();
    if (time_event >= 0)
        start_looking();
    return 0;
}

static void stop(void)
{
    if (request.count > 0)
        sampling->release_signal();
}

/* Returns NULL, or why it failed. */
static const char *open_trigger(struct sampled_thread *sampled, int i)
{
    struct trigger *trigger = &sampled->events[i].trigger;
    struct sample_stream *stream = &sampled->events[i].stream;
    if (i == time_event)
        return instr_cpu_time_open(&sampled->cpu, stream, trigger);
    return instr_trigger_open_counter(trigger, &request.events[i], sampled->thread->tid,
                                      on_overflow, stream) == 0
               ? NULL
               : instr_last_error();
}

static void start_trigger(struct sampled_thread *sampled, int i)
{
    const char *failure = !is_available[i] || signal_lost ? NULL : open_trigger(sampled, i);
    if (failure && is_first_loss())
        host->log(host, INSTR_LOG_WARNING, "some threads have no samples of %s: %s",
                  request.events[i].name, failure);
    if (!paused)
        instr_trigger_run(&sampled->events[i].trigger, true);
}

static struct sampled_thread *find_or_add(const instr_thread *thread)
{
    struct sampled_thread *sampled = threads;
    while (sampled && sampled->thread->index != thread->index)
        sampled = sampled->next;
    if (!sampled &&
        (sampled = host->allocate(sizeof *sampled + request.count * sizeof sampled->events[0]))) {
        sampled->next = threads;
        threads = sampled;
    }
    return sampled;
}

static void thread_start(const instr_thread *thread, void *state)
{
    struct sampled_thread *sampled = find_or_add(thread);
    if (!sampled)
        return;
    sampled->thread = thread;
    sampled->alive = true;
    for (int i = 0; i < request.count; i++) {
        sampled->events[i].counted_before = sampled->events[i].counted;
        instr_stream_begin(&sampled->events[i].stream, thread, &request.events[i]);
    }
    if (time_event >= 0)
        instr_blocked_begin(&sampled->blocked, &sampled->events[time_event].stream);
    __atomic_store_n((struct sampled_thread **)state, sampled, __ATOMIC_RELEASE);
    for (int i = 0; i < request.count; i++)
        start_trigger(sampled, i);
}

static void count_events(struct sampled_thread *sampled, int i)
{
    instr_set *set = sampled->events[i].trigger.set;
    int64_t count;
    if (set && i != time_event && instr_set_read(set, &count) == 0 && count != INSTR_NOT_MEASURED)
        sampled->events[i].counted = sampled->events[i].counted_before + count;
}

/* Less is what chance leaves over, between ticks and samples. */
static bool is_notable(int64_t missed, int64_t all)
{
    return missed > NOTABLE_LOSS_NS && missed > all / 10 &&
           missed > NOTABLE_LOSS_PERIODS * request.events[time_event].period;
}

static void account_for_time(struct sampled_thread *sampled)
{
    const struct instr_usage *usage = host->usage(sampled->thread);
    struct time_split split = instr_clocks_split(usage);
    if (time_event < 0)
        return instr_sampler_record_clocks(sampled->thread, split);
    struct sample_stream *stream = &sampled->events[time_event].stream;
    if (split.preempted != INSTR_NOT_MEASURED) {
        int64_t stolen = instr_clocks_stolen(split, instr_stream_sum(stream).preempted);
        split.blocked -= stolen;
        split.preempted += stolen;
    }
    instr_sampler_record_clocks(sampled->thread, split);
    instr_blocked_settle(&sampled->blocked);
    struct time_split unsampled =
        instr_clocks_unsampled(split, instr_stream_sum(stream), sampled->cpu.sees_kernel);
    /* What the last period leaves over is no gap in the samples. */
    if (unsampled.user <= NEGLIGIBLE_NS)
        unsampled.user = 0;
    if (unsampled.blocked + unsampled.preempted <= NEGLIGIBLE_NS / 2)
        unsampled.blocked = unsampled.preempted = 0;
    instr_stream_record_unsampled(stream, unsampled);
    sampled->missed_time = is_notable(unsampled.user, split.user) ? unsampled.user : 0;
    /* On a crowded CPU a thread may run mostly between ticks, which is no fault of the program's.
     */
    int64_t between_ticks = usage->of[INSTR_CPU_NS] - usage->of[INSTR_TICKED_NS];
    if (sampled->missed_time && is_notable(unsampled.user - between_ticks, split.user) &&
        !signal_lost && is_first_loss())
        host->log(
            host, INSTR_LOG_WARNING,
            "some CPU time has no samples, and is shown as [unsampled]; if threads block SIGURG, "
            "leave it unblocked");
}

static void update_totals(struct sampled_thread *sampled)
{
    for (int i = 0; i < request.count; i++)
        count_events(sampled, i);
    account_for_time(sampled);
}

static void thread_flush(const instr_thread *thread, void *state)
{
    struct sampled_thread *sampled = *(struct sampled_thread **)state;
    (void)thread;
    if (!sampled)
        return;
    update_totals(sampled);
    if (time_event >= 0 && !signal_lost && host->measuring())
        instr_cpu_time_review(&sampled->cpu);
}

static void close_triggers(struct sampled_thread *sampled)
{
    for (int i = 0; i < request.count; i++)
        instr_trigger_close(&sampled->events[i].trigger);
}

static void thread_stop(const instr_thread *thread, void *state)
{
    struct sampled_thread *sampled = *(struct sampled_thread **)state;
    (void)thread;
    if (!sampled)
        return;
    update_totals(sampled);
    close_triggers(sampled);
    sampled->alive = false;
}

static void pause_all(int now_paused)
{
    paused = now_paused;
    for (struct sampled_thread *sampled = threads; sampled; sampled = sampled->next) {
        if (sampled->alive && sampled->cpu.stream && !paused)
            instr_cpu_time_resume(&sampled->cpu);
        if (sampled->alive && time_event >= 0 && paused)
            instr_blocked_pause(&sampled->blocked);
        for (int i = 0; sampled->alive && i < request.count; i++)
            instr_trigger_run(&sampled->events[i].trigger, !paused);
        if (sampled->alive && sampled->cpu.stream && !paused)
            instr_cpu_time_align(&sampled->cpu);
    }
}

static int64_t count_lost(int i)
{
    int64_t lost = 0;
    for (struct sampled_thread *sampled = threads; sampled; sampled = sampled->next) {
        int64_t missed = i == time_event ? sampled->missed_time
                                         : sampled->events[i].counted -
                                               instr_cell_get(&sampled->events[i].stream.sum.user);
        lost += missed > 0 ? missed / request.events[i].period : 0;
    }
    return lost;
}

static void slow_down(struct sampled_event *event)
{
    double elapsed_ns = (double)(host->ticks() - started) / host->ticks_per_second() * 1e9;
    instr_cell_set(&event->period, instr_sample_auto_period((int64_t)elapsed_ns, full_rate_ns));
}

static void flush(void)
{
    if (time_event >= 0 && request.events[time_event].slows_down)
        slow_down(&request.events[time_event]);
    for (int i = 0; i < request.count; i++)
        if (is_available[i])
            instr_sampler_record_lost(&request.events[i], count_lost(i));
    if (request.count == 0 || signal_lost || sampling->signal_is_intact())
        return;
    signal_lost = true;
    for (struct sampled_thread *sampled = threads; sampled; sampled = sampled->next)
        close_triggers(sampled);
    host->log(host, INSTR_LOG_WARNING,
              "the program took over SIGURG, so sampling has stopped; have it set its handler "
              "before the measurement starts");
}

static int check_request(const char *value, char *why, size_t why_size)
{
    struct sample_request checked;
    int error = instr_sample_request_parse(&checked, value, why, why_size);
    for (int i = 0; !error && i < checked.count; i++)
        if (instr_trigger_is_unknown(&checked.events[i])) {
            snprintf(why, why_size, "%s", instr_last_error());
            error = INSTR_EUNKNOWN;
        }
    return error;
}

static int check_duration(const char *value, char *why, size_t why_size)
{
    if (read_duration(value) >= 0 && read_duration(value) < 1e18)
        return 0;
    snprintf(why, why_size, "give a time, such as 90s or 10min");
    return INSTR_EINVAL;
}

static const instr_option options[] = {
    {"events", DEFAULT_REQUEST,
     "auto, off, a rate of CPU time (1000Hz), EVENT@PERIOD, or a comma list of those",
     check_request, "INSTR_SAMPLE"},
    {"full_rate", "15s", "how long auto samples at 250Hz before it slows down", check_duration},
    {NULL},
};

const instr_plugin instr_plugin_sampler = {
    INSTR_PLUGIN_HEADER,
    .name = "sampler",
    .description = "Call stacks, sampled on CPU time or on any event",
    .thread_state_size = sizeof(struct sampled_thread *),
    .options = options,
    .start = start,
    .stop = stop,
    .pause = pause_all,
    .thread_start = thread_start,
    .thread_stop = thread_stop,
    .thread_flush = thread_flush,
    .flush = flush,
};
