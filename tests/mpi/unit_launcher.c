/* Launchers that the tests cannot run, by the variables that they set. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <launcher.h>
#include <stdlib.h>

static int clear_environment(void **state)
{
    (void)state;
    return clearenv();
}

static struct instr_layer_launch describe(int rank, int ranks, char *key)
{
    struct instr_layer_launch launch = {.rank = rank, .ranks = ranks};
    instr_mpi_launcher_describe(&launch, key);
    return launch;
}

static void be_slurm_task(const char *step, const char *task, const char *node, const char *local)
{
    setenv("SLURM_JOB_ID", "812", 1);
    setenv("SLURM_STEP_ID", step, 1);
    setenv("SLURM_STEP_NUM_TASKS", "11", 1);
    setenv("SLURM_STEP_TASKS_PER_NODE", "4(x2),3", 1);
    setenv("SLURM_PROCID", task, 1);
    setenv("SLURM_NODEID", node, 1);
    setenv("SLURM_LOCALID", local, 1);
}

static void slurm_steps_have_one_key_each(void **state)
{
    (void)state;
    char first[INSTR_MPI_KEY_SIZE], second[INSTR_MPI_KEY_SIZE];
    be_slurm_task("0", "5", "1", "1");
    struct instr_layer_launch launch = describe(5, 11, first);
    assert_int_equal(launch.node_rank, 1);
    assert_int_equal(launch.node_ranks, 4);
    be_slurm_task("0", "10", "2", "2");
    assert_int_equal(describe(10, 11, second).node_ranks, 3);
    assert_string_equal(first, second);
    be_slurm_task("1", "10", "2", "2");
    assert_string_not_equal(describe(10, 11, second).key, first);
}

static void slurm_variables_of_a_daemon_are_ignored(void **state)
{
    (void)state;
    char key[INSTR_MPI_KEY_SIZE];
    be_slurm_task("0", "1", "1", "0");
    struct instr_layer_launch launch = describe(1, 64, key);
    assert_null(launch.key);
    assert_int_equal(launch.node_rank, -1);
    assert_int_equal(launch.node_ranks, -1);
}

static void damaged_task_lists_give_no_place(void **state)
{
    (void)state;
    static const char *const lists[] = {"", ",", "4(x", "4(x-3),", "x", "4", "99(x9)", "-1(x9)"};
    char key[INSTR_MPI_KEY_SIZE];
    be_slurm_task("0", "5", "2", "1");
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
        setenv("SLURM_STEP_TASKS_PER_NODE", lists[i], 1);
        assert_int_equal(describe(5, 11, key).node_ranks, -1);
    }
}

static void pmix_worlds_of_one_launch_differ(void **state)
{
    (void)state;
    char parent[INSTR_MPI_KEY_SIZE], child[INSTR_MPI_KEY_SIZE];
    setenv("PMIX_NAMESPACE", "prterun-host-77@1", 1);
    assert_non_null(describe(0, 2, parent).key);
    setenv("PMIX_NAMESPACE", "prterun-host-77@2", 1);
    assert_string_not_equal(describe(0, 2, child).key, parent);
}

static void assert_tells_launches_apart(const char *variable, const char *one, const char *other)
{
    char first[INSTR_MPI_KEY_SIZE], second[INSTR_MPI_KEY_SIZE];
    setenv(variable, one, 1);
    assert_non_null(describe(0, 2, first).key);
    assert_string_equal(describe(1, 2, second).key, first);
    setenv(variable, other, 1);
    assert_string_not_equal(describe(0, 2, second).key, first);
}

static void intel_launches_of_one_batch_job_differ(void **state)
{
    (void)state;
    setenv("MPI_LOCALRANKID", "0", 1);
    setenv("SLURM_JOB_ID", "812", 1);
    assert_tells_launches_apart("I_MPI_HYDRA_UUID", "5d0f0000-8c2e-1b11-e3f7-05007f00000a",
                                "6a0f0000-91d3-1b11-e3f7-05007f00000a");
}

static void flux_jobs_of_two_instances_differ(void **state)
{
    (void)state;
    setenv("FLUX_JOB_ID", "f2xy", 1);
    assert_tells_launches_apart("FLUX_JOB_ID_PATH", "/f7aa/f2xy", "/f9bb/f2xy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(slurm_steps_have_one_key_each, clear_environment),
        cmocka_unit_test_setup(slurm_variables_of_a_daemon_are_ignored, clear_environment),
        cmocka_unit_test_setup(damaged_task_lists_give_no_place, clear_environment),
        cmocka_unit_test_setup(intel_launches_of_one_batch_job_differ, clear_environment),
        cmocka_unit_test_setup(flux_jobs_of_two_instances_differ, clear_environment),
        cmocka_unit_test_setup(pmix_worlds_of_one_launch_differ, clear_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
