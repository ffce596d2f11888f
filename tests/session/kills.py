"""Kills jobs at random moments, sealing included. As a program, it does so 200 times."""
import collections
import random
import shutil
import time

from harness import Installation, Job
from harness.job import kill_session

WORK_SECONDS = 0.05


def kill_one(job, chance):
    """Returns what the kill left of each rank."""
    program = job.build("session/endings.c")
    process = job.start(*job.mpi_command(program, "work", WORK_SECONDS),
                        env={"INSTR_FLUSH": "10ms"})
    assert process.stdout.readline() == "ready\n"
    time.sleep(chance.uniform(0, 2.5 * WORK_SECONDS))
    kill_session(process.pid)
    job.finish(process, status=None)
    kill_session(process.pid)
    run = next((job.folder / "instr-results").iterdir())
    left = ["+".join(sorted(path.suffix for path in run.glob(f"rank-0000{rank}.*")))
            for rank in (0, 1)]
    report = job.report()
    assert report["run"]["ranks_measured"] == 2, left
    barriers = next(row for row in report["mpi"] if row["function"] == "MPI_Barrier")
    assert barriers["calls"] >= 200
    states = [rank["state"] for rank in report["ranks"]]
    assert report["run"]["complete"] == (states == ["finished", "finished"])
    shutil.rmtree(run)
    return [f"{state} {files}" for state, files in zip(states, left)]


if __name__ == "__main__":
    with Installation() as installation, Job(installation) as soak:
        seeded = random.Random(1)
        outcomes = collections.Counter(left for _ in range(200) for left in kill_one(soak, seeded))
    print("200 kills, each left a readable run. What was left of the ranks:")
    for outcome, count in outcomes.most_common():
        print(f"{count:5} {outcome}")
