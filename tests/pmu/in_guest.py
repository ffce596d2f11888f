"""`make check-pmu`. The name keeps it out of `make check`, which needs no emulator."""
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from guest import EXAMPLES, UNIT_TESTS, Guest


@pytest.fixture(scope="module")
def steps():
    guest = Guest()
    guest.build()
    guest.pack()
    with ThreadPoolExecutor() as pool:
        counters, mpi = pool.map(guest.boot, ["counters", "mpi"])
    return {**counters, **mpi}


def output_of(steps, name):
    status, output = steps[name]
    assert status == 0, output
    return output


@pytest.mark.parametrize("name", [*UNIT_TESTS, "reads_by_system_call"])
def test_unit_tests_pass_as_root_and_as_a_user(steps, name):
    output = output_of(steps, name)
    assert len(re.findall(r"PASSED +\] [1-9]", output)) == 2 and "SKIPPED" not in output, output


def test_a_user_space_read_takes_at_most_120_instructions(steps, capsys):
    line = re.search(r"a read of two counters takes (\d+).*", output_of(steps, "unit_hardware"))
    with capsys.disabled():
        print(f"\n{line[0]}")
    assert int(line[1]) <= 120


def test_a_refused_user_is_told_the_cure(steps):
    status, output = steps["refused"]
    assert status == 1
    assert "perf_event_paranoid is 3" in output and "perf_event_paranoid=2" in output


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_use_the_hardware(steps, name):
    assert re.search(r"(cycles|instructions)\b.*\b[1-9]", output_of(steps, name))
