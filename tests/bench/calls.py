"""Nanoseconds that each tool adds to an MPI call."""
import os
import re
from pathlib import Path

from bench.peers import PEER_SETTINGS, PEERS
from harness import Installation, Job

HERE = Path(__file__).resolve().parent
ROUNDS = int(os.environ.get("ROUNDS", 5))
PATTERNS = ["null MPI_Send", "Irecv, Isend, Waitall"]


def measure(job, program, preload, ranks=1):
    output = job.mpirun(*program, ranks=ranks, preload=preload, env=PEER_SETTINGS,
                        options=["--bind-to", "none" if ranks == 1 else "core"]).stdout
    return [float(word) for word in re.search(r"nanoseconds(.*)", output).group(1).split()]


def least_times(job, cases):
    """Interleaved, so that a busy spell of the machine does not fall on one case alone."""
    least = {}
    for _ in range(ROUNDS):
        for name, case in cases.items():
            times = measure(job, *case)
            least[name] = list(map(min, times, least.get(name, times)))
    return least


def print_row(label, cells):
    print(f"{label:<22}" + "".join(f"{cell:<32}" for cell in cells).rstrip())


def main(job):
    c_program = job.build(HERE / "calls.c")
    programs = {"C": [c_program], "Fortran": [job.build(HERE / "calls.f90")],
                "two threads": [c_program, "threads"]}
    tools = {"floor": job.build(HERE / "calls_floor.c", "-shared", "-fPIC"), "instr": True,
             **PEERS}
    cases = {("C", tool): (programs["C"], preload) for tool, preload in tools.items()}
    for name, program in programs.items():
        cases[name, "none"], cases[name, "instr"] = (program, False), (program, True)
    pairs = [job.build(HERE / "pairs.c")]
    for tool, preload in {"none": False, "instr": True, **PEERS}.items():
        cases["pairs", tool] = (pairs, preload, 2)
    least = least_times(job, cases)

    def added(program, tool):
        return [time - bare for time, bare in zip(least[program, tool], least[program, "none"])]

    def print_added(label, costs, base, base_name):
        print_row(label, [f"+{cost:.1f} ns, {cost / unit:.2f} x {base_name}"
                          for cost, unit in zip(costs, base)])

    print_row("Cost per MPI call", PATTERNS)
    print_row("no tool", [f"{time:.1f} ns" for time in least["C", "none"]])
    for tool in tools:
        print_added(tool, added("C", tool), added("C", "floor"), "floor")
    for name in "Fortran", "two threads":
        print_added(f"instr, {name}", added(name, "instr"), added("C", "instr"), "C")
    print_row("On 2 ranks", ["ping-pong, one way", "MPI_Allreduce"])
    print_row("no tool", [f"{time:.1f} ns" for time in least["pairs", "none"]])
    for tool in "instr", *PEERS:
        print_row(tool, [f"{cost:+.1f} ns" for cost in added("pairs", tool)])


if __name__ == "__main__":
    with Installation() as installation, Job(installation) as scratch:
        main(scratch)
