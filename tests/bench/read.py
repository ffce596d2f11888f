"""`make bench-read`: builds and runs read.c, if PAPI is installed."""
import subprocess

from harness import SOURCE, Installation, Job

if subprocess.run(["pkg-config", "--exists", "papi"]).returncode:
    print("bench-read is skipped: install libpapi-dev")
else:
    with Installation() as installation, Job(installation) as job:
        program = job.build(SOURCE / "tests/bench/read.c", *installation.libinstr_flags, "-lpapi",
                            compiler="cc")
        print(job.run(program).stdout, end="")
