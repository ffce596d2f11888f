"""Regions, mostly in programs without MPI."""
import pytest

from harness import statistical


def run(job, scenario, **how):
    program = job.build("session/regions.c", "-DWITHOUT_MPI", *job.installation.libinstr_flags,
                        compiler="gcc")
    return job.run(program, scenario, **how)


def by_path(job, column):
    totals = {}
    for row in job.rows("core/regions"):
        totals[row["path"]] = totals.get(row["path"], 0) + row[column]
    return totals


@statistical
def test_nested_regions_have_calls_time_and_counters(job):
    seconds = float(run(job, "nested").stdout.split()[0])
    assert by_path(job, "calls") == {"outer": 1, "outer/even": 5, "outer/odd": 5}
    time = by_path(job, "time")
    assert time["outer"] / 1e9 == pytest.approx(seconds, rel=0.1)
    assert 0.1e9 <= time["outer/odd"] <= time["outer"] - time["outer/even"]
    faults = {row["path"]: row["value"] for row in job.rows("counters/regions")
              if row["event"] == "page-faults"}
    assert 5000 <= faults["outer/even"] <= 5100 and faults["outer/odd"] < 100
    assert len(job.rows("core/region_events")) == 11
    report = job.report()
    assert (report["run"]["ranks"], report["run"]["complete"]) == (1, True)
    assert {row["name"]: row["calls"] for row in report["regions"]} == \
        {"outer": 1, "even": 5, "odd": 5}
    assert "outer" in job.instr("report").stdout


def test_regions_work_beside_a_preloaded_mpi_layer(job):
    job.mpirun(job.build("session/regions.c", *job.installation.libinstr_flags), "nested")
    assert {row["name"]: row["calls"] for row in job.report()["regions"]} == \
        {"outer": 2, "even": 10, "odd": 10}


def test_nothing_happens_without_a_measurement(job):
    program = job.build("session/regions.c", *job.installation.libinstr_flags)
    assert job.mpirun(program, "nested", preload=False).stderr == ""
    assert not (job.folder / "instr-results").exists()


def test_a_mismatched_end_is_reported_and_survived(job):
    result = run(job, "mismatched")
    assert by_path(job, "mismatches") == {"stray": 1, "a": 1, "a/b": 0, "c": 0}
    assert "'a' was ended while 'b' was open" in result.stderr
    assert "stray" in job.instr("report").stdout


def test_each_thread_has_its_own_nesting(job):
    run(job, "threads")
    assert by_path(job, "calls") == {"main": 1, "worker": 20, "left open": 20}


def test_countless_names_fold_and_keep_the_total(job):
    run(job, "countless")
    calls = by_path(job, "calls")
    assert sum(calls.values()) == 20000 and calls["[other]"] > 10000


def test_nesting_too_deep_folds(job):
    run(job, "deep")
    calls = by_path(job, "calls")
    assert len(calls) == 65 and calls["[other]"] == 1


def test_regions_around_the_measurement_are_no_mistake(job):
    assert "warning" not in run(job, "early").stderr
    assert by_path(job, "calls") == {}


def test_an_open_region_has_its_time_after_a_kill(job):
    run(job, "killed", status=-9, env={"INSTR_FLUSH": "20ms"})
    [region] = job.report()["regions"]
    assert (region["name"], region["calls"]) == ("endless", 1) and region["time_s"] > 0.1


def test_the_flusher_does_not_keep_a_finished_process_alive(job):
    run(job, "pthread_exit")
    assert job.report()["ranks"][0]["state"] == "exited"


def test_fortran(job):
    job.run(job.build("session/regions.f90", *job.installation.libinstr_flags, compiler="gfortran"))
    assert by_path(job, "calls") == {"outer": 1, "outer/inner": 3}


def test_a_program_under_a_leak_checker_keeps_its_exit_status(job):
    program = job.build("session/regions.c", "-DWITHOUT_MPI", "-fsanitize=leak",
                        *job.installation.libinstr_flags, compiler="gcc")
    assert "LeakSanitizer" not in job.run("setarch", "-R", program, "threads").stderr
    assert by_path(job, "calls")["worker"] == 20
