"""Each export, as read by the tool that it is meant for."""
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from views.runs import PLACEHOLDER

FUNCTIONS = ["main", "heavy", "light", "descend", "surplus", "burn", "MPI_Allreduce"]

# What is left of runs.HOSTILE once its newline, escape and invalid byte are spelt out.
SPELT = "=1+1</script><img src=x onerror=hit=1>\"',;\\n\\x1b[31mé\\xff<!--<script> 12"


def tool(name, package, *arguments):
    """Debian keeps flamegraph.pl among Perl's modules."""
    path = shutil.which(name) or shutil.which(name, path="/usr/share/perl5/Devel/NYTProf")
    if not path:
        pytest.skip(f"needs {name}, from {package}")
    # callgrind_annotate cuts its working folder off some paths and not others, so use an empty one.
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([path, *map(str, arguments)], cwd=folder, capture_output=True,
                              text=True, timeout=120)
    assert done.returncode == 0 and not done.stderr, done.stderr
    assert "\x1b" not in done.stdout
    return done.stdout


def pprof(path, *options):
    return tool("go", "golang-go", "tool", "pprof", "-symbolize=none", "-nodefraction=0",
                "-nodecount=0", *options, path)


def pprof_top(path, *options):
    """{name: (flat, cumulative)}"""
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*?)(?: \(inline\))?$",
                      pprof(path, "-top", *options), re.M)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


def nanoseconds(seconds):
    return pytest.approx(seconds * 1e9, rel=1e-7)


def test_pprof_has_the_times_of_the_report(run):
    top = pprof_top(run.export("pprof"), "-unit=ns")
    for name in FUNCTIONS:
        function = run.function(name)
        assert top[name] == (nanoseconds(function["self_s"]), nanoseconds(function["total_s"]))


def test_pprof_has_every_measure_rank_and_line(run):
    path = run.export("pprof")
    faults = pprof_top(path, "-sample_index=page-faults")["touch_pages"][0]
    assert faults == 100 * run.function("touch_pages")["samples"]["page-faults"]
    assert faults == pytest.approx(2 * 4000, abs=200)
    assert "surplus" not in pprof_top(path, "-unit=ns", "-tagfocus=rank=^0$")
    assert "surplus" in pprof_top(path, "-unit=ns", "-tagfocus=rank=^1$")
    assert re.search(r"ms +\d+: +heavy\(0.02\);", pprof(path, "-list=^main$"))
    assert "File: viewed" in pprof(path, "-top")


def flame_graph(path):
    """{name: its widest frame's count}, as flamegraph.pl draws them."""
    drawing = tool("flamegraph.pl", "libdevel-nytprof-perl", "--minwidth=0", path)
    widest = {}
    for title in ElementTree.fromstring(drawing.encode()).iter("{http://www.w3.org/2000/svg}title"):
        name, count = re.fullmatch(r"(.*) \(([\d,]+) samples, [\d.]+%\)", title.text).groups()
        widest[name] = max(widest.get(name, 0), int(count.replace(",", "")))
    return widest


def test_folded_counts_microseconds_or_what_is_asked_for(run):
    frames = flame_graph(run.export("folded"))
    for name in ["main", "heavy", "descend", "MPI_Allreduce"]:
        assert frames[name] == pytest.approx(run.function(name)["total_s"] * 1e6, abs=20)
    frames = flame_graph(run.export("folded", "--event", "samples"))
    assert frames["all"] == sum(row["samples"]["cpu-time"] for row in run.json["functions"])


def test_rank_option_picks_ranks(run):
    first, second, both = (flame_graph(run.export("folded", "-e", "samples", "--rank", ranks))
                           for ranks in ["0", "1", "1,0-1"])
    assert "surplus" not in first and second["surplus"] == both["surplus"]
    assert first["heavy"] + second["heavy"] == both["heavy"]


def annotated(path, *options):
    """{function: its first event's cost}"""
    listing = tool("callgrind_annotate", "valgrind", "--threshold=100", "--auto=no",
                   "--show=cpu_time_ns", "--show-percs=no", *options, path)
    rows = re.findall(r"^ *([\d,]+) +.*?:(.*?)(?: \[[/?].*\])?$", listing, re.M)
    return {name: int(cost.replace(",", "")) for cost, name in reversed(rows)}


def test_callgrind_has_the_times_of_the_report(run):
    path = run.export("callgrind")
    own, inclusive = annotated(path), annotated(path, "--inclusive=yes")
    for name in FUNCTIONS:
        assert own.get(name, 0) == nanoseconds(run.function(name)["self_s"])
        assert inclusive[name] == nanoseconds(run.function(name)["total_s"])
    assert re.search(r"heavy\(0.02\);\n.*=> .*:heavy \(\d+x\)",
                     tool("callgrind_annotate", "valgrind", "--context=99", path,
                          run.function("main")["file"]))


def flat_profile(run, *options):
    listing = tool("gprof", "binutils", "-b", "-p", run.program, run.export("gmon", *options))
    return {name: float(own) for own, name in
            re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) +(\w+)$", listing, re.M)}


def test_gmon_has_the_times_of_the_report(run):
    """gprof knows nothing of inlining, so a function's time is that of the burn within it."""
    flat = flat_profile(run)
    for name in ["heavy", "light", "surplus"]:
        assert flat[name] == pytest.approx(run.function(name)["total_s"], rel=0.05, abs=0.01)
    assert flat_profile(run, "--event", "page-faults")["touch_pages"] == (
        100 * run.function("touch_pages")["samples"]["page-faults"])


@pytest.fixture(scope="module")
def read_trace(browser, tmp_path_factory):
    """Imports a trace with Chrome's trace viewer, of which Go ships a copy."""
    static = Path(tool("go", "golang-go", "env", "GOROOT").strip()) / "src"
    viewer = next(static.glob("**/trace_viewer_full.html"), None)
    if not viewer:
        pytest.skip("this Go has no trace viewer")
    scripts = re.findall(r"<script>(.*?)</script>", viewer.read_text(), re.S)
    host = tmp_path_factory.mktemp("viewer") / "viewer.html"
    polyfill = (viewer.parent / "webcomponents.min.js").read_text()
    host.write_text("<!DOCTYPE html><meta charset=utf-8><body>" +
                    "".join(f"<script>{script}</script>" for script in [polyfill, *scripts]))
    browser.open(host)

    def read(path):
        return browser.script("""
            const model = new tr.Model();
            new tr.importer.Import(model).importTraces([arguments[0]]);
            const slice = s => ({name: s.title, parent: s.parentSlice?.title ?? null,
                                 start: s.start / 1e3, seconds: s.duration / 1e3});
            return {warnings: model.importWarnings.map(warning => warning.message),
              arrows: model.flowEvents.map(flow => [flow.startSlice.title, flow.endSlice.title]),
              ranks: model.getAllProcesses().map(process => ({
                name: process.name,
                counters: Object.fromEntries(Object.values(process.counters).map(counter =>
                  [counter.name,
                   counter.series[0].samples.map(s => [s.timestamp / 1e3, s.value])])),
                tracks: Object.fromEntries(Object.values(process.threads).map(thread =>
                  [thread.name, thread.sliceGroup.slices.map(slice)]))}))};
            """, path.read_text())
    return read


def test_perfetto_has_a_track_for_each_rank(run, read_trace):
    trace = read_trace(run.export("perfetto"))
    assert trace["warnings"] == []
    assert [rank["name"] for rank in trace["ranks"]] == [
        f"rank {rank['rank']} on {rank['host']}" for rank in run.json["ranks"]]

    regions = [s for rank in trace["ranks"] for s in rank["tracks"]["thread 0 regions"]]
    for region in run.json["regions"]:
        passes = [s for s in regions if s["name"] == region["name"]]
        assert len(passes) == region["calls"]
        assert sum(s["seconds"] for s in passes) == pytest.approx(region["time_s"], rel=0.001)
        assert {s["parent"] for s in passes} == {region["parent"]}

    calls = [s["name"] for rank in trace["ranks"]
             for s in rank["tracks"]["thread 0 MPI calls (kept windows)"]]
    assert calls and set(calls) <= {site["function"] for site in run.json["mpi_sites"]}

    samples = [rank["tracks"]["thread 0 samples of cpu-time"] for rank in trace["ranks"]]
    assert [{s["parent"] for s in track if s["name"] == "surplus"} for track in samples] == [
        set(), {"main"}]
    assert sum(s["seconds"] for track in samples for s in track if s["name"] == "heavy") == (
        pytest.approx(run.function("heavy")["total_s"], rel=0.25))

    for rank, facts in zip(trace["ranks"], run.json["ranks"]):
        rates = rank["counters"]["page-faults"]
        counted = sum(rate * (end - start) for (start, rate), (end, _) in zip(rates, rates[1:]))
        assert counted == pytest.approx(facts["counters"]["page-faults"], rel=0.01)
        faults = rank["tracks"]["thread 0 samples of page-faults"]
        assert sum(s["name"] == "touch_pages" for s in faults) == pytest.approx(40, abs=1)


def test_the_viewer_draws_each_message_between_its_calls(job, read_trace):
    job.mpirun(job.build("traced.c", *job.installation.libinstr_flags), "flood", 50,
               env={"INSTR_TRACE": "on"})
    job.instr("export", "-f", "perfetto", "-o", "trace.json")
    trace = read_trace(job.folder / "trace.json")
    assert trace["warnings"] == [] and trace["arrows"] == [["MPI_Isend", "MPI_Waitall"]] * 100


def test_a_large_run_is_summed_for_pprof_and_thinned_for_perfetto(job, large):
    job.instr("export", large, "-f", "pprof", "-o", "large.pb.gz")
    top = pprof_top(job.folder / "large.pb.gz", "-sample_index=samples")
    assert sum(flat for flat, _ in top.values()) == sum(
        row["samples"] for row in job.rows("profile/ranks", path=large))
    done = job.instr("export", large, "-f", "perfetto")
    assert "256 of the 288 ranks" in done.stderr and done.stdout.count('"process_name"') == 256


def test_hostile_names_stay_one_name(hostile):
    top = pprof_top(hostile.export("pprof"), "-unit=ns")
    assert SPELT in top and PLACEHOLDER not in top
    assert SPELT in pprof(hostile.export("pprof"), "-tags")

    frames = flame_graph(hostile.export("folded"))
    folded = SPELT.replace(";", ":").replace(" 12", "_12")
    drawn = folded.translate(str.maketrans("<>", "()"))  # flamegraph.pl's own doing
    assert frames[drawn] == pytest.approx(top[SPELT][1] / 1000, abs=5)

    inclusive = annotated(hostile.export("callgrind"), "--inclusive=yes")
    assert inclusive[SPELT] == top[SPELT][1]

    notice = hostile.job.instr("export", hostile.profile, "-f", "gmon", "-o", "gmon.out").stderr
    assert SPELT.replace("\\n", "") in notice and notice.count("\n") == 1


def test_hostile_names_in_a_trace(hostile, read_trace):
    path = hostile.export("perfetto")
    assert path.read_bytes().isascii() and json.loads(path.read_text())
    trace = read_trace(path)
    rank = trace["ranks"][1]
    assert trace["warnings"] == [] and "</script>" in rank["name"]
    for track in ["thread 0 regions", "thread 0 samples of cpu-time"]:
        assert any(s["name"].startswith("=1+1</script>") for s in rank["tracks"][track])


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "choose a --format"),
    (["-f", "paje"], 2, "use one of: pprof, folded"),
    (["-f", "folded", "--rank", "2"], 2, "ranks from 0 to 1"),
    (["-f", "folded", "--rank", "1-0"], 2, "ranks from 0 to 1"),
    (["-f", "folded", "--rank", "0,x"], 2, "ranks from 0 to 1"),
    (["-f", "folded", "--event", "flops"], 2, "they have: cpu-time, page-faults"),
    (["-f", "folded", "--module", "libc.so.6"], 2, "only for --format gmon"),
    (["-f", "perfetto", "--event", "samples"], 2, "holds every event"),
    (["-f", "folded", "-o", "profile.h5"], 2, "profile.h5"),
    (["-f", "gmon", "--module", "libnone.so"], 1, "--module viewed has"),
    (["-f", "folded", "-o", "/dev/full"], 1, "No space left"),
    (["-f", "folded", "-o", "absent/out"], 1, "cannot write absent/out"),
])
def test_bad_requests_name_the_cure(run, arguments, status, message):
    done = run.job.instr("export", "profile.h5", "-o", "refused", *arguments, status=status)
    assert message in done.stderr
    assert not (run.job.folder / "refused").exists()


def test_an_incomplete_run_is_exported_and_said_to_be_so(run, job):
    done = job.instr("export", shutil.copy(run.job.rank_files()[1], job.folder), "-f", "folded")
    assert "main;surplus;burn " in done.stdout
    assert "1 of the 2 ranks of an incomplete run" in done.stderr
    assert "none of those ranks" in job.instr(
        "export", "rank-00001.h5", "-f", "folded", "-r", "0", status=1).stderr
