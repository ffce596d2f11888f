"""instr report on a run of apps/reported.c, against what the program does and h5py reads."""
import json
import os
import pty
import shutil
import subprocess

import pytest
from pytest import approx

from report.reporting import (build_orchard, build_reported, flowing, line_of, only, read_csv,
                              section, undocumented)

STEPS, HALO, PAGES = 50, 1000, 2000
PARTS = ["findings", "quality", "ranks", "threads", "regions", "counters", "functions", "tree",
         "lines", "mpi", "sites", "sizes", "communicators", "traffic", "positions", "tables"]


@pytest.fixture(scope="module")
def run(shared_job):
    shared_job.mpirun(build_reported(shared_job), 800, 200, STEPS, timed=True, env={
        "INSTR_SAMPLE": "1000Hz,page-faults@100",
        "INSTR_EVENTS": "task-clock,page-faults,cycles,instructions",
        "INSTR_PLUGINS": f"{build_orchard(shared_job)},no_such_plugin"})
    shared_job.instr("merge", "-o", "profile.h5")
    return shared_job


@pytest.fixture(scope="module")
def report(run):
    return run.report("profile.h5")


def text(run, *options):
    return run.instr("report", "profile.h5", *options).stdout


def recorded(run, table, column, ranks=(0, 1), **wanted):
    return sum(row[column] for rank in ranks for row in run.rows(table, rank)
               if all(row[key] == value for key, value in wanted.items()))


def test_json_has_the_promised_names(report):
    promised = {
        "ranks": "rank host cpus state wall_s mpi_s wait_s samples counters open_call",
        "mpi": "function calls time_s bytes_sent bytes_received",
        "mpi_sites": "function caller file line calls time_s wait_s",
        "traffic": "from to messages bytes",
        "functions": "name module file self_s total_s samples",
        "regions": "name calls time_s"}
    for name, members in promised.items():
        assert report[name] and all(set(members.split()) <= set(row) for row in report[name])
    assert all({"kind", "text", "cost_s", "ranks", "function"} <= set(row)
               for row in report["findings"])
    assert report["schema"] == 1
    assert [report["run"][key] for key in ("ranks", "ranks_measured", "complete")] == [2, 2, True]
    assert report["run"]["wall_s"] == max(rank["wall_s"] for rank in report["ranks"])
    efficiency = report["efficiency"]
    assert efficiency["parallel"] == approx(
        efficiency["load_balance"] * efficiency["communication"])
    for name, cost in [("mpi", "time_s"), ("mpi_sites", "time_s"), ("functions", "self_s")]:
        costs = [row[cost] for row in report[name]]
        assert costs == sorted(costs, reverse=True)


def test_the_manual_names_every_member(run, report):
    assert undocumented(report) == set()
    for command in ["plugins"], ["doctor"], ["events", "ipc", "cycles"], ["stat", "true"]:
        done = run.instr(command[0], "-f", "json", *command[1:])
        assert undocumented(json.loads(done.stdout)) == set(), command


def test_a_run_folder_reports_as_its_merged_profile(run, report):
    on_the_fly = run.report()

    def without_paths(whole):
        return {**whole, "run": None,
                "findings": [{**finding, "next": None} for finding in whole["findings"]]}

    assert without_paths(on_the_fly) == without_paths(report)


def test_calls_bytes_and_lines_are_exact(run, report):
    send = only(report["mpi"], function="MPI_Send")
    assert (send["calls"], send["bytes_sent"]) == (2 * STEPS, 2 * STEPS * HALO)
    assert send["time_s"] == recorded(run, "mpi/sites", "time", function="MPI_Send") / 1e9
    site = only(report["mpi_sites"], function="MPI_Send")
    assert (site["caller"], site["line"]) == ("exchange", line_of("reported.c", "halo"))
    assert report["traffic"] == [
        {"from": rank, "to": 1 - rank, "messages": STEPS, "bytes": STEPS * HALO, "on_node": True}
        for rank in (0, 1)]
    assert report["locality"]["on_node"]["bytes"] == 2 * STEPS * HALO
    sizes = only(report["message_sizes"], function="MPI_Send")
    assert (sizes["from_bytes"], sizes["messages"]) == (512, 2 * STEPS)
    assert only(report["communicators"], name="copy")["members"] == "0-1"


def test_functions_get_the_time_that_they_burn(report):
    shared = only(report["functions"], name="shared_work")
    assert shared["self_s"] == approx(0.8, rel=0.15)
    assert only(report["functions"], name="serial_work")["self_s"] == approx(0.4, rel=0.15)
    assert only(report["functions"], name="solve")["total_s"] == approx(1.2, rel=0.15)
    assert shared["spread"]["min_s"] + shared["spread"]["max_s"] == approx(shared["self_s"])
    touch = only(report["functions"], name="touch_pages")
    # A fault on its code or stack can add one sample on each rank.
    assert 0 <= touch["samples"]["page-faults"] - 2 * PAGES / 100 <= 2
    assert report["lines"][0]["line"] == line_of("reported.c", "shared")
    assert sum(node["self_s"] for node in report["call_tree"]) == approx(
        sum(function["self_s"] for function in report["functions"]))


def test_the_split_of_time_adds_up(run, report):
    time = report["time"]
    assert time["total_s"] == recorded(run, "core/threads", "time", kind="main") / 1e9
    parts = "compute_s", "transfer_s", "wait_s", "unsplit_s", "instr_s"
    assert sum(time[part] for part in parts) == approx(time["total_s"])
    assert time["mpi_s"] == approx(sum(rank["mpi_s"] for rank in report["ranks"]))


def test_counters_are_h5pys_sums_or_null(run, report):
    for rank in report["ranks"]:
        assert rank["counters"]["page-faults"] == recorded(
            run, "counters/totals", "value", [rank["rank"]], event="page-faults")
    for event in run.rows("counters/events"):
        counter = only(report["counters"], name=event["event"])
        assert (counter["value"] is not None) == bool(event["available"])
        assert bool(counter["reason"]) != bool(event["available"])
    cycles, instructions = (only(report["counters"], name=name)["value"]
                            for name in ("cycles", "instructions"))
    ipc = only(report["metrics"], name="ipc")["value"]
    assert ipc == (cycles and approx(instructions / cycles))


def test_regions_nest_count_and_own_up_to_mismatches(run, report):
    assert only(report["regions"], name="shared")["parent"] == "solve"
    touch = only(report["regions"], name="touch")
    assert touch["calls"] == 2
    assert touch["counters"]["page-faults"] == approx(2 * PAGES, abs=50)
    assert sum(region["mismatches"] for region in report["regions"]) == 2
    assert "2 mismatched ends" in " ".join(section(text(run), "Regions"))


def test_an_unknown_plugins_values_are_merged_and_shown_with_units(run, report):
    tables = report["plugins"]["orchard"]
    assert tables["harvest"] == [
        {"crates": 3072, "ladder": 11, "picking_s": 0.5, "frost": None, "gossip": -10}]
    assert [(row["rank"], row["rain"]) for row in tables["diary"]] == [(0, 4), (1, 6)]
    assert not {"core", "mpi", "sampler", "counters", "waits"} & set(report["plugins"])
    overview = text(run)
    assert section(overview, "orchard/harvest")[1:] == [
        "crates 3.00 KiB 1.00 KiB 1.50 KiB 2.00 KiB 1", "ladder 10 rungs 10.5 rungs 11 rungs 1",
        "picking 500 ms 250 ms 250 ms 250 ms", "frost n/a"]
    assert section(overview, "orchard/trees")[1:] == [r"=cox\x1b[2J 6.00 J", "bramley 2.00 J"]
    assert section(overview, "orchard/diary")[1:] == ["rain 2 4 mm 5 mm 6 mm"]
    assert "gossip" in text(run, "--table", "orchard/harvest")


def test_failed_plugins_and_warnings_are_named(run, report):
    assert only(report["quality"], kind="failed_plugin")["subject"] == "no_such_plugin"
    notes = " ".join(section(text(run), "Data quality"))
    assert notes.count("no_such_plugin did not") == 1 and "wasps in the" in notes


def test_instrs_own_cost_is_stated(run, report):
    parts = {part["part"]: part["time_s"] for part in report["overhead"]["parts"]}
    assert report["overhead"]["time_s"] == approx(sum(parts.values()))
    parts.pop("more that samples show", None)
    assert sum(parts.values()) == approx(recorded(run, "core/cost", "time") / 1e9)
    assert "instr's own cost is about" in text(run)


def test_one_rank(run):
    report = run.report("profile.h5", "--rank", 1)
    assert [rank["rank"] for rank in report["ranks"]] == [1]
    assert only(report["mpi"], function="MPI_Send")["calls"] == STEPS
    assert report["plugins"]["orchard"]["harvest"][0]["crates"] == 2048
    assert only(report["functions"], name="shared_work")["self_s"] == approx(0.4, rel=0.15)
    assert "only rank 1" in text(run, "--rank", 1).splitlines()[0]


def test_threads_are_told_apart(run):
    lines = section(text(run, "--threads"), "Threads")
    [helper] = [line for line in lines if line.endswith("helper_work")]
    assert lines[1].startswith("0 main") and " worker " in helper
    assert run.installation.is_mpich or any("MPI's own" in line for line in lines)
    alone = run.report("profile.h5", "--thread", helper.split()[0])
    names = {row["name"] for row in alone["functions"]}
    assert "helper_work" in names and "shared_work" not in names


def test_views_of_the_code(run):
    assert section(text(run), "Hottest functions  cpu-time")[1].endswith("shared_work")
    assert section(text(run), "Hottest functions  page-faults")[1].endswith("touch_pages")
    assert "touch_pages" in section(text(run, "--functions", "-e", "page-faults"), "Hottest")[1]
    callers = section(text(run, "--callers", "serial_w"), "Callers")[1:]
    assert [line.split()[-1] for line in callers] == ["serial_work", "solve", "main"]
    tree = [line.split()[-1] for line in section(text(run, "--tree", "--min-percent", 10), "Call")]
    assert tree[tree.index("main"):][:4] == ["main", "solve", "shared_work", "serial_work"]
    # Alone, since a stray sample under a long name would leave the source less room.
    assert "BURNER(shared_work, 1)" in section(text(run, "--lines", "--top", 1), "Hottest")[1]
    assert len(section(text(run, "--sites", "--top", 2), "Costliest")) == 4


def test_every_part_and_table_fits_100_columns(run):
    listed = text(run, "--tables").split("\n\n", 1)[1]
    tables = [line.split()[0] for line in listed.splitlines()
              if line[:2] == "  " and line[2] != " "]
    assert {"functions", "mpi/sites", "orchard/diary"} <= set(tables)
    outputs = [text(run), text(run, "--all", *(f"--{part}" for part in PARTS))]
    outputs += [text(run, "--table", table) for table in tables]
    assert max(len(line) for output in outputs for line in output.splitlines()) <= 100


def test_csv_holds_the_figures_of_the_json(run, report):
    for table in "functions", "mpi_sites", "ranks", "traffic", "regions", "counters":
        rows = read_csv(run, "profile.h5", "--table", table)
        assert len(rows) == len(report[table])
        for row, expected in zip(rows, report[table]):
            for key, value in expected.items():
                if isinstance(value, (bool, int, float)):
                    assert json.loads(row[key]) == value
                elif not isinstance(value, (dict, list)):
                    assert row.get(key, "") == (value or "")
    assert read_csv(run, "profile.h5")[0]["name"] == "shared_work"
    assert [(row["rank"], row["crates"], row["frost"], row["gossip"]) for row in read_csv(
        run, "profile.h5", "--table", "orchard/harvest", "--per-rank")] == [
            ("0", "1024", "", "-5"), ("1", "2048", "", "-5")]


def on_a_terminal(run, **environment):
    ours, theirs = pty.openpty()
    with subprocess.Popen([run.installation.instr, "report", "profile.h5", "--mpi"], stdout=theirs,
                          cwd=run.folder, env={"TERM": "xterm", **environment}) as process:
        process.wait(60)
    output = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return output


def test_colour_only_on_a_terminal_and_blocks_only_in_utf8(run):
    assert b"\033[1m" in on_a_terminal(run)
    assert b"\033" not in on_a_terminal(run, NO_COLOR="1")
    assert "\033" not in text(run)
    assert run.instr("report", "profile.h5", env={"LANG": "C"}).stdout.isascii()


def test_missing_and_damaged_ranks_come_first_and_are_null(run):
    shutil.copytree(run.rank_files()[0].parent, run.folder / "partial")
    second = run.folder / "partial" / run.rank_files()[1].name
    for state, spoil in [("damaged", lambda: os.truncate(second, 100)), ("missing", second.unlink)]:
        spoil()
        overview = run.instr("report", "partial").stdout
        assert flowing(overview.split("\n\n")[1]).startswith(f"Incomplete run rank 1 {state}")
        report = run.report("partial")
        assert (report["run"]["complete"], report["run"]["ranks_measured"]) == (False, 1)
        lost = report["ranks"][1]
        assert lost["state"] == state
        assert {lost[key] for key in ("wall_s", "mpi_s", "wait_s", "samples", "cpus")} == {None}
        assert set(lost["counters"].values()) == {None}


def test_no_results_are_overwritten(run):
    for path in run.folder / "profile.h5", run.rank_files()[0]:
        before = path.read_bytes()
        for command in ["report"], ["export", "-f", "folded"], ["diff", *["instr-results"] * 2]:
            assert "overwrite" in run.instr(*command, "-o", path, status=2).stderr
        assert path.read_bytes() == before


def test_one_ranks_file_says_why_the_others_are_missing(run):
    assert section(run.instr("report", run.rank_files()[1]).stdout, "Incomplete run")[0] == (
        "rank 0 missing in no figure: only one rank's file was named")


def test_without_the_mpi_plugin_the_empty_lists_are_explained(job):
    job.mpirun(build_reported(job), 0, 0, 1, ranks=1, env={"INSTR_PLUGINS": "-mpi"})
    report = job.report()
    assert report["mpi"] == [] and report["time"]["mpi_s"] > 0
    assert only(report["quality"], kind="unrecorded_mpi")


def test_without_samples_there_are_no_function_times(job):
    job.mpirun(build_reported(job), 0, 0, 1, ranks=1, env={"INSTR_SAMPLE": "off"})
    report = job.report()
    assert report["functions"] == [] and only(report["mpi"], function="MPI_Send")["calls"] == 1
    assert only(report["counters"], name="page-faults")["outside_mpi"] is None
    assert only(report["quality"], kind="unavailable_sampling")["subject"] is None
    assert "no samples" in job.instr("report", "--tree").stdout


@pytest.mark.parametrize("options, status, complaint", [
    ("--format pdf", 2, "text, json, csv, html"),
    ("--trea", 2, "did you mean --tree"),
    ("--rank 2", 2, "0 to 1"),
    ("--rank one", 2, "whole number"),
    ("--thread 99", 2, "no thread 99"),
    ("--min-percent lots", 2, "percentage"),
    ("--table orchard/tree", 2, "did you mean 'orchard/trees'"),
    ("--event bananas", 2, "page-faults"),
    ("--format csv --sites --ranks", 2, "one part at a time"),
    ("--format json --callers main", 2, "for text"),
    ("--binaries nowhere", 2, "No such file"),
    ("--per-rank", 2, "--table"),
    ("profile.h5", 1, "one run"),
    ("-o profile.h5", 2, "overwrite"),
    ("--all -xa", 2, "unknown option -x"),
    ("--callers shraed_work", 1, "did you mean 'shared_work'"),
    ("-o /dev/full", 1, "No space"),
    ("-o no/such/folder", 1, "cannot write"),
])
def test_bad_requests_name_their_cure(run, options, status, complaint):
    done = run.instr("report", "profile.h5", *options.split(), status=status)
    assert complaint in done.stderr and done.stdout == ""


@pytest.mark.parametrize("command", ["report", "status", "diff", "scaling", "trend"])
def test_help_has_examples_and_a_missing_run_fails(job, command):
    assert f"Examples:\n  instr {command}" in job.instr(command, "--help").stdout
    paths = ["nowhere"] * (2 if command in ("diff", "scaling") else 1)
    assert "nowhere" in job.instr(command, *paths, status=1).stderr
