/* The sampler plugin: chooses a source for each event, and runs it on every thread. */
#include "sampler/tables.h"
#include "sampler/tick.h"
#include "sampler/trigger.h"
#include "signals/sample_signal.h"

#include <instr/gather.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEFAULT_REQUEST "250Hz"

/* Unsampled time is worth a warning from this much, if it is also a tenth of a thread's. */
#define NOTABLE_LOSS_NS 100000000

enum source { SOURCE_NONE, SOURCE_COUNTER, SOURCE_TIMER, SOURCE_TICK };

/* All that belongs to a thread index. Never freed, since a late signal may still use it. */
struct sampled_thread {
    struct sampled_thread *next;
    const instr_thread *thread;
    bool alive;
    struct tick_choice tick;
    int64_t missed_time;
    struct {
        struct trigger trigger;
        struct sample_stream stream;
        int64_t counted_before, counted; /* events: by earlier threads, and by those and this one */
    } events[];
};

static const instr_host *host;
static struct sample_request request;
static enum source sources[SAMPLER_MAX_EVENTS];
static int time_event = -1;
static const struct instr_gather_service *kernel;
static struct sampled_thread *threads;
static bool paused, signal_lost;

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
    /* A signal that stands for several periods comes from a timer, or met another one. */
    if (host->measuring())
        instr_stream_take_sample(stream, period + overflow->excess[0] / period * period,
                                 overflow->context);
}

static void on_timer(int expiries, void *context)
{
    const instr_thread *thread = host->thread();
    if (!thread || !host->measuring())
        return;
    struct sampled_thread **state = host->thread_state(host, thread);
    struct sampled_thread *sampled = __atomic_load_n(state, __ATOMIC_ACQUIRE);
    if (!sampled)
        return;
    int64_t weight = instr_trigger_weigh_expiry(&sampled->events[time_event].trigger,
                                                request.events[time_event].period, expiries);
    instr_stream_take_sample(&sampled->events[time_event].stream, weight, context);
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

static enum source give_up(const struct sampled_event *event, const char *reason)
{
    instr_sampler_record_event(event, NULL, reason);
    instr_sampler_record_lost(event, INSTR_NOT_MEASURED);
    host->log(host, INSTR_LOG_WARNING, "INSTR_SAMPLE: no samples of %s: %s", event->name, reason);
    return SOURCE_NONE;
}

static enum source choose_time_source(struct sampled_event *event)
{
    event->counts_samples = true;
    struct trigger trial = {0};
    bool has_timers = instr_trigger_open_timer(&trial, event, (int)syscall(SYS_gettid));
    instr_trigger_close(&trial);
    if (has_timers && instr_tick_can_serve(event)) {
        instr_sampler_record_event(event, "tick", NULL);
        return SOURCE_TICK;
    }
    bool has_perf = !instr_trigger_open_counter(&trial, kernel, event, (int)syscall(SYS_gettid),
                                                on_overflow, NULL);
    if (!has_perf && !has_timers)
        return give_up(event, instr_last_error());
    instr_sampler_record_event(event, has_perf ? "perf" : "timer",
                               has_perf ? NULL : instr_last_error());
    instr_trigger_close(&trial);
    return has_perf ? SOURCE_COUNTER : SOURCE_TIMER;
}

static enum source choose_source(struct sampled_event *event)
{
    if (event->is_time)
        return choose_time_source(event);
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
    if (instr_trigger_open_counter(&trial, kernel, event, (int)syscall(SYS_gettid), on_overflow,
                                   NULL) != 0)
        return give_up(event, instr_last_error());
    instr_trigger_close(&trial);
    instr_sampler_record_event(event, info.can_interrupt ? "perf" : "timer", NULL);
    return SOURCE_COUNTER;
}

static void choose_sources(void)
{
    bool any = false;
    for (int i = 0; i < request.count; i++) {
        sources[i] = choose_source(&request.events[i]);
        time_event = request.events[i].is_time ? i : time_event;
        any |= sources[i] != SOURCE_NONE;
    }
    /* A profile of CPU time is better than none. */
    if (!any && time_event < 0 &&
        instr_sample_request_parse(&request, DEFAULT_REQUEST, NULL, 0) == 0) {
        time_event = 0;
        sources[0] = choose_source(&request.events[0]);
    }
}

static int start(const instr_host *the_host)
{
    host = the_host;
    char why[256];
    if (instr_sample_request_parse(&request, host->option(host, "events"), why, sizeof why) != 0)
        return host->fail(host, "INSTR_SAMPLE: %s", why);
    if (instr_sampler_declare_tables(host) != 0)
        return host->fail(host, "there is no memory for its tables");
    kernel = host->service(INSTR_GATHER_SERVICE);
    if (request.count == 0)
        return 0;
    const char *refusal = instr_sample_signal_take(host, on_timer);
    if (refusal)
        return host->fail(host, "%s", refusal);
    choose_sources();
    return 0;
}

static void stop(void)
{
    if (request.count > 0)
        instr_sample_signal_release();
}

/* Returns NULL, or why it failed. Time falls back on a timer. */
static const char *open_trigger(struct sampled_thread *sampled, int i)
{
    const struct sampled_event *event = &request.events[i];
    struct trigger *trigger = &sampled->events[i].trigger;
    int tid = sampled->thread->tid;
    bool tries_counter =
        sources[i] == SOURCE_COUNTER || (sources[i] == SOURCE_TICK && !sampled->tick.uses_tick);
    if (tries_counter && instr_trigger_open_counter(trigger, kernel, event, tid, on_overflow,
                                                    &sampled->events[i].stream) == 0)
        return NULL;
    if (!event->is_time)
        return instr_last_error();
    return instr_trigger_open_timer(trigger, event, tid)
               ? NULL
               : "no CPU timer can be made; raise `ulimit -i`";
}

static void start_trigger(struct sampled_thread *sampled, int i)
{
    const char *failure =
        sources[i] == SOURCE_NONE || signal_lost ? NULL : open_trigger(sampled, i);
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
    instr_tick_guess(&sampled->tick, host, thread, kernel->usage(thread));
    for (int i = 0; i < request.count; i++) {
        sampled->events[i].counted_before = sampled->events[i].counted;
        instr_stream_begin(&sampled->events[i].stream, thread, &request.events[i]);
    }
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

static void account_for_time(struct sampled_thread *sampled)
{
    struct time_split split = instr_clocks_split(kernel->usage(sampled->thread));
    instr_sampler_record_clocks(sampled->thread, split);
    if (time_event < 0)
        return;
    struct sample_stream *stream = &sampled->events[time_event].stream;
    struct time_split unsampled =
        instr_clocks_unsampled(split, instr_cell_get(&stream->weight), stream->event->period);
    instr_stream_record_unsampled(stream, unsampled);
    sampled->missed_time = unsampled.user;
    if (unsampled.user > NOTABLE_LOSS_NS && unsampled.user > split.user / 10 && !signal_lost &&
        is_first_loss())
        host->log(
            host, INSTR_LOG_WARNING,
            "some CPU time has no samples, and is shown as [unsampled]: threads block SIGURG "
            "(leave it unblocked), or end within one period (raise the rate in INSTR_SAMPLE)");
}

static void take_stock(struct sampled_thread *sampled)
{
    for (int i = 0; i < request.count; i++)
        count_events(sampled, i);
    account_for_time(sampled);
}

static void thread_flush(const instr_thread *thread, void *state)
{
    struct sampled_thread *sampled = *(struct sampled_thread **)state;
    if (!sampled)
        return;
    take_stock(sampled);
    if (time_event >= 0 && sources[time_event] == SOURCE_TICK && host->measuring() &&
        instr_tick_reconsider(&sampled->tick, kernel->usage(thread))) {
        /* The old one goes on meanwhile, as a host's first perf event takes long to open. */
        struct trigger *trigger = &sampled->events[time_event].trigger, old = *trigger;
        trigger->set = NULL;
        trigger->has_timer = false;
        start_trigger(sampled, time_event);
        instr_trigger_close(&old);
    }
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
    take_stock(sampled);
    close_triggers(sampled);
    sampled->alive = false;
}

static void pause_all(int now_paused)
{
    paused = now_paused;
    for (struct sampled_thread *sampled = threads; sampled; sampled = sampled->next)
        for (int i = 0; sampled->alive && i < request.count; i++)
            instr_trigger_run(&sampled->events[i].trigger, !paused);
}

static int64_t count_lost(int i)
{
    int64_t lost = 0;
    for (struct sampled_thread *sampled = threads; sampled; sampled = sampled->next) {
        int64_t missed = i == time_event ? sampled->missed_time
                                         : sampled->events[i].counted -
                                               instr_cell_get(&sampled->events[i].stream.weight);
        lost += missed > 0 ? missed / request.events[i].period : 0;
    }
    return lost;
}

static void flush(void)
{
    for (int i = 0; i < request.count; i++)
        if (sources[i] != SOURCE_NONE)
            instr_sampler_record_lost(&request.events[i], count_lost(i));
    if (request.count == 0 || signal_lost || instr_sample_signal_is_intact())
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

static const instr_option options[] = {
    {"events", DEFAULT_REQUEST,
     "off, a rate of CPU time (1000Hz), EVENT@PERIOD, or a comma list of those", check_request,
     "INSTR_SAMPLE"},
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
