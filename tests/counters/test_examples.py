"""The examples in docs/examples, built against the installed files and run as an ordinary user."""
import re

import pytest

from harness import SOURCE


def build(job, name):
    return job.build(SOURCE / f"docs/examples/{name}.c", "-Wall", "-Wextra", "-Werror",
                     "-Wno-missing-field-initializers", *job.installation.libinstr_flags,
                     compiler="cc")


def run(job, name, *arguments):
    done = job.run(build(job, name), *arguments, status=None)
    if done.returncode and re.search("is refused|needs perf_event_open", done.stderr):
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stderr
    return done


def numbers(pattern, text):
    return [int(number) for number in re.findall(pattern, text)]


def test_groups_counts_what_exists_and_names_the_rest(job):
    done = run(job, "groups")
    for event in "instructions", "cache-references", "cache-misses", "branch-misses":
        assert (event in done.stdout) != (event in done.stderr)
    assert numbers(r"page-faults +(\d+)", done.stdout)[0] >= 4  # 8 MB, maybe in huge pages
    assert numbers(r"task-clock +(\d+)", done.stdout)[0] > 100000


def test_overflow_reports_both_events(job):
    by_time, by_faults = numbers(r"overflowed (\d+)", run(job, "overflow").stdout)
    assert by_time > 0 and by_faults > 0


def test_values_at_overflow_are_at_the_multiples(job):
    output = run(job, "values_at_overflow").stdout
    # The first call of the handler faults in pages of its own.
    threshold, margin = (5000000, 10000) if "cycles" in output else (20, 8)
    values = numbers(r"(\d+) after", output)
    assert len(values) == 5
    for multiple, value in enumerate(values, 1):
        assert 0 <= value - multiple * threshold <= margin


def test_histogram_finds_the_loop(job):
    output = run(job, "histogram").stdout
    assert numbers(r"(\d+) samples", output)[0] > 3 * numbers(r"(\d+) elsewhere", output)[0]


def test_attach_includes_the_commands_children(job):
    one, = numbers(r"\d+", run(job, "attach", "sh", "-c", "/bin/true; :").stdout)
    ten, = numbers(r"\d+", run(job, "attach", "sh", "-c", "/bin/true; " * 10 + ":").stdout)
    assert 3 * one < ten < 10 * one


@pytest.mark.parametrize("error, cure", [("EACCES", "is refused"), ("EPERM", "is refused"),
                                         ("ENOSYS", "allow that system call"),
                                         ("ENOENT", "allow that system call")])
def test_a_refusal_names_the_cure_and_gives_no_count(job, error, cure):
    refuse = job.build("refuse_perf.c", compiler="cc")
    done = job.run(refuse, error, build(job, "groups"), status=None)
    assert cure in done.stderr and done.stdout == ""
