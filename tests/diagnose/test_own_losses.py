"""What a rank loses by itself: in files, in page faults and blocked."""
import functools
import re

import pytest
from pytest import approx

from diagnose.runs import run, summary
from harness import SOURCE, assert_rate, undisturbed

# mode: kind, ranks, what the text says, and what the finding's line holds
PLANTED = {
    "small_writes": ("io", [0, 1], "of 64 B on average", "pwrite"),
    "one_writer": ("io", [0], "The other ranks take no part", "pwrite"),
    "syncs": ("io", [0, 1], "sync less often", "fsync"),
    "opens": ("io", [0, 1], "keep them open", "open"),
    "text": ("io", [0, 1], "binary format", "fprintf"),
    "naps": ("blocked", [0, 1], "asleep", "usleep"),
}
OWN_KINDS = {"io", "page_faults", "blocked"}


def run_mode(job, *arguments, **how):
    """Also returns the program's own figures: the time in that function, and of its steps."""
    program = job.build("own_losses.c", "-fno-optimize-sibling-calls", "-pthread")
    output, report = run(job, program, *arguments, **how)
    return (*map(float, output.split()), report)


def own_findings(report):
    return [finding for finding in report["findings"] if finding["kind"] in OWN_KINDS]


@pytest.mark.parametrize("mode", PLANTED)
def test_function_line_cost_and_saving(job, mode):
    kind, ranks, words, call = PLANTED[mode]
    lines = (SOURCE / "tests/apps/own_losses.c").read_text().splitlines()

    @functools.cache
    def twin():
        with undisturbed():
            _, took, report = run_mode(job, mode, "mended")
        assert report["findings"] == []
        return took

    def planted():
        mended = twin()
        lost, took, report = run_mode(job, mode)
        assert summary(own_findings(report)) == [(kind, ranks, mode)], report["findings"]
        finding, = own_findings(report)
        assert report["findings"][0]["function"] == mode, report["findings"]
        if mode == "syncs" and report["time"]["blocked_s"] < lost / 4:
            pytest.skip("fsync does not wait on this file system")
        assert words in finding["text"] and call in lines[finding["line"] - 1]
        # The disk's own threads keep a rank that has synced from its CPU, which is placement.
        slack = 0.15 if mode == "syncs" else 0
        assert finding["cost_s"] == approx(lost, rel=0.1 + slack)
        assert finding["saving_s"] == approx(took - mended, rel=0.2 + slack)

    assert_rate([twin, planted, planted], most_failures=1)


def test_page_faults_go_when_the_cure_is_applied(job):
    def check():
        lost, took, report = run_mode(job, "scratch")
        first = report["findings"][0]
        assert summary([first]) == [("page_faults", [0, 1], "touch")]
        cure = dict(re.findall(r"(MALLOC_\w+)=(\d+)", first["text"]))
        left, cured, report = run_mode(job, "scratch", env=cure)
        assert own_findings(report) == []
        assert first["cost_s"] == approx(lost - left, rel=0.2)
        assert first["saving_s"] == approx(took - cured, rel=0.25)

    assert_rate([check] * 3, most_failures=1)


def test_memory_that_the_program_maps_itself_gets_no_cure_for_malloc(job):
    def check():
        finding, = own_findings(run_mode(job, "remaps", ranks=1)[2])
        assert finding["kind"] == "page_faults" and "Map the memory" in finding["text"]

    assert_rate([check] * 2, most_failures=1)


@pytest.mark.parametrize("source", ["formatted.f90", "formatted.cpp"])
def test_formatted_output_counts_if_it_goes_to_a_file(job, source):
    program = job.build(source, "-fno-optimize-sibling-calls")

    def check():
        report = run(job, program, ranks=1)[1]
        finding, = own_findings(report)
        assert "dump" in str(finding["function"]) and "binary format" in finding["text"]
        assert finding["cost_s"] > 0.6 * report["time"]["total_s"]

    assert_rate([check] * 2, most_failures=1)
    assert own_findings(run(job, program, "to a string", ranks=1)[1]) == []


@pytest.mark.parametrize("mode", ["first_use", "delegates"])
def test_what_is_no_loss(job, mode):
    report = run_mode(job, mode, ranks=1, timed=True)[2]
    assert report["time"]["kernel_s" if mode == "first_use" else "blocked_s"] > 0.02
    assert own_findings(report) == []
