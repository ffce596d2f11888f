"""What the tests of reports share."""
import csv
import io
import subprocess

from harness import SOURCE


def line_of(source, comment):
    """The number of the line of tests/apps/SOURCE that ends with that comment."""
    lines = (SOURCE / "tests/apps" / source).read_text().splitlines()
    return 1 + next(i for i, line in enumerate(lines) if line.endswith(f"/* {comment} */"))


def build_reported(job, *flags):
    return job.build("reported.c", *job.installation.libinstr_flags, *flags)


def build_orchard(job):
    return job.build("orchard_plugin.c", "-shared", "-fPIC", compiler="cc", name="orchard.so")


def only(rows, **wanted):
    [row] = [row for row in rows if all(row[key] == value for key, value in wanted.items())]
    return row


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
