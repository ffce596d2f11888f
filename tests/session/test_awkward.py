"""Small stacks, the loader's lock, slow disks and full pools cost neither the job nor the run."""
import shutil

import h5py
import pytest

from harness import SOURCE

SHARED = ("-shared", "-fPIC")


@pytest.fixture
def program(job):
    return job.build("session/awkward.c", *job.installation.libinstr_flags)


def test_a_thread_that_fills_a_small_stack_is_sampled(job, program):
    job.mpirun(program, "small-stack", ranks=1, preload=False)
    job.mpirun(program, "small-stack", ranks=1)
    spent = {row["name"]: row["total_s"] for row in job.report()["functions"]}
    assert spent["fill_stack_and_work"] > 0.05


def test_a_new_thread_does_not_need_the_loaders_lock(job, program):
    plugin = job.build("plugins/witness.c", *SHARED, name="witness.so")
    library = job.build("session/awkward.c", "-DLIBRARY", *SHARED)
    job.mpirun(program, "constructor", ranks=1, timeout=40,
               env={"LIBRARY": library, "INSTR_PLUGINS": f"{library}.missing,{plugin}",
                    "INSTR_EVENTS": "witness::microseconds"})
    [thread] = [row["thread"] for row in job.rows("core/threads") if row["kind"] == "application"]
    [counted] = [row for row in job.rows("counters/totals") if row["thread"] == thread]
    assert counted["value"] >= 0


def test_the_measurement_ends_while_a_flush_waits_for_the_disk(job, program):
    disk = job.build("session/system_calls.c", "-DSLOW_DISK", *SHARED)
    result = job.mpirun(program, "sync", ranks=1, preload=f"{job.installation.preload}:{disk}",
                        env={"INSTR_FLUSH": "10ms"})
    assert "warning" not in result.stderr
    report = job.report()
    assert report["run"]["complete"] and len(job.rank_files()) == 1
    assert [row["calls"] for row in report["mpi"] if row["function"] == "MPI_Barrier"] == [1]


def test_the_last_flush_makes_up_for_a_sync_that_found_the_disk_full(job):
    nfs = job.build("session/system_calls.c", "-DREFUSED=SYS_fdatasync", "-DREASON=ENOSPC", *SHARED)
    job.mpirun(job.build("session/endings.c"), "work", 0.95, ranks=1,
               preload=f"{job.installation.preload}:{nfs}")
    assert job.report()["run"]["complete"] and len(job.rank_files()) == 1


def test_libraries_keep_their_names_when_regions_have_used_up_the_strings(job, program):
    library = job.build("sampled_library.c", *SHARED)
    job.mpirun(program, "names", ranks=1, env={"LIBRARY": library})
    assert "[other]" in {row["path"] for row in job.rows("core/regions")}
    assert str(library) in {row["path"] for row in job.rows("core/modules")}


@pytest.mark.parametrize("scenario", ["remove", "move"])
def test_a_lost_folder_is_made_again(job, program, scenario):
    result = job.mpirun(program, scenario, ranks=1, env={"INSTR_FLUSH": "1000s"})
    assert "warning" not in result.stderr
    report = job.report()
    assert report["run"]["complete"] and [row["calls"] for row in report["regions"]] == [2] * 250
    assert len(job.rows("core/region_events")) >= 250


def test_a_journal_that_another_host_removed_costs_only_its_logs(job, program):
    nfs = job.build("session/system_calls.c", "-DREFUSED=SYS_pread64", "-DREASON=ESTALE", *SHARED)
    job.mpirun(program, "remove-journal", ranks=1, preload=f"{job.installation.preload}:{nfs}",
               env={"INSTR_FLUSH": "1000s"})
    assert [row["calls"] for row in job.report()["regions"]] == [2] * 250
    with h5py.File(job.rank_files()[0]) as file:
        assert file["core/region_events"].attrs["table"]["lost"] == 250


def test_floating_point_traps_are_not_set_off(job, program):
    (job.folder / "own.metrics").write_text((SOURCE / "tests/events/own.metrics").read_text())
    events = "ipc,cache,branch,flops,memory,tlb,PAPI_TOT_INS,task-clock,page-faults"
    job.mpirun(program, "traps", env={"INSTR_EVENTS": events, "INSTR_METRICS": "own.metrics"})
    assert job.report()["run"]["complete"]


def test_a_long_journal_is_shrunk_before_it_is_sealed(job, program):
    # Without the command beside the library, the journal stays as sealing would have got it.
    shutil.copytree(job.installation.lib, job.folder / "lib", symlinks=True)
    if shutil.which("instr", path="/usr/local/bin:/usr/bin"):
        pytest.skip("an installed instr would seal the journal")
    result = job.mpirun(program, "repeat", ranks=1, preload=job.folder / "lib/libinstr-mpi.so",
                        env={"LD_LIBRARY_PATH": job.folder / "lib"})
    [journal] = job.folder.glob("instr-results/*/*.journal")
    assert journal.stat().st_size < int(result.stdout.split()[0]) / 4
    report = job.report()
    assert report["run"]["complete"]
    assert [row["calls"] for row in report["regions"]] == [400] * 250


def test_a_program_with_address_sanitizer_runs(job):
    program = job.build("session/endings.c", "-fsanitize=address")
    env = {"ASAN_OPTIONS": "detect_leaks=0"}  # MPI's
    if job.mpirun("setarch", "-R", program, "finish", ranks=1, env=env, preload=False,
                  status=None).returncode:
        pytest.skip("AddressSanitizer does not work here")
    job.mpirun("setarch", "-R", program, "finish", ranks=1, env=env)
    assert job.report()["run"]["complete"]
