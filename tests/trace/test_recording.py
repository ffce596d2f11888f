"""How a trace ends, and what the report then says."""
import os
import struct

import pytest

from harness import statistical
from harness.archives import calls, export, of_kind

ON = {"INSTR_TRACE": "on"}


@pytest.fixture
def program(job):
    return job.build("traced.c", *job.installation.libinstr_flags)


def traces(job):
    return sorted(job.folder.rglob("rank-*.trace"))


def why_inexact(job, *path):
    report = job.report(*path)
    assert report["time"]["wait_exact"] is False
    assert "exact, from" not in job.instr("report", *path).stdout
    note, = [note["text"] for note in report["quality"] if note["kind"] == "unused_trace"]
    return note


def test_the_account_of_a_whole_trace_is_exact(job, program):
    job.mpirun(program, "late", 500, env=ON)
    report = job.report()
    assert report["time"]["wait_exact"] is True
    assert "exact, from the whole trace" in job.instr("report").stdout
    assert sum(loss["cost_s"] for loss in report["losses"]) == \
        pytest.approx(report["time"]["lost_s"], abs=1e-6)

    job.instr("merge", "-o", "exact.h5")
    assert "waiting (estimated)" not in job.instr("diff", "exact.h5", "exact.h5").stdout

    archive = export(job)
    sent = [event.time for event in of_kind(archive, "MpiSend") if event.msg_tag == 0]
    began = [event.time for event in of_kind(archive, "Enter") if event.region.name == "MPI_Recv"]
    ended = [event.time for event in of_kind(archive, "MpiRecv")]
    waited = sum(max(send - start, 0) for send, start, end in zip(sent, began, ended)
                 if end - start >= 2048) / 1e9
    sites = {site["function"]: site for site in report["mpi_sites"]}
    assert len(sent) == len(began) == 490
    assert sites["MPI_Recv"]["wait_s"] == pytest.approx(waited, rel=0.01)
    assert sites["MPI_Test"]["wait_instances"] <= 10 <= sites["MPI_Test"]["calls"]

    path = traces(job)[1]
    whole = path.read_bytes()
    for content, reason in [
            (whole[:-1], "rank 1 stops before the rank's end"),
            (whole[:len(whole) // 2] + bytes(70000), "rank 1 is damaged"),
            (whole[:8] + struct.pack("<I", 2) + whole[12:], "needs a newer instr"),
            (traces(job)[0].read_bytes(), "rank 1 is from another run")]:
        path.write_bytes(content)
        assert reason in why_inexact(job)
    path.unlink()
    assert "rank 1 is missing" in why_inexact(job)
    assert "waiting (estimated)" in job.instr("diff", "exact.h5", "instr-results").stdout
    assert "a rank without a trace has only the kept windows" in \
        job.instr("export", "-f", "perfetto", "-o", "/dev/null").stderr


@statistical
def test_a_loop_of_tests_that_is_taken_up_again_waits_in_both_parts(job, program):
    job.mpirun(program, "resumed", 15, env=ON)
    assert sum(row["calls"] for row in job.rows("waits/totals", 0) if row["in_vain"]) >= 10
    [site] = [site for site in job.report()["mpi_sites"] if site["function"] == "MPI_Test"]
    assert site["unsplit_s"] < 0.03 * site["wait_s"]
    assert site["wait_s"] == pytest.approx(15 * 0.0197, rel=0.1)


def test_traces_are_found_after_the_run_has_moved(job, program):
    job.mpirun(program, "late", 50, env={**ON, "INSTR_OUTPUT": "first/a"})
    cached = {"XDG_CACHE_HOME": job.folder / "cache"}

    def has_all_calls(*paths):
        job.instr("report", *paths, env=cached)
        return "only" not in job.instr("export", *paths, "-f", "perfetto", env=cached).stderr

    run = traces(job)[0].parent
    (job.folder / "first/b").mkdir()
    for path in list(run.glob("rank-00001.*")):
        path.rename(job.folder / "first/b" / path.name)
    assert has_all_calls("first/a", "first/b")
    job.instr("merge", "first/a", "first/b", "-o", "profile.h5")
    (job.folder / "second").mkdir()
    for name in "first", "profile.h5":
        (job.folder / name).rename(job.folder / "second" / name)
    assert has_all_calls("second/first/a", "second/first/b") and has_all_calls("second/profile.h5")
    traces(job)[0].unlink()
    assert not has_all_calls("second/first/a", "second/first/b")


def test_the_cap_ends_the_trace_and_nothing_else(job, program):
    done = job.mpirun(program, "flood", 100000, ranks=1,
                      env={"INSTR_TRACE": " Yes ", "INSTR_TRACE_MAX_SIZE": "1 mb"})
    assert "the trace ends early, at its cap of 1 MB" in done.stderr
    assert 0.95 * 2**20 < traces(job)[0].stat().st_size <= 2**20
    assert "reached its cap" in why_inexact(job)
    assert sum(row["calls"] for row in job.rows("mpi/sites")) == 300000
    done = job.instr("export", "-f", "perfetto")
    assert "only some, as the trace of rank 0 reached its cap" in done.stderr
    assert done.stdout.count('"cat":"call"') > 2**20 / 16


def test_a_kill_leaves_all_up_to_the_last_flush(job, program):
    job.mpirun(program, "killed", 100, ranks=1, env={"INSTR_PLUGINS": "trace"}, status=None)
    assert "stops before the rank's end" in why_inexact(job)
    job.instr("seal")
    assert calls(export(job), 0) == {"MPI_Irecv": 100, "MPI_Isend": 100, "MPI_Waitall": 100,
                                     "last": 1, "MPI_Recv": 1}


def test_a_full_disk_costs_only_the_trace(job, program):
    (job.folder / "small").mkdir()
    if os.geteuid() != 0 or job.run("unshare", "--mount", "true", privileged=True,
                                    status=None).returncode:
        pytest.skip("making a small disk needs root and mount namespaces")
    command = " ".join(map(str, job.mpi_command(program, "flood", 300000, ranks=1)))
    done = job.run("unshare", "--mount", "sh", "-c",
                   f"mount -t tmpfs -o size=3M none small && {command} && cp -r small kept",
                   env={**ON, "INSTR_OUTPUT": "small"}, privileged=True)
    assert "cannot write the trace: No space left" in done.stderr
    assert job.report("kept")["ranks"][0]["state"] == "finished"
    assert "could not be written to its end" in why_inexact(job, "kept")


def test_an_unwritable_folder_does_not_hold_the_job_up(job, program):
    done = job.mpirun(program, "flood", 300000, ranks=1, env={**ON, "INSTR_OUTPUT": "/proc/none"})
    assert "cannot write the trace" in done.stderr and "keep up" not in done.stderr


def test_a_late_first_flush_holds_up_neither_the_job_nor_the_trace(job, program):
    plugin = job.build("plugins/late_flush.c", "-shared", "-fPIC", compiler="cc", name="late.so")
    done = job.mpirun(program, "flood", 300000, ranks=1, env={**ON, "INSTR_PLUGINS": plugin})
    assert "warning" not in done.stderr
    assert traces(job)[0].stat().st_size > 4 * 2**20


def test_bad_settings_are_refused(job):
    for option, message in [("--trace=perhaps", "(of on, off)"),
                            ("--trace-max-size=3", ""), ("--trace-max-size=9kB", "from 1MB")]:
        done = job.instr("run", option, "true", status=2 if message else 0)
        assert message in done.stderr
