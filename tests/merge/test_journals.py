"""Journals that are stale, damaged or newer: what is read, and what sealing may remove."""
import pytest

from merge.journals import DURATION, flush, frame, start
from merge.rank_files import Tables, merged

EARLY = start() + flush(1, 0, 10)
WHOLE = EARLY + flush(2, 0, 20) + flush(3, 0, 30, state="finished")


@pytest.fixture
def journal(job):
    job.run("mkdir", "run")
    return job.folder / "run/rank-00000.journal"


def seal(job, journal, content, *options, **how):
    journal.write_bytes(content)
    return job.instr("seal", "run", *options, **how)


def outcome(job):
    profile = merged(job, "run")
    return profile["profile/ranks"][0]["state"], profile["totals/plug/t"][0]["n"]


@pytest.mark.parametrize("sealed, left", [(EARLY, WHOLE), (WHOLE, EARLY)], ids=["newer", "stale"])
def test_of_a_journal_and_its_rank_file_the_later_counts(job, journal, sealed, left):
    seal(job, journal, sealed)
    journal.write_bytes(left)
    assert outcome(job) == ("finished", 30)
    job.instr("seal", "run")
    assert outcome(job) == ("finished", 30) and not journal.exists()


def test_a_rank_file_that_may_hold_other_data_is_not_replaced(job, journal):
    seal(job, journal, EARLY)
    assert "another process" in seal(job, journal, start(pid=2) + flush(5, 0, 50), status=1).stderr
    assert outcome(job) == ("killed", 10)
    journal.with_suffix(".h5").chmod(0)
    assert "Permission denied" in seal(job, journal, WHOLE, status=1).stderr and journal.exists()


def test_a_journal_that_is_sealed_while_it_is_read_is_not_taken_for_running(job, journal):
    journal.write_bytes(EARLY)
    faults = job.build("merge/file_faults.c", "-shared", "-fPIC", compiler="cc")
    done = job.instr("seal", "run", env={"LD_PRELOAD": faults, "FAULT_VANISH": journal})
    assert "running" not in done.stderr and not journal.exists()


def test_a_torn_end_is_a_kill(job, journal):
    seal(job, journal, WHOLE[:-3])
    assert outcome(job) == ("killed", 20) and not journal.exists()


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1:]


@pytest.mark.parametrize("content, reason, expected", [
    (flipped(WHOLE, len(EARLY) + 10), "only its first 1 s", ("truncated", 10)),
    (flipped(WHOLE, len(EARLY) + 2), "only its first 1 s", ("truncated", 10)),
    (EARLY + frame(99, "news") + flush(2, 0, 20, state="exited"), "newer instr", ("exited", 20)),
    (EARLY + flush(2, 0, 20, state="evicted", later=[7]), "newer instr", ("evicted", 20))],
    ids=["row", "size", "frame", "field"])
def test_what_is_read_in_part_says_so_and_is_kept(job, journal, content, reason, expected):
    assert reason in seal(job, journal, content, status=1).stderr
    assert journal.read_bytes() == content and outcome(job) == expected
    report = job.report("run")
    assert not report["run"]["complete"]
    assert any(reason in note["text"] for note in report["quality"])
    job.instr("seal", "run", "--force")
    assert outcome(job) == expected and not journal.exists()


def test_keys_that_meet_in_one_nanosecond_add_up(job, journal):
    seal(job, journal, start(key_type=DURATION) + flush(1, 400, 1, 401, 2) + flush(2, 400, 5))
    assert Tables(journal.with_suffix(".h5"))["plug/t"] == [{"key": 100, "n": 7}]


def test_rows_that_later_flushes_replace_take_no_memory(job, journal):
    keys = range(50)
    replaced = flush(1, *(cell for _ in range(600) for key in keys for cell in (key, 1)))
    peak = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)")
    used = []
    for flushes in 1, 300:
        journal.write_bytes(start() + flush(1, 60, 7) + replaced * flushes +
                            flush(2, *(cell for key in keys[1:] for cell in (key, key))))
        used.append(int(job.run("python3", "-c", peak, job.installation.instr, "merge", "run",
                                "-q", "-o", "peak.h5").stdout))
        assert {row["key"]: row["n"] for row in merged(job, "run")["totals/plug/t"]} == {
            **{key: key for key in keys}, 0: 1, 60: 7}
    assert used[1] - used[0] < 2 * journal.stat().st_size
