#include "sampler/blocked.h"

#include "util/random.h"
#include "util/read_file.h"

#include <errno.h>
#include <instr/service_sampling.h>

enum { SHORTEST_SLOT_NS = 1000000, LONGEST_SLOT_NS = 128000000, MEMORY_NS = 250000000 };

/* A slot is at most this part of the thread's life, and of a wait that lasts. */
enum { SLOTS_IN_A_SPELL = 16 };

/* After so many looks at one wait, the clocks tell its length better than the slots do. */
enum { LOOKS_AT_A_LONG_WAIT = 3 };

/* A thread that is blocked this much of the time gets the shortest slots. */
static const double NOTABLE_SHARE = 0.1;

static const instr_host *host;
static const struct instr_sampling_service *sampling;
static const struct sampled_event *event;
static int64_t base_slot;
static bool round_was_queued;

void instr_blocked_start(const instr_host *the_host, const struct sampled_event *the_event)
{
    host = the_host;
    sampling = host->service(INSTR_SAMPLING_SERVICE);
    event = the_event;
    base_slot = event->period > SHORTEST_SLOT_NS ? event->period : SHORTEST_SLOT_NS;
}

void instr_blocked_begin_round(void)
{
    enum { PROMPT_NS = 100000 };
    static long fd = -1; /* in the monitor thread's own table */
    static int64_t queued_before;
    char text[64] = "";
    if (fd < 0)
        fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    syscall(SYS_pread64, fd, text, sizeof text - 1, 0);
    int64_t queued = parse_number(text + strcspn(text, " "), NULL);
    round_was_queued = queued > queued_before + PROMPT_NS;
    queued_before = queued > 0 ? queued : 0;
}

/* Time off a CPU, but for what is known to be of another kind. */
static int64_t blocked_so_far(const struct blocked_sampler *self, const struct instr_usage *usage)
{
    struct time_split split = instr_clocks_split(usage);
    return split.blocked - instr_clocks_stolen(split, instr_cell_get(&self->stream->sum.preempted));
}

void instr_blocked_begin(struct blocked_sampler *self, struct sample_stream *stream)
{
    *self = (struct blocked_sampler){stream, .usage = *host->usage(stream->thread)};
    self->blocked = blocked_so_far(self, &self->usage);
}

/* Never more than the clocks allow. What they do not allow yet stays owed. */
static int64_t pay(struct blocked_sampler *self)
{
    const struct instr_usage *usage = host->usage(self->stream->thread);
    if (self->looks >= LOOKS_AT_A_LONG_WAIT && self->blocked_before != INSTR_NOT_MEASURED &&
        usage->of[INSTR_CPU_NS] == self->usage.of[INSTR_CPU_NS]) {
        int64_t unpaid = instr_clocks_split(usage).blocked - self->blocked_before - self->paid;
        self->owed = unpaid > self->owed ? unpaid : self->owed;
    }
    int64_t allowed = blocked_so_far(self, usage) - self->stream->sum.blocked;
    int64_t time = !self->row || allowed < 0 ? 0 : self->owed < allowed ? self->owed : allowed;
    if (time > 0)
        instr_stream_add_blocked(self->stream, self->row, time);
    self->owed -= time;
    self->paid += time;
    return time;
}

void instr_blocked_settle(struct blocked_sampler *self)
{
    pay(self);
}

void instr_blocked_pause(struct blocked_sampler *self)
{
    pay(self);
    self->row = NULL;
}

static bool read_call(int tid, struct blocked_call *call)
{
    char path[64], text[256];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", tid);
    if (read_text(path, text, sizeof text))
        return instr_blocked_call_parse(text, call);
    if (errno != ESRCH)
        instr_sampler_record_reason(event, REASON_FOR_BLOCKED,
                                    errno == EACCES || errno == EPERM
                                        ? "the process may not be traced, even by itself"
                                        : "this system has no /proc/self/task/TID/syscall");
    return false;
}

/* False if it runs. A short wait may end during the look, and then the stack may be wrong; it
 * counts only if the thread has been found standing still with that very stack. */
static bool find_place(struct blocked_sampler *self, struct blocked_place *place)
{
    const instr_thread *thread = self->stream->thread;
    struct blocked_call call;
    int64_t cpu = host->usage(thread)->of[INSTR_CPU_NS];
    if (!read_call(thread->tid, &call))
        return false;
    if (call.number == SYS_io_uring_enter)
        sampling->note_io_uring();
    *place = (struct blocked_place){
        __atomic_load_n(&host->mpi_call(thread)->function, __ATOMIC_ACQUIRE),
        instr_wait_kind_of(&call, thread->tid), sampling->blocked_stack(thread, call.sp, call.pc)};
    sampling->update_times(thread);
    int32_t *known = &self->known_stacks[(uint64_t)place->stack % KNOWN_STACKS];
    if (host->usage(thread)->of[INSTR_CPU_NS] == cpu)
        *known = (int32_t)place->stack;
    return *known == place->stack;
}

/* Looks miss most waits that are about as short as they are. So one that finds such a wait stands
 * for all of them since the last that did, by the clocks. */
static bool note_short_waits(struct blocked_sampler *self, const struct instr_usage *usage)
{
    enum { SHORT_NS = 100000, MANY = 3 };
    int64_t waits = usage->of[INSTR_TIMESLICES] < 0 || self->usage.of[INSTR_TIMESLICES] < 0
                        ? 0
                        : usage->of[INSTR_TIMESLICES] - self->usage.of[INSTR_TIMESLICES];
    int64_t blocked = instr_clocks_split(usage).blocked - instr_clocks_split(&self->usage).blocked;
    bool are_short = waits >= MANY && blocked > 0 && blocked < waits * SHORT_NS;
    self->in_short_waits += are_short ? blocked : 0;
    return are_short;
}

/* Since the last look. Then it is not worth reading a file to see whether it has just stopped. */
static bool has_kept_running(const struct blocked_sampler *self, const struct instr_usage *usage)
{
    enum { NEGLIGIBLE_PART = 128 };
    int64_t wall = usage->of[INSTR_WALL_NS] - self->usage.of[INSTR_WALL_NS];
    return wall - (usage->of[INSTR_CPU_NS] - self->usage.of[INSTR_CPU_NS]) < wall / NEGLIGIBLE_PART;
}

/* A look that had to wait for a CPU has probably waited for this very thread to give it up. The
 * thread was then running when the look was due. */
static void begin_wait(struct blocked_sampler *self, const struct instr_usage *usage)
{
    bool had_wait = self->row, waits_are_short = note_short_waits(self, usage);
    pay(self);
    self->row = NULL;
    self->looks = 0;
    if (has_kept_running(self, usage) || !find_place(self, &self->place))
        return;
    self->row = instr_stream_blocked_row(self->stream, &self->place);
    self->owed = round_was_queued ? 0 : self->slot;
    if (self->owed && waits_are_short) {
        self->owed = self->in_short_waits;
        self->in_short_waits = 0;
    }
    self->paid = 0;
    bool is_only_wait = usage->of[INSTR_TIMESLICES] >= 0 &&
                        usage->of[INSTR_TIMESLICES] <= self->usage.of[INSTR_TIMESLICES] + 1 &&
                        !had_wait;
    self->blocked_before =
        is_only_wait ? instr_clocks_split(&self->usage).blocked : INSTR_NOT_MEASURED;
}

static int64_t wanted_slot(const struct blocked_sampler *self, int64_t now, int others)
{
    const instr_thread *thread = self->stream->thread;
    double wanted = self->moved_at < self->looked_at
                        ? (double)(now - self->moved_at) / SLOTS_IN_A_SPELL
                        : (double)base_slot * NOTABLE_SHARE / (self->blocked_share + 1e-9);
    /* What an idle helper waits for is of little interest. */
    if (thread->index != 0 && (thread->kind == INSTR_THREAD_MPI ||
                               self->usage.of[INSTR_CPU_NS] < self->usage.of[INSTR_WALL_NS] / 50))
        wanted = LONGEST_SLOT_NS;
    int64_t longest = (now - self->began) / SLOTS_IN_A_SPELL;
    longest = longest < 4 * base_slot     ? 4 * base_slot
              : longest < LONGEST_SLOT_NS ? longest
                                          : LONGEST_SLOT_NS;
    int64_t shortest = thread->index == 0 ? base_slot : base_slot * 2 * others / 16;
    int64_t slot = wanted < (double)longest ? (int64_t)wanted : longest;
    return slot > shortest ? slot : shortest;
}

/* Slots are powers of two times the base, and lie alike for all threads and ranks of a host. Their
 * looks then share a wake-up, and delay the job only once. */
static void plan(struct blocked_sampler *self, int64_t now, int others)
{
    int64_t wanted = wanted_slot(self, now, others), present = now - now % base_slot;
    int64_t start = self->slot_end > present ? self->slot_end : present;
    do {
        self->slot = base_slot;
        while (2 * self->slot <= wanted && start % (2 * self->slot) == 0)
            self->slot *= 2;
        uint64_t random = instr_random_from((uint64_t)(start + self->slot / 2));
        self->due = start + (int64_t)(random % (uint64_t)self->slot);
        self->slot_end = start += self->slot;
    } while (self->due <= now && !self->looked_at);
}

static void note_movement(struct blocked_sampler *self, int64_t now,
                          const struct instr_usage *usage)
{
    double passed = (double)(now - (self->looked_at ?: self->began));
    /* It falls again when a sample shows that a hypervisor had the CPU. */
    int64_t blocked = blocked_so_far(self, usage);
    double recent = self->blocked_share * MEMORY_NS + (double)(blocked - self->blocked);
    self->blocked = blocked;
    self->blocked_share = (recent > 0 ? recent : 0) / (MEMORY_NS + passed);
    if (usage->of[INSTR_CPU_NS] != self->usage.of[INSTR_CPU_NS])
        self->moved_at = now;
    self->looked_at = now;
}

bool instr_blocked_look(struct blocked_sampler *self, int64_t now, int others)
{
    if (!self->due) {
        self->began = self->moved_at = now;
        plan(self, now, others);
    }
    if (now < self->due)
        return false;
    sampling->update_times(self->stream->thread);
    const struct instr_usage usage = *host->usage(self->stream->thread);
    if (self->row && usage.of[INSTR_CPU_NS] == self->usage.of[INSTR_CPU_NS]) {
        self->owed += self->slot_end - self->covered_until;
    } else {
        begin_wait(self, &usage);
    }
    self->covered_until = self->slot_end;
    note_movement(self, now, &usage);
    self->usage = usage;
    if (self->row) {
        self->looks++;
        instr_stream_log_blocked(self->stream, self->row, &self->place, pay(self));
    }
    plan(self, now, others);
    return true;
}

int instr_blocked_cost(const struct blocked_sampler *self)
{
    return self->stream->thread->index == 0 ? 0 : self->moved_at < self->looked_at ? 1 : 16;
}
