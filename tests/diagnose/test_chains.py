"""Waiting that is passed on from rank to rank, with no collective at all."""
import functools

from diagnose.runs import run, summary
from harness import assert_rate

CHAINS = [("pipeline", 4, 0), ("pipeline", 8, 2), ("stencil", 9, 0), ("stencil", 16, 6),
          ("wavefront", 4, 1), ("wavefront", 16, 5)]


def test_the_root_comes_first(job):
    def check(shape, ranks, culprit):
        report = run(job, job.build("chains.c"), shape, culprit, ranks=ranks)[1]
        first = report["findings"][0]
        assert summary([first])[0][1:] == ([culprit], "extra_work"), (shape, report["findings"])
        assert first["cost_s"] > 0.6 * report["time"]["lost_s"], (shape, report["losses"])

    assert_rate([functools.partial(check, *chain) for chain in CHAINS], most_failures=1)
