#include "base/own_thread.h"

#include "base/seccomp.h"

#include <instr/fp_state.h>
#include <link.h>
#include <signal.h>

static __thread int depth, cancel_state;
static __thread struct instr_fp_state programs_fp;
static size_t tls_size;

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

void instr_own_thread_name(void)
{
    if (instr_seccomp_allows(INSTR_THREAD_NAMES))
        pthread_setname_np(pthread_self(), "instr");
}
