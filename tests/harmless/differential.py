"""Runs a program bare and under instr, and requires the same output, files and exit status."""
import os
import re

from harness import Job

OWN_LINE = re.compile(r"^instr: .*\n", re.M)


def contents(path):
    """A list of calls has them in the order of the threads, and as often as the program polled."""
    return set(path.read_text().splitlines()) if path.suffix == ".txt" else path.read_bytes()


def outcome(job, command, preload, ranks=1, varies=False, options=(), env=None, prepare=None):
    if prepare:
        prepare(job.folder)
    settings = {"INSTR_SAMPLE": os.environ.get("TEST_SAMPLE", ""), **(env or {})}
    if ranks:
        done = job.mpirun(*command, ranks=ranks, preload=preload, options=options, env=settings,
                          status=None)
    else:
        done = job.run(*command, status=None,
                       env={"LD_PRELOAD": job.installation.preload if preload else "", **settings})
    stdout = re.sub(r"-?[\d.]+(e[-+]\d+)?", "N", done.stdout) if varies else done.stdout
    stderr = OWN_LINE.sub("", done.stderr)
    files = {str(path.relative_to(job.folder)): path.is_file() and contents(path)
             for path in job.folder.rglob("*") if "instr-results" not in path.parts}
    # What a launcher says of a failed job names processes and addresses.
    return {"status": done.returncode, "stdout": sorted(stdout.splitlines()),
            "stderr": sorted(stderr.splitlines()) if done.returncode == 0 else None,
            "files": sorted(files) if varies else files}, done


def assert_unchanged(job, *command, status=0, **how):
    """`varies` is for output with times or sizes in it. Returns the run under instr, in `job`."""
    with Job(job.installation) as other:
        bare, done = outcome(other, command, False, **how)
    assert (bare["status"] == 0) == (status == 0), done.stderr
    measured, done = outcome(job, command, True, **how)
    for part in bare:
        assert measured[part] == bare[part], (part, measured[part], bare[part], done.stderr)
    return done
