"""Plugins from outside the tree: built against the installed header, or the first released one."""
import json
import shutil

import pytest

from harness import SOURCE, statistical

WITNESS = SOURCE / "tests/apps/plugins/witness.c"


def build_plugin(job, source, *flags, headers=None):
    """In the job's folder, as a user would."""
    if headers is None:
        env = {"PKG_CONFIG_PATH": job.installation.lib / "pkgconfig"}
        headers = job.run("pkg-config", "--define-prefix", "--cflags", "instr",
                          env=env).stdout.split()
    shutil.copy(source, job.folder)
    job.run("cc", "-shared", "-fPIC", *headers, *flags, source.name, "-o", f"{source.stem}.so")
    return job.folder / f"{source.stem}.so"


def run_with(job, plugins, **env):
    return job.mpirun(job.build("plugins/subject.c"), "messages",
                      env={"INSTR_PLUGINS": plugins, **env})


def hooks(job):
    return {row["hook"]: row["calls"] for row in job.report()["plugins"]["witness"]["hooks"]}


@statistical
def test_the_tutorials_plugin_reaches_every_report(job):
    source = SOURCE / "docs/examples/slow_calls.c"
    assert len(source.read_text().splitlines()) < 60
    build_plugin(job, source, "-Wall", "-Werror")
    job.mpirun(job.installation.instr, "run", "--plugins", "./slow_calls.so", "--set",
               "slow_calls_ms=25", job.build("plugins/subject.c"), "messages", preload=False)
    job.instr("merge", "-o", "profile.h5")
    rows = job.report("profile.h5")["plugins"]["slow_calls"]["sites"]
    [row] = [row for row in rows if row["function"] == "MPI_Recv"]
    assert row["calls"] in (2, 3) and row["longest_s"] > 0.025
    assert row["site"]["caller"] == "messages"
    text = job.instr("report", "profile.h5").stdout
    assert "MPI_Recv" in text[text.index("Slow MPI calls"):]


@statistical
def test_a_slow_plugin_shows_in_the_estimate_of_instrs_cost(job):
    plugin = build_plugin(job, SOURCE / "tests/apps/plugins/dawdler.c")
    job.mpirun(job.build("mpi/churn.c"), 600, ranks=1,
               env={"INSTR_PLUGINS": plugin, "INSTR_SAMPLE": "off"})
    [calls] = [part for part in job.report()["overhead"]["parts"] if part["part"] == "MPI calls"]
    assert calls["time_s"] == pytest.approx(calls["count"] * 100e-6, rel=0.2)


@statistical
def test_slow_samples_show_in_the_estimate_of_instrs_cost(job):
    plugin = build_plugin(job, SOURCE / "tests/apps/plugins/dawdler.c")
    job.mpirun(job.build("sampled_work.c"), "two-to-one", ranks=1, env={"INSTR_PLUGINS": plugin})
    [samples] = [part for part in job.report()["overhead"]["parts"] if part["part"] == "samples"]
    taken = sum(row["samples"] for row in job.rows("sampler/profile"))
    assert 1.8e-3 < samples["time_s"] / taken < 10e-3


def test_a_plugin_built_with_the_first_released_header_works_whole(job):
    frozen = job.folder / "abi-1"
    shutil.copytree(SOURCE / "tests/plugins/abi-1", frozen)
    plugin = build_plugin(job, WITNESS, headers=[f"-I{frozen}"])
    run_with(job, plugin, INSTR_WITNESS_ANSWER="42", INSTR_EVENTS="witness::microseconds")
    seen, report = hooks(job), job.report()
    threads = sum(row["threads"] for rank in (0, 1) for row in job.rows("core/threads", rank))
    assert (seen["start"], seen["stop"], seen["pause"], seen["mpi_call"]) == (2, 2, 4, 6)
    assert seen["thread_start"] == seen["thread_stop"] == threads == seen["thread_pause"] / 2
    assert seen["region_begin"] == seen["region_end"] == 3
    assert seen["flush"] >= 4 and seen["thread_flush"] >= 2 * threads
    assert seen["sample"] == sum(rank["samples"] for rank in report["ranks"]) > 0
    assert [(row["peer"], row["bytes"]) for row in report["plugins"]["witness"]["sent"]] == \
        [(1, 3000)]
    assert [row["answer"] for row in report["plugins"]["witness"]["node"]] == [42]
    assert [(row["name"], row["calls"]) for row in report["regions"]] == [("after a send", 3)]
    assert report["ranks"][0]["counters"]["witness::microseconds"] >= 150000
    assert "after a send" in {row["path"] for row in job.rows("counters/regions")}


def test_a_plugin_gets_every_record_once_and_in_order(job):
    send, receive, all_to_all = 1, 2, 6  # instr_mpi_operation
    call, posts, completes = 1, 2, 4
    plugin = build_plugin(job, SOURCE / "tests/apps/plugins/record_counter.c", "-Wall", "-Werror")
    job.mpirun(job.build("plugins/many_requests.c"), env={"INSTR_PLUGINS": plugin})
    for rank in (0, 1):
        rows = job.rows("record_counter/records", rank)

        def total(column, function, flag, operation=None):
            return sum(row[column] for row in rows if row["function"] == function and
                       row["flags"] & flag and operation in (None, row["operation"]))

        assert [total("records", name, call) for name in
                ("MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Barrier")] == [600, 600, 1, 1000]
        assert total("records", "MPI_Barrier", completes, all_to_all) == 1000
        assert total("records", "MPI_Isend", posts, send) == 600
        # These all come from the one MPI_Waitall, and so span several batches.
        assert total("records", "MPI_Irecv", completes, receive) == 600
        assert total("tags", "MPI_Irecv", completes, receive) == sum(range(600))
        assert sum(row["sent"] for row in rows) == sum(row["received"] for row in rows) == 600 * 24
        assert max(row["batch"] for row in rows) == 256
        assert not any(row["disorder"] for row in rows)


@pytest.mark.parametrize("name", sorted(
    path.parent.name for path in SOURCE.glob("plugins/*/Makefile.inc")))
def test_a_shipped_plugin_needs_no_private_header(job, name):
    for folder in ("libinstr/schema", "libinstr/util", "plugins/common", f"plugins/{name}"):
        shutil.copytree(SOURCE / folder, job.folder / folder.split("/")[1])
    job.run("cc", "-fsyntax-only", "-D_GNU_SOURCE", "-Werror=implicit-function-declaration", "-I.",
            f"-I{job.installation.prefix}/include", *(job.folder / name).glob("*.c"))


def test_a_plugins_counter_works_in_instr_stat(job):
    build_plugin(job, WITNESS)
    result = job.instr("stat", "-e", "witness::microseconds", "--format", "json", "--", "sleep",
                       "0.1", env={"INSTR_PLUGIN_PATH": job.folder})
    assert json.loads(result.stdout)["counters"]["witness::microseconds"] >= 100000


def test_a_counters_name_is_not_taken_for_a_raw_code(job):
    result = job.instr("stat", "-e", "read", "--format", "json", "--", "sleep", "0.01",
                       env={"INSTR_PLUGINS": build_plugin(job, WITNESS)})
    assert json.loads(result.stdout)["counters"]["read"] >= 10000


@pytest.mark.parametrize("shape, mpi_calls", [("-DLONGER", 6), ("-DSHORTER", 0)])
def test_a_descriptor_is_read_only_as_far_as_both_sides_know_it(job, shape, mpi_calls):
    run_with(job, build_plugin(job, WITNESS, shape))
    assert (hooks(job)["start"], hooks(job)["mpi_call"]) == (2, mpi_calls)


@pytest.mark.parametrize("fault, wanted", [
    ("-DFAILS_TO_START", "the moon is in the wrong phase"), ("-DWRONG_ABI", "ABI 99"),
    ("-DHAS_NO_ENTRY", "not a plugin"), ("missing", "No such file"), ("text", "witness.so")])
def test_a_broken_plugin_is_named_and_the_job_goes_on(job, fault, wanted):
    if fault.startswith("-D"):
        build_plugin(job, WITNESS, fault)
    elif fault == "text":
        (job.folder / "witness.so").write_text("not a library")
    result = run_with(job, "./witness.so")
    assert result.stdout == "done\ndone\n"
    [warning] = [line for line in result.stderr.splitlines() if "warning" in line]
    assert "witness" in warning and wanted in warning
    report = job.report()
    assert report["run"]["complete"] and "witness" not in report["plugins"]
    assert wanted in " ".join(job.instr("report").stdout.split())


def test_names_are_looked_up_in_the_path_but_never_in_the_current_folder(job):
    build_plugin(job, WITNESS)
    assert "no such plugin" in run_with(job, "witness", INSTR_PLUGIN_PATH=":").stderr
    run_with(job, "Witness", INSTR_PLUGIN_PATH=f"/nonexistent:{job.folder}")
    assert hooks(job)["start"] == 2


def test_instr_plugins_lists_them_with_options_and_availability(job):
    build_plugin(job, WITNESS)
    (job.folder / "broken.so").write_text("")
    env = {"INSTR_PLUGIN_PATH": job.folder, "INSTR_ENERGY_ROOT": job.folder}
    listed = {plugin["name"]: plugin
              for plugin in json.loads(job.instr("plugins", "--format", "json", env=env).stdout)}
    assert {name for name in listed if listed[name]["default"]} == \
        {"counters", "sampler", "mpi", "waits", "os", "python"}
    assert {name for name in listed if not listed[name]["available"]} == {"energy", "broken"}
    assert {"io", "network", "mpit", "openmp", "kokkos"} < set(listed)
    assert "powercap" in listed["energy"]["reason"] and listed["io"]["reason"] is None
    text = job.instr("plugins", env=env).stdout
    assert "INSTR_WITNESS_ANSWER" in text and "witness::microseconds" in text
