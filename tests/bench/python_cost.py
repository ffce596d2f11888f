"""What Python's frames add to a sample, and instr to a call of mpi4py."""
import sys

from harness import Installation, Job

ROUNDS = 5
DELIVERY_US = 15  # what the estimate adds for the signal itself
CALLS = """
import time
from mpi4py import MPI
def main(comm=MPI.COMM_WORLD, out=bytearray(8), into=bytearray(8)):
    for _ in range(200):
        start = time.perf_counter_ns()
        for _ in range(500):
            %s
        yield (time.perf_counter_ns() - start) / 500
print(min(main()))
"""
PATTERNS = {"null Send": "comm.Send(out, MPI.PROC_NULL)",
            "Sendrecv to self": "comm.Sendrecv(out, 0, 0, into, 0, 0)"}
SAMPLED = """
from mpi4py import MPI
def descend(depth):
    return descend(depth - 1) if depth else sum(i for i in range(10000000))
descend(8)
"""


def script(job, text):
    (job.folder / "script.py").write_text(text)
    return "script.py"


def sample_cost(job, plugins, number):
    output = f"samples{plugins}{number}"
    job.mpirun(sys.executable, script(job, SAMPLED), ranks=1,
               env={"INSTR_PLUGINS": plugins, "INSTR_OUTPUT": output})
    part, = (part for part in job.report(output)["overhead"]["parts"] if part["part"] == "samples")
    return part["time_s"] / part["count"] * 1e6 - DELIVERY_US


def main():
    with Installation() as installation, Job(installation) as job:
        for name, call in PATTERNS.items():
            rounds = [[float(job.mpirun(sys.executable, script(job, CALLS % call), ranks=1,
                                        preload=preload).stdout) for preload in (False, True)]
                      for _ in range(ROUNDS)]
            bare, measured = map(min, zip(*rounds))
            print(f"mpi4py, {name}: bare {bare:.0f} ns, instr {measured:.0f} ns; "
                  f"ratio {measured / bare:.2f} (target 1.25)")
        rounds = [[sample_cost(job, plugins, number) for plugins in ("-python", "python")]
                  for number in range(ROUNDS)]
        native, both = map(min, zip(*rounds))
        print(f"a sample's handler, with 10 Python frames: {both:.1f} us against "
              f"{native:.1f} us; ratio {both / native:.2f} (target 2)")


if __name__ == "__main__":
    main()
