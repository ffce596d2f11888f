"""Jobs that a real Slurm starts, places and ends."""
import pytest

from events.support import CPUS, affinities, cores_of, cpus_in
from harness.job import wait_until
from report.reporting import status_when
from slurm.cluster import NODES, PAUSE, Cluster


@pytest.fixture(scope="module")
def cluster(shared_job):
    return Cluster(shared_job)


def measured(job, program):
    return f"{job.installation.instr} run {job.build(program)}"


def submit(cluster, job, script, *options):
    done = cluster.run(job, "sbatch", "--parsable", "--nodes=2", *options, "--wrap", script)
    return done.stdout.strip()


def wait_for_state(cluster, job, number, state):
    ask = "squeue", "--noheader", "--states=all", f"--jobs={number}", "--format=%T"
    wait_until(lambda: cluster.run(job, *ask).stdout.strip() == state, PAUSE)


def runs(job):
    """The report's `run` of each folder of results."""
    return [job.report(folder)["run"] for folder in (job.folder / "instr-results").glob("run-*")]


def shows_cycle(status):
    """Until both ranks have flushed their waits, the cause is one rank."""
    return [cause["ranks"] for cause in status["causes"]] == [[0, 1]]


def test_preloading_through_srun(cluster, job):
    done = cluster.run(job, "srun", "-N2", "-n3", "--overcommit",
                       f"--export=ALL,LD_PRELOAD={job.installation.preload}",
                       job.build("affinity.c"))
    report = job.report()
    assert report["run"]["complete"] and report["run"]["ranks_measured"] == 3
    assert [rank["host"] for rank in report["ranks"]] == ["east", "east", "west"]
    assert [cpus_in(rank["cpus"]) for rank in report["ranks"]] == [
        threads[0] for threads in affinities(done.stdout)]
    assert {(pair["from"], pair["to"]): pair["on_node"] for pair in report["traffic"]} == {
        (0, 1): True, (1, 2): False, (2, 0): False}


@pytest.mark.skipif(len(cores_of(CPUS)) < 2, reason="needs two cores")
def test_unbound_tasks_share_the_cores_of_their_node(cluster, job):
    done = cluster.run(job, "srun", "-N2", "-n3", f"--mincpus={len(CPUS)}", "--whole",
                       "--cpu-bind=none",
                       *measured(job, "affinity.c").split())
    cpus = [threads[0] for threads in affinities(done.stdout)]
    assert cpus[0] | cpus[1] == cpus[2] == set(CPUS) and not cpus[0] & cpus[1]


@pytest.mark.parametrize("launcher", ["srun", "mpiexec"])
def test_each_launch_in_a_batch_job_is_a_run(cluster, job, launcher):
    launcher = job.installation.mpiexec if launcher == "mpiexec" else launcher
    step = f"{launcher} -n 2 {measured(job, 'affinity.c')}\n"
    wait_for_state(cluster, job, submit(cluster, job, step * 2, "--ntasks-per-node=1"), "COMPLETED")
    assert [(run["complete"], run["ranks"]) for run in runs(job)] == [(True, 2)] * 2
    assert tuple(rank["host"] for rank in job.report()["ranks"]) == NODES


def test_a_heterogeneous_job_is_one_run(cluster, job):
    part = ["-n1", *measured(job, "affinity.c").split()]
    cluster.run(job, "srun", "-w", "east", *part, ":", "-w", "west", *part)
    assert [(run["complete"], run["ranks"]) for run in runs(job)] == [(True, 2)]


def test_a_cancelled_job_explains_its_deadlock(cluster, job):
    number = submit(cluster, job, f"srun {measured(job, 'stuck.c')} cycle")
    status_when(job, shows_cycle)
    cluster.run(job, "scancel", number)
    wait_for_state(cluster, job, number, "CANCELLED")
    # From another host, only the lack of flushes shows that a rank has gone.
    wait_until(lambda: not job.report()["run"]["running"], PAUSE)
    report = job.report()
    assert report["run"]["states"] == {"killed": 2}
    assert [finding["ranks"] for finding in report["findings"]
            if finding["kind"] == "deadlock"] == [[0, 1]]


def test_a_requeued_job_keeps_its_first_run(cluster, job):
    number = submit(cluster, job, f"""
        [ -z "$SLURM_RESTART_COUNT" ] || exec srun {measured(job, 'affinity.c')}
        srun {measured(job, 'stuck.c')} cycle""", "--requeue")
    status_when(job, shows_cycle)
    cluster.run(job, "scontrol", "requeue", number)
    wait_for_state(cluster, job, number, "PENDING")
    # Slurm would wait two minutes, and refuses a start in the second that it ended the last.
    cluster.run(job, "scontrol", "update", f"JobId={number}", "StartTime=now+3")
    wait_for_state(cluster, job, number, "COMPLETED")
    assert sorted((run["complete"], run["ranks_measured"]) for run in runs(job)) == [
        (False, 2), (True, 2)]
