"""instr stat, instr events and instr doctor."""
import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from events.support import PARANOID, copy_data, json_of, needs_perf, refusing_perf
from harness.job import wait_until

PYTHON = "/usr/bin/python3"
TOUCH = ("import mmap; m = mmap.mmap(-1, {0} * mmap.PAGESIZE, mmap.MAP_PRIVATE); "
         "m.madvise(mmap.MADV_NOHUGEPAGE); m[::mmap.PAGESIZE] = bytes({0})")


def touching(pages):
    return [PYTHON, "-S", "-c", TOUCH.format(pages)]


def is_waiting(process):
    """Whether it has opened its counters and gone to sleep."""
    folder = Path(f"/proc/{process.pid}")
    try:
        return (any("perf_event" in os.readlink(fd) for fd in (folder / "fd").iterdir())
                and "poll" in (folder / "wchan").read_text())
    except FileNotFoundError:  # it closed a file meanwhile
        return False


# ---- stat ----

@needs_perf
def test_stat_counts_a_command_and_its_children(job):
    few = json_of(job, "stat", "-e", "page-faults", "--", *touching(1))
    many = json_of(job, "stat", "-e", "page-faults", "--", "timeout", "60", *touching(20001))
    assert 19900 < many["counters"]["page-faults"] - few["counters"]["page-faults"] < 20500
    assert many["unavailable"] == {} and many["estimated"] == []
    assert 0 < many["cpu_s"] <= many["real_s"] * 1.05


@needs_perf
@pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
def test_stat_agrees_with_perf(job):
    ours = json_of(job, "stat", "-e", "page-faults:u", "--", *touching(5000))["counters"]
    theirs = job.run("perf", "stat", "-x,", "-e", "page-faults:u", "--", *touching(5000)).stderr
    assert ours["page-faults:u"] == pytest.approx(int(theirs.split(",")[0]), rel=0.01)


@needs_perf
def test_stat_lists_every_default_event_and_never_gives_0_for_unavailable(job):
    sleeps = "import time\nfor _ in range(50): time.sleep(0.001)"
    result = json_of(job, "stat", "--", PYTHON, "-S", "-c", sleeps)
    assert list(result["counters"]) == ["cycles", "instructions", "cache-misses", "branch-misses",
                                        "task-clock", "page-faults", "context-switches"]
    for name, value in result["counters"].items():
        assert (value is None) == (name in result["unavailable"]) and value != 0
    assert result["counters"]["context-switches"] >= 50
    assert (result["metrics"]["ipc"] is None) == ("cycles" in result["unavailable"])


@needs_perf
def test_stat_uses_the_users_groups(job):
    own = {"INSTR_METRICS": copy_data(job, "own.metrics")}
    result = json_of(job, "stat", "-e", "faults", "-e", "SOFT_FAULTS", "--", "true", env=own)
    counts = result["counters"]
    assert 0 < counts["SOFT_FAULTS"] <= counts["page-faults"]
    assert result["metrics"]["minor-share"] == pytest.approx(
        100 * counts["minor-faults"] / counts["page-faults"])
    assert re.search(r"minor-share +%", job.instr("stat", "-e", "faults", "true", env=own).stdout)


def test_stat_still_runs_the_command_when_perf_is_refused(job):
    result = json_of(job, "stat", "--", "sh", "-c", "exit 7", under=refusing_perf(job, "EPERM"),
                     status=7)
    assert set(result["counters"].values()) == set(result["metrics"].values()) == {None}
    assert re.search("perf_event_(open|paranoid)", result["unavailable"]["task-clock"])
    assert result["real_s"] > 0


def test_stat_gives_the_commands_status_and_leaves_it_stdout(job):
    done = job.instr("stat", "-o", "counts", "--", "sh", "-c", "echo own; kill $$", status=143)
    assert done.stdout == "own\n" and "task-clock" in (job.folder / "counts").read_text()
    assert "cannot run no-such-program" in job.instr("stat", "no-such-program", status=127).stderr


def test_stat_passes_term_on_and_still_reports(job):
    stat = job.start(job.installation.instr, "stat", "sh", "-c", "touch started; exec sleep 60")
    wait_until((job.folder / "started").exists)
    stat.terminate()
    assert "task-clock" in job.finish(stat, status=143).stdout


@pytest.mark.parametrize("arguments, status, words", [
    (["-e", "page-fualts", "touch", "ran"], 2, "did you mean 'page-faults'"),
    (["-e", ",", "touch", "ran"], 2, "no event"),
    (["-o", "no/such/folder", "touch", "ran"], 1, "cannot write"),
    (["-p", "1", "touch", "ran"], 2, "either"),
    ([], 2, "either"),
    (["-p", "12x"], 2, "whole number"),
    (["-p", "2147483647"], 1, "no process"),
])
def test_stat_refuses_before_it_runs_anything(job, arguments, status, words):
    assert words in job.instr("stat", *arguments, status=status).stderr
    assert not (job.folder / "ran").exists()


@needs_perf
@pytest.mark.parametrize("ending", ["exit", "interrupt"])
def test_stat_follows_all_threads_of_a_running_process(job, ending):
    program = f"""
import os, threading, time
def work():
    open("ready", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.01)
    {TOUCH.format(10000)}
    open("done", "w").close()
    time.sleep({60 if ending == "interrupt" else 0})
threading.Thread(target=work).start()
"""
    target = job.start(PYTHON, "-c", program)
    wait_until((job.folder / "ready").exists)
    stat = job.start(job.installation.instr, "stat", "-e", "page-faults", "--format", "json",
                     "-p", target.pid)
    wait_until(lambda: is_waiting(stat))
    (job.folder / "go").touch()
    if ending == "interrupt":
        wait_until((job.folder / "done").exists)
        stat.send_signal(signal.SIGINT)
    result = json.loads(job.finish(stat).stdout)
    assert 10000 <= result["counters"]["page-faults"] < 11000 and result["cpu_s"] > 0
    assert ending == "exit" or target.poll() is None


# ---- events ----

@needs_perf
def test_events_says_what_stat_can_count(job):
    listed = json_of(job, "events")
    assert {"group", "generic", "preset"} <= {event["source"] for event in listed}
    assert all(event["available"] == (event["reason"] is None) for event in listed)
    some = [event for event in listed if event["source"] == "generic"][:19]
    counts = json_of(job, "stat", "-e", ",".join(event["name"] for event in some), "true")
    for event in some:
        never_ran = "never got a counter" in counts["unavailable"].get(event["name"], "")
        assert event["available"] == (counts["counters"][event["name"]] is not None or never_ran)


@pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
def test_generic_names_encode_as_perfs_do(job):
    for name in ["ref-cycles", "branch-misses", "major-faults", "cs", "L1-icache-load-misses",
                 "LLC-stores", "dTLB-prefetch-misses", "node-load-misses", "r1c7"]:
        said = job.run("perf", "stat", "-vv", "-e", name, "true", status=None).stderr
        attr = dict(re.findall(r"^  (type|config) +(\w+)", said.split("sys_perf")[0], re.M))
        event = next(e for e in json_of(job, "events", name) if e["name"] == name)
        assert (int(attr.get("type", "0"), 0), int(attr.get("config", "0"), 0)) in [
            (term["type"], int(term["config"], 0)) for term in event["terms"]], name


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs libpfm4's Intel tables")
@pytest.mark.parametrize("cpu", ["skx", "spr"])
def test_native_names_and_presets_have_intels_codes(job, cpu):
    def terms(name):
        found = json_of(job, "events", name, env={"LIBPFM_FORCE_PMU": cpu, "SYSFS_PATH": "none"})
        event = next(event for event in found if event["name"] == name)
        return [(term["coefficient"], int(term["config"], 0)) for term in event["terms"]]
    assert terms("l1d.replacement:c=2:i") == [(1, 0x2800151)]
    assert terms("PAPI_DP_OPS") == [(1, 0x1c7), (2, 0x4c7), (4, 0x10c7), (8, 0x40c7)]
    assert terms("PAPI_FP_OPS") == [(1, 0x3c7), (2, 0x4c7), (4, 0x18c7), (8, 0x60c7), (16, 0x80c7)]


def test_events_searches_and_explains(job):
    text = job.instr("events", "TLB").stdout
    assert "dTLB-load-misses" in text and "{PAPI_TLB_DM}" in text and "page-faults" not in text
    assert "did you mean 'cycles'" in job.instr("events", "cylces", status=1).stderr
    hybrid = json_of(job, "events", "sysfs", env={"SYSFS_PATH": copy_data(job, "hybrid-sys")})
    assert {"cpu_core/mem-loads/", "uncore_imc_1/cas_count_read/"} <= {e["name"] for e in hybrid}


def test_a_bad_metrics_file_is_named_with_its_line(job):
    (job.folder / "bad").write_text("[own]\nrate = cycles / time\n")
    for command in (["events"], ["stat", "true"]):
        assert "bad, line 2" in job.instr(*command, env={"INSTR_METRICS": "bad"}, status=2).stderr


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_the_default_events_do_not_load_libpfm(job):
    def opened(*events):
        return job.run("strace", "-e", "trace=openat", job.installation.instr, "stat", *events,
                       "true").stderr
    assert "libpfm" not in opened()
    assert "libpfm" in opened("-e", "perf::PERF_COUNT_SW_CPU_CLOCK")


# ---- doctor ----

def examine(job, **how):
    return {check["name"]: check for check in json_of(job, "doctor", **how)}


@needs_perf
def test_doctor_describes_a_working_machine(job):
    checks = examine(job)
    for name in ("machine", "perf_event", "paranoid", "library", "settings"):
        assert checks[name]["status"] == "ok", checks[name]
    assert f"is {PARANOID}:" in checks["paranoid"]["finding"]
    assert ("MPICH" if job.installation.is_mpich else "Open MPI") in checks["mpi"]["finding"]
    has_cycles = json_of(job, "stat", "-e", "cycles", "true")["counters"]["cycles"] is not None
    assert (checks["pmu"]["status"] == "ok") == has_cycles
    assert all(check["cure"] for check in checks.values() if check["status"] != "ok")
    assert list(job.folder.iterdir()) == []


def test_doctor_gives_each_cure(job):
    other, name = ("mpiexec (OpenRTE) 4.1.4", "Open MPI") if job.installation.is_mpich \
        else ("HYDRA build details:", "MPICH")
    (job.folder / "mpiexec").write_text(f"#!/bin/sh\necho '{other}'\n")
    (job.folder / "mpiexec").chmod(0o755)
    checks = examine(job, under=["prlimit", "--nofile=64", *refusing_perf(job, "EPERM")], status=1,
                     env={"INSTR_OUTPUT": "/etc/passwd/results", "INSTR_EVENST": "cycles",
                          "PATH": f"{job.folder}:/usr/bin:/bin"})
    assert re.search("perf_event_(open|paranoid)", checks["perf_event"]["cure"])
    assert "ulimit -n" in checks["open_files"]["cure"]
    has_layer = f"{name} " in checks["mpi"]["finding"]
    assert checks["mpi"]["status"] == "ok" if has_layer else "MPICC=" in checks["mpi"]["cure"]
    assert "INSTR_EVENTS" in checks["settings"]["finding"]
    assert checks["output"]["status"] == "problem" and "INSTR_OUTPUT" in checks["output"]["cure"]


@needs_perf
def test_validation_passes_on_the_exact_software_events(job):
    rows = {(row["event"], row["threshold"]): row for row in json_of(job, "doctor", "--validate")}
    for event in "page-faults", "mem:WORD:w":
        assert [(rows[event, threshold]["status"], rows[event, threshold]["measured"])
                for threshold in (None, 100)] == [("ok", 1000), ("ok", 10)]
    assert all((row["measured"] is None) == bool(row["reason"]) for row in rows.values())
    assert re.search(r"ok +page-faults +1,000 +1,000 +exact",
                     job.instr("doctor", "--validate").stdout)


@needs_perf
def test_validation_runs_every_kernel_and_fails_on_a_wrong_count(job):
    presets = ["BR_INS", "LD_INS", "FP_OPS", "L1_DCM"]
    (job.folder / "wrong").write_text(
        "[events]\n" + "".join(f"PAPI_{name} = {{major-faults}}\n" for name in presets))
    rows = json_of(job, "doctor", "--validate", env={"INSTR_METRICS": "wrong"}, status=1)
    assert {row["event"][5:] for row in rows if row["status"] == "wrong"} >= set(presets)


def test_validation_fails_if_nothing_can_be_counted(job):
    rows = json_of(job, "doctor", "--validate", under=refusing_perf(job, "EPERM"), status=1)
    assert {row["status"] for row in rows} == {"unavailable"}
