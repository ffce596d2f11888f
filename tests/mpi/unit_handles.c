/* The handle table, driven as MPI would drive it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <handles.h>

static instr_word key_of(instr_word handle)
{
    return handle_key(HANDLE_REQUEST, handle * 768); /* spaced like objects in a pool */
}

static void post(instr_word handle, int tag)
{
    struct instr_mpi_slot *slot = slot_insert(key_of(handle));
    STORE(slot->tag, tag);
    slot_publish(slot, key_of(handle));
}

/* The tag that it was posted with, or -1. */
static int complete_as_of(instr_word handle, uint32_t generation)
{
    struct instr_mpi_slot *slot = slot_claim(key_of(handle), generation);
    if (!slot)
        return -1;
    int tag = LOAD(slot->tag);
    slot_release(slot);
    return tag;
}

static int complete(instr_word handle)
{
    return complete_as_of(handle, instr_mpi_generation);
}

static void many_open_requests_are_all_found(void **state)
{
    (void)state;
    enum { MANY = 100000 };
    for (int i = 0; i < MANY; i++)
        post(i, i);
    for (int i = 0; i < MANY; i++)
        assert_int_equal(complete(i * 7919 % MANY), i * 7919 % MANY);
    assert_int_equal(complete(5), -1);
    assert_int_equal(instr_mpi_untracked(), 0);
}

static void a_handle_reused_during_its_completion_keeps_both(void **state)
{
    (void)state;
    instr_mpi_concurrent = true;
    for (int first = 0; first < 3; first++) {
        uint32_t began[3];
        for (int i = 0; i < 3; i++) {
            post(1, i);
            began[i] = instr_mpi_generation;
        }
        for (int i = first; i < first + 3; i++)
            assert_int_equal(complete_as_of(1, began[i % 3]), i % 3);
    }
    assert_int_equal(complete(1), -1);
    instr_mpi_concurrent = false;
}

static void a_handle_completed_unseen_is_replaced(void **state)
{
    (void)state;
    for (int tag = 0; tag < 100000; tag++)
        post(2, tag);
    assert_int_equal(complete(2), 99999);
    assert_int_equal(complete(2), -1);
}

static void beside_threads_such_handles_do_not_fill_the_table(void **state)
{
    (void)state;
    instr_mpi_concurrent = true;
    for (int tag = 0; tag < 100000; tag++)
        post(5000, tag);
    assert_int_equal(complete(5000), 99999);
    assert_int_equal(instr_mpi_untracked(), 0);
}

enum { THREADS = 4, POOL = 2048, ROUNDS = 200, BATCH = POOL / THREADS / 2 };

static bool taken[POOL];

static int take_handle(unsigned *seed)
{
    for (;;) {
        *seed = *seed * 1103515245 + 12345;
        int handle = (int)(*seed >> 16) % POOL;
        if (!__atomic_exchange_n(&taken[handle], true, __ATOMIC_ACQUIRE))
            return handle;
    }
}

/* As in MPI, a handle is free for others before its slot is released. Returns the mix-ups. */
static void *share_pool(void *argument)
{
    unsigned seed = (unsigned)(uintptr_t)argument;
    int own = (int)seed * BATCH;
    uintptr_t wrong = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int handles[BATCH];
        for (int i = 0; i < BATCH; i++)
            post(handles[i] = take_handle(&seed), own + i);
        uint32_t began = __atomic_load_n(&instr_mpi_generation, __ATOMIC_ACQUIRE);
        for (int i = 0; i < BATCH; i++)
            __atomic_store_n(&taken[handles[i]], false, __ATOMIC_RELEASE);
        sched_yield();
        for (int i = 0; i < BATCH; i++)
            wrong += complete_as_of(handles[i], began) != own + i;
    }
    return (void *)wrong;
}

static void threads_that_share_a_pool_get_their_own_slots(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    instr_mpi_concurrent = true;
    for (uintptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, share_pool, (void *)i), 0);
    for (int i = 0; i < THREADS; i++) {
        void *wrong;
        pthread_join(threads[i], &wrong);
        assert_null(wrong);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_open_requests_are_all_found),
        cmocka_unit_test(a_handle_reused_during_its_completion_keeps_both),
        cmocka_unit_test(a_handle_completed_unseen_is_replaced),
        cmocka_unit_test(beside_threads_such_handles_do_not_fill_the_table),
        cmocka_unit_test(threads_that_share_a_pool_get_their_own_slots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
