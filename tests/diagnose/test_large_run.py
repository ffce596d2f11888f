"""The synthetic run that the benchmarks merge."""
from harness import BUILD


def test_planted_slow_host_is_the_only_finding(job):
    written = job.run(BUILD / "tests/bench/synth-run", 200, "run", "--light", privileged=True)
    finding, = job.instr_report_as_root("run")
