#include "base/own_thread.h"

#include "base/seccomp.h"
#include "util/read_clock.h"

#include <instr/fp_state.h>
#include <link.h>
#include <signal.h>

enum { MOST_OWN_THREADS = 64 };

static __thread int depth __attribute__((tls_model("initial-exec")));
static __thread int cancel_state;
static __thread struct instr_fp_state programs_fp;
static size_t tls_size;
static clockid_t own_clocks[MOST_OWN_THREADS];
static int own_count;

void instr_own_work_begin(void)
{
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    if (depth++ == 0) {
        cancel_state = before;
        programs_fp = instr_fp_hold();
    }
}

void instr_own_work_end(void)
{
    if (--depth == 0) {
        instr_fp_restore(programs_fp);
        pthread_setcancelstate(cancel_state, NULL);
    }
}

bool instr_is_in_own_work(void)
{
    return depth > 0;
}

static int add_tls(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            tls_size += module->dlpi_phdr[i].p_memsz + module->dlpi_phdr[i].p_align;
    return 0;
}

void instr_own_threads_prepare(void)
{
    dl_iterate_phdr(add_tls, NULL);
}

int instr_own_thread_create(pthread_t *thread, size_t stack_size, void *(*routine)(void *),
                            void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size + tls_size);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    instr_own_work_begin();
    int error = pthread_create(thread, &attributes, routine, argument);
    instr_own_work_end();
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return error;
}

void instr_own_thread_enter(void)
{
    if (instr_seccomp_allows(INSTR_THREAD_NAMES))
        pthread_setname_np(pthread_self(), "instr");
    clockid_t clock;
    int index = __atomic_fetch_add(&own_count, 1, __ATOMIC_RELAXED);
    if (index < MOST_OWN_THREADS && pthread_getcpuclockid(pthread_self(), &clock) == 0)
        __atomic_store_n(&own_clocks[index], clock, __ATOMIC_RELAXED);
}

int64_t instr_own_threads_cpu_ns(void)
{
    int64_t sum = 0;
    for (int i = 0; i < MOST_OWN_THREADS; i++) {
        clockid_t clock = __atomic_load_n(&own_clocks[i], __ATOMIC_RELAXED);
        int64_t used = clock ? instr_read_ns(clock) : 0;
        sum += used > 0 ? used : 0;
    }
    return sum;
}
