"""Memory and files stay bounded however long a run is, and the library exports little."""
import re
import time

from harness import SOURCE

MEGABYTE = 1 << 20
A_DAY_IN_SECONDS = {"INSTR_SAMPLE": "20000Hz", "INSTR_FLUSH": "20ms"}


def wander(job, threads, seconds, env=None):
    """Resident bytes at a tenth of the run and at its end, MPI calls, and the files' peak size."""
    command = job.mpi_command(job.build("session/wander.c"), threads, seconds, ranks=1,
                              preload=env is not None, options=["--bind-to", "none"])
    process = job.start(*command, env=env)
    peak, deadline = 0, time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        try:
            peak = max(peak, sum(path.stat().st_size for path in job.folder.rglob("rank-*")))
        except FileNotFoundError:
            pass
        time.sleep(0.02)
    result = job.finish(process, timeout=1)
    assert "warning" not in result.stderr
    early, late, calls = map(int, result.stdout.split())
    return early * 1024, late * 1024, calls, peak


def test_memory_is_flat_at_ten_times_the_length(job):
    bare = wander(job, 1, 0.1)[1]
    early, late, _, _ = wander(job, 1, 10, A_DAY_IN_SECONDS)
    print(f"added: {(early - bare) / MEGABYTE:.1f} MB, then {(late - bare) / MEGABYTE:.1f} MB")
    assert late - bare <= 16 * MEGABYTE
    assert late - early <= MEGABYTE / 2


def test_each_further_thread_adds_at_most_a_megabyte(job):
    added = [wander(job, threads, 1, A_DAY_IN_SECONDS)[1] - wander(job, threads, 0.02)[1]
             for threads in (1, 5)]
    print(f"added for each thread: {(added[1] - added[0]) / 4 / MEGABYTE:.2f} MB")
    assert added[1] - added[0] <= 4 * MEGABYTE


def test_files_stay_under_the_cap_and_totals_stay_exact(job):
    _, _, calls, peak = wander(job, 1, 5, {**A_DAY_IN_SECONDS, "INSTR_MAX_SIZE": "4MB",
                                           "INSTR_FLUSH": "2ms"})
    assert MEGABYTE < peak <= 4 * MEGABYTE
    report = job.report()
    assert [row["calls"] for row in report["mpi"] if row["function"] == "MPI_Barrier"] == [calls]
    samples = sum(row["samples"] for row in job.rows("sampler/profile"))
    assert 0 < len(job.rows("sampler/samples")) < samples / 4
    assert any("folded" in row["name"] for row in report["functions"])
    times = sorted({row["time"] / 1e9 for row in job.rows("core/timeline")})
    assert times[0] < 0.5 and times[-1] > report["run"]["wall_s"] - 0.5


def exports(job, library):
    lines = job.run("nm", "-D", "--defined-only", library).stdout.splitlines()
    return {line.split()[2].split("@")[0] for line in lines if line.split()[1] != "A"}


def test_only_documented_names_are_exported(job):
    page = (SOURCE / "docs/reference/safety.md").read_text()
    documented = set(re.findall(r"`(\w+)`", page.split("## Interposed names")[1].split("\n## ")[0]))
    others = {name for name in exports(job, job.installation.preload)
              if not re.match(r"(mpix?|instr)_", name, re.IGNORECASE)}
    assert others == documented - {"instr_", "libinstr"}
    assert all(name.startswith("instr_")
               for name in exports(job, job.installation.lib / "libinstr.so"))


def test_nothing_but_the_c_library_is_linked(job):
    linked = {line.split()[0].split("/")[-1].split(".")[0]
              for line in job.run("ldd", job.installation.preload).stdout.splitlines()}
    system = {"libc", "libm", "libdl", "librt", "libpthread", "linux-vdso"}
    assert {name for name in linked - system if not name.startswith("ld-")} == {"libinstr"}


def test_a_copy_of_the_installation_uses_its_own_library(job):
    assert "runpath: [$ORIGIN]" in job.run("readelf", "-d", job.installation.preload).stdout
