/* OpenMP parallel regions, and each thread's waiting at their barriers. */
#include <instr/service_openmp.h>

#include <dlfcn.h>
#include <instr/plugin.h>

enum { SITE, COUNT, TIME };
enum { MOST_NESTED = 8, MOST_THREADS = 4096 };

static const instr_column region_columns[] = {
    {"site", INSTR_ADDRESS, INSTR_KEY, 0, NULL, "The parallel region"},
    {"calls", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE, NULL, "Times that it ran"},
    {"time", INSTR_DURATION, INSTR_SUM, INSTR_HEADLINE, NULL, "From fork to join"},
};
static const instr_column barrier_columns[] = {
    {"site", INSTR_ADDRESS, INSTR_KEY, 0, NULL, "The parallel region"},
    {"barriers", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE, NULL, "Barriers that the thread met"},
    {"wait", INSTR_DURATION, INSTR_SUM, INSTR_HEADLINE | INSTR_TIMELINE, NULL,
     "Time at barriers, with any tasks run there"},
};

struct team {
    int64_t site;
    uint64_t start;
};

struct member {
    int depth; /* of the teams that this thread leads */
    struct team teams[MOST_NESTED];
    /* An open wait, which its own thread or the team's leader ends: whoever takes `waits_in`. */
    struct team *waits_in;
    uint64_t wait_start;
    int64_t *wait_row;
};

static const instr_host *host;
static const struct instr_openmp_service *service;
static instr_table *regions, *barriers;
static struct member *members[MOST_THREADS];
static int member_count;

static struct member *own_member(void)
{
    const instr_thread *thread = host->thread();
    return thread && thread->index < MOST_THREADS ? host->thread_state(host, thread) : NULL;
}

static void *team_began(uintptr_t return_address)
{
    struct member *leader = own_member();
    if (!leader || !host->measuring() || leader->depth == MOST_NESTED)
        return NULL;
    struct team *team = &leader->teams[leader->depth++];
    *team = (struct team){return_address ? host->address(return_address - 1) : 0, host->ticks()};
    return team;
}

static void end_wait(struct member *member, struct team *team)
{
    if (!team || __atomic_load_n(&member->waits_in, __ATOMIC_ACQUIRE) != team)
        return;
    int64_t *row = __atomic_load_n(&member->wait_row, __ATOMIC_RELAXED);
    uint64_t start = __atomic_load_n(&member->wait_start, __ATOMIC_RELAXED);
    if (__atomic_compare_exchange_n(&member->waits_in, &team, NULL, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_RELAXED))
        __atomic_add_fetch(&row[TIME], (int64_t)(host->ticks() - start), __ATOMIC_RELAXED);
}

/* Workers hear that their last barrier is over only when the next team forms. The leader ends their
 * waits now, or the serial code in between would count as waiting. */
static void team_ended(void *pointer)
{
    struct team *team = pointer;
    struct member *leader = own_member();
    if (!team || !leader || leader->depth == 0)
        return;
    for (int i = 0, count = __atomic_load_n(&member_count, __ATOMIC_ACQUIRE); i < count; i++)
        end_wait(members[i], team);
    host->record(regions, host->thread(),
                 (int64_t[]){team->site, 1, (int64_t)(host->ticks() - team->start)});
    leader->depth--;
}

static void wait_began(void *pointer)
{
    struct team *team = pointer;
    struct member *member = own_member();
    if (!team || !member)
        return;
    int64_t *row = host->row(barriers, host->thread(), &team->site);
    instr_cell_add(&row[COUNT], 1);
    __atomic_store_n(&member->wait_row, row, __ATOMIC_RELAXED);
    __atomic_store_n(&member->wait_start, host->ticks(), __ATOMIC_RELAXED);
    __atomic_store_n(&member->waits_in, team, __ATOMIC_RELEASE);
}

static void wait_ended(void)
{
    struct member *member = own_member();
    if (member)
        end_wait(member, __atomic_load_n(&member->waits_in, __ATOMIC_RELAXED));
}

static void thread_start(const instr_thread *thread, void *state)
{
    if (thread->index != member_count || member_count == MOST_THREADS)
        return;
    members[member_count] = state;
    __atomic_store_n(&member_count, member_count + 1, __ATOMIC_RELEASE);
}

static int start(const instr_host *given)
{
    static const struct instr_openmp_observer observer = {team_began, team_ended, wait_began,
                                                          wait_ended};
    host = given;
    if (!(service = host->service(INSTR_OPENMP_SERVICE)))
        return host->fail(host, "it needs libinstr-mpi, preloaded or linked, and an MPI program");
    if (dlsym(RTLD_DEFAULT, "GOMP_parallel") && !dlsym(RTLD_DEFAULT, "__kmpc_fork_call")) {
        dlerror();
        return host->fail(host, "the program's OpenMP runtime is GCC's libgomp, which has no OMPT; "
                                "add LLVM's libomp.so to LD_PRELOAD, after instr, or link with it");
    }
    dlerror();
    regions = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(region_columns),
                                                    .scope = INSTR_PER_THREAD, .name = "regions",
                                                    .version = 1,
                                                    .description = "OpenMP parallel regions"});
    barriers = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(barrier_columns),
                                                     .scope = INSTR_PER_THREAD, .name = "barriers",
                                                     .version = 1,
                                                     .description = "Waiting at OpenMP barriers"});
    service->observe(&observer);
    return 0;
}

static void stop(void)
{
    if (!service->runtime_has_connected())
        host->log(host, INSTR_LOG_WARNING,
                  "nothing was measured: no OpenMP runtime with OMPT ran, or another tool has it");
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_plugin plugin = {
        INSTR_PLUGIN_HEADER,
        .name = "openmp",
        .description = "OpenMP parallel regions and waiting at barriers, through OMPT",
        .thread_state_size = sizeof(struct member),
        .start = start,
        .stop = stop,
        .thread_start = thread_start,
    };
    return &plugin;
}
