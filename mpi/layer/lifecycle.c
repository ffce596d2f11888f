#include "lifecycle.h"

#include "files.h"
#include "flush_service.h"
#include "generated.h"
#include "interpose/services.h"
#include "launcher.h"
#include "library.h"
#include "measure.h"
#include "mpit.h"
#include "other_tools.h"
#include "version.h"
#include "world.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

/* One function from each file of interpose/. A static archive gives only what is referred to, and
 * their callers are often shared libraries. */
__attribute__((used)) static void *const interposed[] = {pthread_create, dlclose, sigaction,
                                                         nanosleep, syscall};

/* Threads may open and close sessions at once. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void set_phase(enum instr_mpi_phase phase)
{
    __atomic_store_n(&instr_mpi_phase, phase, __ATOMIC_RELEASE);
}

static void warn_of_mismatch(void)
{
    const char *version = instr_mpi_library_version();
    if (version && instr_mpi_launcher_says_first())
        instr_layer_log(INSTR_LOG_WARNING,
                        "nothing is measured: this instr has no layer for %.*s; build it again "
                        "with that MPI's compiler "
                        "(configure MPICC=... or OTHER_MPICC=...)",
                        (int)strcspn(version, ","), version);
}

/* A program that links libinstr brings its own copy, which the loader prefers to ours. */
static bool has_own_libinstr(void)
{
    if (strcmp(instr_version(), INSTR_PACKAGE_VERSION) == 0)
        return true;
    if (instr_mpi_launcher_says_first())
        instr_layer_log(INSTR_LOG_WARNING,
                        "nothing is measured: this is instr " INSTR_PACKAGE_VERSION
                        ", but the program loads libinstr %s; add this installation's libinstr.so "
                        "to LD_PRELOAD",
                        instr_version());
    return false;
}

static bool find_own_rank(struct instr_layer_launch *launch)
{
    MPI_Group world;
    if (!instr_mpi_world_group(&world))
        return false;
    instr_pmpi.Group_rank(world, &launch->rank);
    instr_pmpi.Group_size(world, &launch->ranks);
    instr_pmpi.Group_free(&world);
    return true;
}

static bool was_spawned(const invocation *call)
{
    MPI_Comm parent;
    return !has(call, ROLE_SESSION) && instr_pmpi.Comm_get_parent(&parent) == MPI_SUCCESS &&
           parent != MPI_COMM_NULL;
}

static bool start_measuring(const invocation *call, uint64_t entered_ns)
{
    static char key[INSTR_MPI_KEY_SIZE];
    struct instr_layer_launch launch = {.mpi_library = instr_mpi_library_version(),
                                        .function_names = instr_mpi_function_names,
                                        .function_count = instr_mpi_function_count,
                                        .spawned = was_spawned(call)};
    if (!find_own_rank(&launch))
        return false;
    instr_mpi_launcher_describe(&launch, key);
    instr_mpi_numbering_start(launch.ranks);
    instr_layer_provide(INSTR_MPI_SERVICE, &instr_mpi_flush_service);
    instr_layer_provide(INSTR_MPI_IO_SERVICE, &instr_mpi_io_service);
    instr_layer_provide(INSTR_MPIT_SERVICE, &instr_mpit_service);
    instr_provide_plugin_services();
    launch.init_ns = (int64_t)(instr_monotonic_ticks() - entered_ns);
    if (instr_layer_start(&launch) < 0)
        return false;
    if (launch.rank == 0)
        instr_mpi_warn_of_hidden_wrappers();
    return true;
}

static void stop_measuring(const char *how)
{
    if (instr_mpi_untracked())
        instr_layer_log(INSTR_LOG_WARNING,
                        "%" PRId64 " MPI requests or communicators were not followed",
                        instr_mpi_untracked());
    set_phase(PHASE_ENDED);
    instr_layer_stop(how);
}

static void leave_world(instr_word session)
{
    pthread_mutex_lock(&lock);
    if (instr_mpi_is_measured() && instr_mpi_world_leave(session))
        stop_measuring("finished");
    pthread_mutex_unlock(&lock);
}

static bool has_self_attribute;

static int copy_nothing(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *copied = 0;
    return MPI_SUCCESS;
}

static int on_self_deleted(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    has_self_attribute = false;
    leave_world(WORLD_MODEL);
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the first set last. Libraries
 * do real work in those callbacks, so the measurement ends in ours. */
static void set_self_attribute(void)
{
    int key;
    if (instr_pmpi.Comm_create_keyval(copy_nothing, on_self_deleted, &key, NULL) != MPI_SUCCESS)
        return;
    has_self_attribute = instr_pmpi.Comm_set_attr(MPI_COMM_SELF, key, NULL) == MPI_SUCCESS;
    instr_pmpi.Comm_free_keyval(&key);
}

static void join_world(const invocation *call)
{
    int level = MPI_THREAD_MULTIPLE;
    if (has(call, ROLE_SESSION)) {
        instr_mpi_world_join(handle_at(call, ROLE_SESSION, HANDLE_SESSION, 0));
    } else {
        instr_mpi_world_join(WORLD_MODEL);
        instr_mpi_objects_start();
        set_self_attribute();
        instr_pmpi.Query_thread(&level);
    }
    if (level == MPI_THREAD_MULTIPLE)
        STORE(instr_mpi_concurrent, true);
}

static bool can_measure(const invocation *call)
{
    const void *marker;
    enum instr_mpi_abi abi = instr_mpi_loaded_abi(&marker);
    const char *translator = instr_mpi_translator(marker, (const void *)call->site);
    if (!translator && abi == OWN_ABI && instr_mpi_abi_load())
        return has_own_libinstr();
    if (!translator)
        warn_of_mismatch();
    else if (instr_mpi_launcher_says_first())
        instr_layer_log(INSTR_LOG_WARNING,
                        "nothing is measured: the program reaches %s through %s, whose handles and "
                        "statuses may be of its own; link the program with that MPI itself",
                        instr_mpi_abi_name(abi), translator);
    return false;
}

static void after_start_of_mpi(const invocation *call, uint64_t entered_ns)
{
    switch (LOAD(instr_mpi_phase)) {
    case PHASE_BEFORE:
        instr_mpi_bind_loaded(is_fortran(call));
        if (!can_measure(call)) {
            set_phase(PHASE_REFUSED);
            break;
        }
        join_world(call);
        set_phase(start_measuring(call, entered_ns) ? PHASE_MEASURED : PHASE_REFUSED);
        break;
    case PHASE_MEASURED:
        join_world(call);
        break;
    case PHASE_ENDED:
        if (instr_mpi_launcher_says_first())
            instr_layer_log(INSTR_LOG_WARNING,
                            "MPI was started again after its end, and only the first part is "
                            "measured; keep one session open throughout to measure all");
        set_phase(PHASE_REFUSED);
        break;
    case PHASE_REFUSED:
        break;
    }
}

static int start_mpi(const invocation *call, void *next)
{
    uint64_t entered_ns = instr_monotonic_ticks();
    instr_layer_mpi_starting(true);
    int error = forward(call, next), saved_errno = errno;
    instr_layer_mpi_starting(false);
    if (error == MPI_SUCCESS) {
        pthread_mutex_lock(&lock);
        after_start_of_mpi(call, entered_ns);
        pthread_mutex_unlock(&lock);
    }
    errno = saved_errno;
    return error;
}

/* The rank file is begun while MPI shuts down. */
static int end_mpi(const invocation *call, void *next)
{
    uint64_t entered_ns = instr_monotonic_ticks();
    bool was_measured = instr_mpi_is_measured();
    if (!has(call, ROLE_SESSION) && !has_self_attribute)
        leave_world(WORLD_MODEL);
    else if (was_measured && has(call, ROLE_SESSION) && pointer_argument(call, ROLE_SESSION))
        leave_world(handle_at(call, ROLE_SESSION, HANDLE_SESSION, 0));
    int error = forward(call, next), saved_errno = errno;
    /* MPI may not reach our callback after another has failed. */
    if (!has(call, ROLE_SESSION) && has_self_attribute)
        leave_world(WORLD_MODEL);
    if (was_measured && !instr_mpi_is_measured()) {
        instr_layer_finalized((int64_t)(instr_monotonic_ticks() - entered_ns));
        instr_layer_wait();
    }
    errno = saved_errno;
    return error;
}

/* MPI_Abort runs no exit handlers. The last flush shows where it was called. */
static int abort_mpi(invocation *call, void *next)
{
    if (instr_mpi_is_measured()) {
        call->thread = instr_layer_self;
        call->peer = INSTR_MPI_NO_PEER;
        call->tag = INSTR_MPI_NO_TAG;
        if (call->thread)
            show_open(call);
        stop_measuring("aborted");
        instr_layer_wait();
    }
    return forward(call, next);
}

/* Other tools give further levels their own meanings, so those pass unheeded. */
static int control(const invocation *call, void *next)
{
    enum { PAUSE, RESUME, FLUSH };
    int level = instr_mpi_is_measured() ? int_argument(call, ROLE_LEVEL) : -1;
    if (level == PAUSE || level == RESUME)
        instr_layer_pause(level == PAUSE);
    else if (level == FLUSH)
        instr_layer_flush();
    return forward(call, next);
}

int instr_mpi_steer(invocation *call, void *next)
{
    /* MPICH's Fortran functions call the C ones, and other tools may call anything. */
    static INSTR_FAST_TLS bool is_within[2];
    enum instr_mpi_family family = call->entry->family;
    if (family == FAMILY_ABORT)
        return abort_mpi(call, next);
    bool *steering = &is_within[family == FAMILY_PCONTROL]; /* which a callback may call */
    if (*steering)
        return forward(call, next);
    *steering = true;
    int error = family == FAMILY_PCONTROL                                ? control(call, next)
                : family == FAMILY_INIT || family == FAMILY_SESSION_INIT ? start_mpi(call, next)
                                                                         : end_mpi(call, next);
    *steering = false;
    return error;
}
