/* Runs on stacks that have no byte to spare, and uses alternate stacks. Usage: stacks SCENARIO */
#include "sampled.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <ucontext.h>

#define AUTODISARM ((int)(1U << 31))

enum { FILLING = 0x5a, SIZE = 64 << 10 };

__attribute__((noinline)) void compute(void)
{
    for (volatile int i = 0; i < 60000000; i++)
        ;
}

static char *filled_block(void)
{
    char *block = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memset(block, FILLING, SIZE);
}

static bool is_untouched(const char *block, size_t size)
{
    while (size > 0 && block[size - 1] == FILLING)
        size--;
    return size == 0;
}

static void run_fibre(void)
{
    enum { NEEDED = 256 };
    ucontext_t own, fibre;
    char *block = filled_block();
    getcontext(&fibre);
    fibre.uc_stack = (stack_t){.ss_sp = block, .ss_size = SIZE};
    fibre.uc_link = &own;
    makecontext(&fibre, compute, 0);
    swapcontext(&own, &fibre);
    REQUIRE(is_untouched(block, SIZE - NEEDED));
}

static __thread char *alternate;
static __thread volatile bool was_on_alternate;

static void note_stack(int number)
{
    stack_t now;
    char *frame = __builtin_frame_address(0);
    sigaltstack(NULL, &now);
    was_on_alternate = number && frame > alternate && frame < alternate + SIZE &&
                       now.ss_flags & (SS_ONSTACK | SS_DISABLE);
}

static void handle(int number, void (*handler)(int))
{
    REQUIRE(!sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK},
                       NULL));
}

static void give_stack_with(int flags)
{
    stack_t before;
    alternate = filled_block();
    REQUIRE(!sigaltstack(&(stack_t){alternate, flags, SIZE}, &before) &&
            before.ss_flags == SS_DISABLE);
    handle(SIGUSR1, note_stack);
}

static void give_stack(void)
{
    give_stack_with(0);
}

static void use_stack(int number)
{
    stack_t now;
    REQUIRE(!sigaltstack(NULL, &now) && now.ss_sp == alternate && now.ss_size == SIZE);
    was_on_alternate = false;
    raise(number);
    REQUIRE(was_on_alternate);
}

/* A program may well free it without saying so. */
static void use_and_forget_stack(void)
{
    use_stack(SIGUSR1);
    compute();
    memset(alternate, FILLING, SIZE);
    run_fibre();
    REQUIRE(is_untouched(alternate, SIZE));
    use_stack(SIGUSR1);
    REQUIRE(!sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
    run_fibre();
}

static void give_and_use_stack(void)
{
    give_stack();
    use_and_forget_stack();
}

static void use_disarming_stack(void)
{
    give_stack_with(AUTODISARM);
    run_fibre();
    use_stack(SIGUSR1);
}

/* As Go does. */
static void act_as_a_runtime(void)
{
    give_stack();
    handle(SIGURG, note_stack);
    run_fibre();
    REQUIRE(!was_on_alternate);
    use_stack(SIGURG);
}

static sigjmp_buf recovery;

static void recover(int number)
{
    note_stack(number);
    siglongjmp(recovery, 1);
}

__attribute__((noinline)) static int overflow(volatile const char *above)
{
    volatile char frame[1000] = {*above};
    return *above ? 0 : overflow(frame) + frame[1];
}

static void *overflow_and_recover(void *unused)
{
    give_stack();
    handle(SIGSEGV, recover);
    for (volatile int round = 0; round < 3; round++) {
        was_on_alternate = false;
        if (!sigsetjmp(recovery, 1))
            overflow("");
        REQUIRE(was_on_alternate);
        run_fibre();
    }
    return unused;
}

static void run_overflowing_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, overflow_and_recover, NULL);
    pthread_join(thread, NULL);
}

static pthread_t early;
static sem_t is_ready, has_started;

static void *wait_and_run_fibres(void *with_stack)
{
    if (with_stack)
        give_stack();
    sem_post(&is_ready);
    sem_wait(&has_started);
    run_fibre();
    if (with_stack)
        use_and_forget_stack();
    return NULL;
}

static void start_thread(void *with_stack)
{
    pthread_create(&early, NULL, wait_and_run_fibres, with_stack);
    sem_wait(&is_ready);
}

static void start_plain_thread(void)
{
    start_thread(NULL);
}

static void start_thread_with_stack(void)
{
    start_thread(&early);
}

static void finish_thread(void)
{
    sem_post(&has_started);
    pthread_join(early, NULL);
}

static void start_and_finish_thread(void)
{
    start_plain_thread();
    finish_thread();
}

static void call_library(void)
{
    void *library = dlopen(getenv("LIBRARY"), RTLD_NOW);
    REQUIRE(library);
    printf("%lld\n", ((long long (*)(void))dlsym(library, "Work"))());
}

static void give_stack_and_call_library(void)
{
    give_stack();
    call_library();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"fibre", run_fibre},
        {"fibre-on-early-thread", finish_thread, start_plain_thread},
        {"fibre-on-late-thread", start_and_finish_thread},
        {"early-alternate", use_and_forget_stack, give_stack},
        {"late-alternate", give_and_use_stack},
        {"alternate-on-early-thread", finish_thread, start_thread_with_stack},
        {"disarming", use_disarming_stack},
        {"runtime", act_as_a_runtime},
        {"overflow", run_overflowing_thread},
        {"library", call_library},
        {"library-beside-alternate", give_stack_and_call_library},
        {NULL},
    };
    REQUIRE(argc == 2);
    sem_init(&is_ready, 0, 0);
    sem_init(&has_started, 0, 0);
    return play(scenarios, argv[1]);
}
