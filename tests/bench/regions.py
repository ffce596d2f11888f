"""What a region's begin and end cost, against two reads of the cycle counter."""
from harness import SOURCE, Installation, Job

CASES = [
    ("no measurement", [], {}),
    ("time only", ["measure"], {"INSTR_COUNTERS_REGIONS": "off"}),
    ("with the default counters", ["measure"], {}),
]
ROUNDS = 12  # a run is short, and a busy spell of the host can cover several

with Installation() as installation, Job(installation) as job:
    program = job.build(SOURCE / "tests/bench/regions.c", *installation.libinstr_flags,
                        compiler="gcc")
    rounds = [[job.run(program, *arguments, env=env).stdout.split() for _, arguments, env in CASES]
              for _ in range(ROUNDS)]
    print("\nA region's begin and end        ns   x two clock reads")
    for (name, _, _), runs in zip(CASES, zip(*rounds)):
        floor, region = (min(float(run[i]) for run in runs) for i in (0, 1))
        print(f"  {name:26}{region:7.1f}{region / floor:8.2f}")
