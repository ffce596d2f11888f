"""`make check-pmu`. The name keeps it out of `make check`, which needs no emulator."""
import base64
import io
import re
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from pmu.guest import EXAMPLES, UNIT_TESTS, Guest
from wall.timed import assert_phases, assert_states_add_up, timers_in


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


def test_validation_passes_on_cycles_and_instructions(steps):
    rows = {name: (status, int(measured), int(expected)) for name, status, measured, expected
            in map(str.split, output_of(steps, "validate").strip().splitlines())}
    for name in "instructions@0", "cycles@0", "cycles@1000000", "page-faults@0", "page-faults@100":
        assert rows[name][0] == "ok", rows
    assert rows["cycles@0"][1] == pytest.approx(2 * 18e6, rel=0.001)
    # The emulator accepts the code of a branch event, and counts nothing.
    assert rows["PAPI_BR_INS@0"] == ("wrong", 0, 40000000)


def test_the_neoverse_presets_encode(steps):
    """Only an arm64 libpfm4 has their tables."""
    assert re.search(r"PASSED +\] [1-9]", output_of(steps, "unit_encodings"))


def test_a_refused_user_is_told_the_cure(steps):
    status, output = steps["refused"]
    assert status == 1
    assert "perf_event_paranoid is 3" in output and "perf_event_paranoid=2" in output


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_use_the_hardware(steps, name):
    assert re.search(r"(cycles|instructions)\b.*\b[1-9]", output_of(steps, name))


@pytest.fixture(scope="module")
def mpi_run(steps, shared_job):
    """The guest's journals, sealed by the host's command."""
    assert output_of(steps, "job").count("total 20\n") == 2
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(output_of(steps, "results")))) as results:
        results.extractall(shared_job.folder)
    shared_job.user = None  # the programs, with their symbols, are in the build tree
    shared_job.instr("seal")
    return shared_job


def test_mpi_ranks_count_their_cycles_and_instructions(mpi_run):
    report = mpi_run.report()
    assert report["run"]["complete"] and report["run"]["ranks_measured"] == 2
    assert {row["function"]: row["calls"] for row in report["mpi"]}["MPI_Allreduce"] == 20
    for rank in report["ranks"]:
        instructions = rank["counters"]["instructions"]
        assert 300e6 <= instructions <= 330e6
        assert rank["counters"]["cycles"] == pytest.approx(2 * instructions, rel=0.001)


def test_mpi_samples_on_cycles_have_whole_stacks(mpi_run):
    lines = mpi_run.instr("export", "--format", "folded", "--event", "cycles").stdout.splitlines()
    cycles = {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}
    assert not [stack for stack in cycles if "incomplete" in stack or "no unwind" in stack]
    for function, instructions in ("larger", 200e6), ("smaller", 100e6):
        whole = sum(count for stack, count in cycles.items()
                    if re.fullmatch(f"_start;.*;main;step;{function};spin", stack))
        assert whole == pytest.approx(2 * 2 * instructions, rel=0.1)  # 2 ranks, 2 cycles each


@pytest.mark.parametrize("program", ["phases", "phases_O0"])
def test_each_phase_has_its_own_time(steps, mpi_run, program):
    report = mpi_run.report(program)
    assert_phases(report, timers_in(output_of(steps, program)))
    assert_states_add_up(report)


def test_instr_yields_to_a_program_that_takes_every_counter(steps, mpi_run):
    def own_counts(step):
        return map(int, re.search(r"own (\d+) (\d+) (\d+)", output_of(steps, step)).groups())
    count, enabled, running = own_counts("own_counters")
    assert running == enabled and 100e6 <= count < 105e6
    # Without the preloaded library instr cannot notice, and the two take turns.
    count, enabled, running = own_counts("own_counters_unseen")
    assert running < 0.7 * enabled and count < 70e6

    report = mpi_run.report("yielded")
    instructions, _, clock = report["counters"]
    assert instructions["partial"] and not instructions["estimated"] and not clock["partial"]
    assert 50e6 <= instructions["value"] < 55e6
    assert instructions["coverage"] == pytest.approx(1 / 3, abs=0.06)
    assert [(m["value"], m["partial"]) for m in report["metrics"] if m["name"] == "ipc"] == [
        (pytest.approx(0.5, rel=0.01), True)]


def test_waits_outlast_stops(steps):
    assert "done" in output_of(steps, "waits")
