"""The loader, descriptors, the environment and the C library stay the program's to rely on."""
import pytest

SHARED = ("-shared", "-fPIC")
SOURCE = "session/shared_state.c"


def play(job, scenario, status=0, also_preload="", **env):
    program = job.build(SOURCE, "-DWITHOUT_MPI", *job.installation.libinstr_flags, compiler="cc")
    done = job.run(program, scenario, status=status, timeout=30,
                   env={"LD_PRELOAD": f"{job.installation.preload} {also_preload}", **env})
    assert len(job.rank_files()) == 1
    return done


@pytest.fixture
def library(job):
    return job.build(SOURCE, "-DWITHOUT_MPI", "-DLIBRARY", *SHARED, compiler="cc")


def test_the_start_while_a_constructor_waits_for_a_thread(job, library):
    assert play(job, "start-while-loading", LIBRARY=library).stdout == "done\n"


def test_exit_from_a_constructor(job, library):
    done = play(job, "load", status=3, LIBRARY=library, EXIT=1, INSTR_PLUGINS="kokkos")
    assert "gave up" not in done.stderr
    assert job.report()["ranks"][0]["state"] == "exited"


@pytest.mark.parametrize("refused", ["-1", "SYS_close_range", "SYS_close_range,SYS_unshare"])
def test_flushes_take_none_of_the_programs_descriptors(job, refused):
    zone = job.folder / "sys/class/powercap/intel-rapl:0"
    zone.mkdir(parents=True)
    (zone / "energy_uj").write_text("1\n")
    kernel = job.build("session/system_calls.c", f"-DREFUSED={refused}", "-Wl,--as-needed", *SHARED)
    done = play(job, "numbers", also_preload=kernel, INSTR_FLUSH="1ms", INSTR_RUN_ID="named",
                INSTR_PLUGINS="energy,network", INSTR_ENERGY_ROOT=job.folder,
                **({"SHARED_TABLE": 1} if "unshare" in refused else {}))
    assert done.stdout == "done\n" and "warning" not in done.stderr
    assert job.rows("os/process")[0]["resident_memory"] > 0


def test_a_new_thread_does_not_read_the_environment(job):
    plugin = job.build("plugins/witness.c", *SHARED, name="witness.so")
    events = ["witness::microseconds", "software/config=2/"]
    play(job, "environment", INSTR_PLUGIN_PATH=plugin.parent, INSTR_EVENTS=",".join(events))
    assert {row["event"] for row in job.rows("counters/totals")
            if row["thread"] == 1 and row["value"] >= 0} == set(events)


def test_output_is_not_lost_when_the_last_thread_is_instrs(job):
    assert play(job, "last-thread").stdout == "buffered\n"


def test_a_sample_does_not_enter_memory_hooks(job):
    play(job, "work", INSTR_SAMPLE="1000Hz")
    assert sum(row["samples"] for row in job.rows("sampler/profile")) > 10
