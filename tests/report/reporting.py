"""What the tests of reports share."""
import csv
import io
import json
import re
import subprocess
import time

from harness import SOURCE
from harness.job import TIME_LIMIT


def line_of(source, comment):
    """The number of the line of tests/apps/SOURCE that ends with that comment."""
    lines = (SOURCE / "tests/apps" / source).read_text().splitlines()
    return 1 + next(i for i, line in enumerate(lines) if line.endswith(f"/* {comment} */"))


def status_when(job, is_ready):
    deadline, status = time.monotonic() + TIME_LIMIT / 2, None
    while time.monotonic() < deadline:
        time.sleep(0.25)
        done = job.instr("status", "--format", "json", status=None)
        if done.returncode == 0 and is_ready(status := json.loads(done.stdout)):
            return status
    raise AssertionError(f"the job never got there: {status}")


def build_reported(job, *flags):
    return job.build("reported.c", *job.installation.libinstr_flags, *flags)


def build_orchard(job):
    return job.build("orchard_plugin.c", "-shared", "-fPIC", compiler="cc", name="orchard.so")


def only(rows, **wanted):
    [row] = [row for row in rows if all(row[key] == value for key, value in wanted.items())]
    return row


def undocumented(value):
    """The keys of a JSON value that the manual does not name."""
    named_by_the_run = {"counters", "metrics", "samples", "total_samples", "settings", "states",
                        "plugins", "unavailable", "units", "coverage", "meanings"}
    text = (SOURCE / "docs/reference/json.md").read_text()
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))

    def keys(value):
        if isinstance(value, list):
            return set().union(*map(keys, value))
        return set(value).union(*(
            keys(member) for key, member in value.items()
            if not (key in named_by_the_run and isinstance(member, dict))
        )) if isinstance(value, dict) else set()
    return keys(value) - words


def raw_output(job, *arguments):
    """What instr prints, as bytes that nothing has translated."""
    return subprocess.run([job.installation.instr, *arguments], cwd=job.folder, check=True,
                          capture_output=True, env={"LANG": "C.UTF-8"}, timeout=60).stdout


def read_csv(job, *arguments):
    text = raw_output(job, "report", "--format", "csv", *arguments).decode()
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def section(text, title):
    """The lines under a heading of a text report, with their spaces squeezed."""
    [block] = [block for block in text.split("\n\n") if block.startswith(title)]
    return [" ".join(line.split()) for line in block.splitlines()[1:]]


def flowing(text):
    return " ".join(text.split())
