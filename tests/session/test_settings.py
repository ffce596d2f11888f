"""The INSTR_ variables, and `instr run`."""
import re
import sys

import pytest


@pytest.fixture
def program(job):
    return job.build("session/endings.c")


def settings(job):
    return {row["key"]: row["value"] for row in job.rows("core/info")}


def test_case_spaces_and_empty_items_do_not_matter(job, program):
    result = job.mpirun(program, "finish", env={
        "INSTR_PIN": " OFF ", "INSTR_LOG": "Quiet", "INSTR_PLUGINS": " ,-OS,, IO ,",
        "INSTR_START": "", "INSTR_FLUSH": "2 S", "INSTR_MPIT_VARIABLES": "unused"})
    assert result.stderr == ""
    assert job.rows("core/warnings") == []
    assert {row["name"] for row in job.rows("core/plugins")} == \
        {"counters", "sampler", "mpi", "waits", "python", "io"}


@pytest.mark.parametrize("off", ["none", "No", "0", "FALSE"])
def test_the_usual_words_for_off(job, program, off):
    names = ["INSTR_PIN", "INSTR_SAMPLE", "INSTR_EVENTS", "INSTR_COUNTERS_REGIONS", "INSTR_LOG"]
    assert job.mpirun(program, "finish", env=dict.fromkeys(names, off)).stderr == ""
    assert job.rows("core/placement")[0]["policy"] == "off"
    for table in "core/warnings", "sampler/events", "counters/events":
        assert job.rows(table) == []


def test_sockets_hours_and_formulas_as_people_write_them(job, program):
    (job.folder / "own").write_text("[own]\nhalf = .5 * {page-faults} * TIME / Time\n")
    job.mpirun(program, "finish", env={"INSTR_PIN": "Socket", "INSTR_FLUSH": "1h",
                                       "INSTR_METRICS": "own", "INSTR_EVENTS": "own"})
    assert job.rows("core/warnings") == []
    assert job.rows("core/placement")[0]["policy"] == "package"
    report = job.report()
    assert report["metrics"][0]["value"] == pytest.approx(report["counters"][0]["value"] / 2)


def test_each_mistake_gets_one_warning_with_the_nearest_spelling(job, program):
    result = job.mpirun(program, "finish", env={
        "INSTR_PIN": "nuam", "INSTR_EVNETS": "cycles", "instr_log": "debug",
        "INSTR_PLUGINS": "-smapler", "INSTR_MAX_SIZE": "1", "INSTR_FLUSH": "soon"})
    warnings = [line for line in result.stderr.splitlines() if "warning" in line]
    for wanted in ("'numa'", "nearest is INSTR_EVENTS", "nearest is INSTR_LOG", "'sampler'",
                   "4MB", "10s"):
        assert sum(wanted in line for line in warnings) == 1, warnings
    assert len(warnings) == 6
    assert settings(job)["INSTR_PIN"] == "off"
    assert job.report()["run"]["complete"]


def test_the_run_is_described_without_the_environment(job, program):
    job.mpirun(program, "finish", "it's", env={"API_TOKEN": "hunter2"})
    facts = settings(job)
    assert facts["command"] == f"{program} finish 'it'\\''s'"
    assert "MPI" in facts["mpi_library"] and facts["INSTR_SAMPLE"] == "auto"
    assert "hunter2" not in job.run("h5dump", job.rank_files()[0]).stdout


def test_instr_run_equals_preloading(job, program):
    def calls(output):
        return [(row["function"], row["line"], row["calls"])
                for row in job.report(output)["mpi_sites"]]

    job.mpirun(program, "finish", env={"INSTR_OUTPUT": "preloaded"})
    job.mpirun(job.installation.instr, "run", "-o", "run", "--sample=100Hz", "--set",
               "counters_regions=off", program, "finish", "--help", preload=False)
    assert calls("run") == calls("preloaded") != []
    facts = {row["key"]: row["value"]
             for row in job.rows("core/info", path=job.rank_files("run")[0])}
    assert (facts["INSTR_SAMPLE"], facts["INSTR_COUNTERS_REGIONS"]) == ("100Hz", "off")


@pytest.mark.parametrize("arguments, wanted", [
    (["--pin", "cores"], "'core'"), (["-e", "page-fualts"], "page-faults"),
    (["--sample", "fast"], "INSTR_SAMPLE"), (["--plugins", "enrgy"], "'energy'"),
    (["--set", "outptu=x"], "INSTR_OUTPUT"), (["--evnts", "x"], "--events"),
])
def test_instr_run_refuses_mistakes_before_the_job_starts(job, arguments, wanted):
    result = job.instr("run", *arguments, "touch", "started", status=2)
    assert wanted in result.stderr
    assert not (job.folder / "started").exists()


def test_instr_run_returns_the_programs_status(job):
    job.instr("run", "sh", "-c", "exit 42", status=42)
    assert "no-such-program" in job.instr("run", "no-such-program", status=127).stderr
    job.instr("run", status=2)


def test_instr_run_says_once_when_it_measured_nothing(job):
    def warnings(*command, **how):
        return job.mpirun(*command, **how).stderr.count("nothing was measured")

    run = job.installation.instr, "run"
    assert warnings(*run, sys.executable, "-c", "pass", preload=False) == 1
    assert warnings(sys.executable, "-c", "pass") == 0
    assert warnings(*run, "bash", "-c", f"{job.build('mpi/ring.c')}; true", preload=False) == 0


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_instr_run_says_once_that_a_static_program_is_not_measured(job, flag):
    (job.folder / "app.c").write_text("int main(void) { return 0; }")
    job.run("cc", flag, "app.c", "-o", "app")
    said = job.mpirun(job.installation.instr, "run", "./app", preload=False).stderr
    assert said.count("nothing is measured in ./app: it is linked statically") == 1
    assert "statically" in job.instr("run", "app", env={"PATH": f"/usr/bin:{job.folder}"}).stderr
    assert job.instr("run", "--log", "quiet", "./app").stderr == ""


def test_instr_run_takes_neither_the_loader_nor_a_script_for_a_static_program(job):
    loader = re.search(r"/\S*/ld-linux\S*", job.run("ldd", "/bin/sh").stdout)[0]
    (job.folder / "script").write_text("#!/bin/sh\n")
    (job.folder / "script").chmod(0o755)
    for command in [loader, "/bin/sh", "-c", ":"], ["./script"]:
        assert "nothing is measured" not in job.instr("run", *command).stderr


def test_the_closing_line_works_from_where_the_job_was_launched(job):
    job.run("mkdir", "inner")
    said = job.mpirun(job.build("mpi/ring.c"), options=("-wdir", "inner")).stderr
    assert job.report(re.search(r"see 'instr report (.*)'", said)[1])["run"]["complete"]


def test_every_report_estimates_instrs_own_cost(job, program):
    job.mpirun(program, "work", 0.1)
    report = job.report()
    counts = {part["part"]: part["count"] for part in report["overhead"]["parts"]}
    assert counts["MPI calls"] == sum(row["calls"] for row in report["mpi"])
    assert counts["samples"] == sum(rank["samples"] for rank in report["ranks"])
    assert counts["start"] == 2 and counts["flushes"] >= 6
    assert 0 < report["overhead"]["share"] < 1
