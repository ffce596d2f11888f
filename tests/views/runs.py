"""The runs that the page, the exports and the recipes are tested on."""
import os
import shutil

import h5py

from harness import BUILD, SOURCE

PLACEHOLDER = "a_placeholder_with_room_for_any_name_that_a_test_may_want_to_give_to_this_function"

# Markup, quotes, separators, a newline, a formula, a terminal escape, an accent, an invalid byte,
# and a number at the end, where folded stacks have their count.
HOSTILE = b"=1+1</script><img src=x onerror=hit=1>\"',;\n\x1b[31m\xc3\xa9\xff<!--<script> 12"


class Run:
    """A merged run of tests/apps/viewed.c, with its JSON report."""

    def __init__(self, job, program, *arguments):
        self.job = job
        self.program = program
        job.mpirun(program, *arguments, timed=True, env={
            "INSTR_SAMPLE": "500Hz,page-faults@100", "INSTR_FLUSH": "100ms",
            "INSTR_EVENTS": "cycles,task-clock,page-faults,minor-faults"})

    def merge(self):
        self.job.instr("merge", "-o", "profile.h5")
        self.profile = self.job.folder / "profile.h5"
        self.json = self.job.report(self.profile)
        return self

    def function(self, name):
        return next(row for row in self.json["functions"] if row["name"] == name)

    def export(self, kind, *options):
        path = self.job.folder / f"export.{kind}"
        self.job.instr("export", self.profile, "--format", kind, "-o", path, *options)
        return path

    def page(self, *options):
        return write_page(self.job, self.profile, *options)


def write_page(job, run, *options):
    path = job.folder / f"page-{len(list(job.folder.glob('page-*')))}.html"
    job.instr("report", run, "--format", "html", "-o", path, *options)
    return path


def plain_run(job):
    return Run(job, job.build("viewed.c", *job.installation.libinstr_flags)).merge()


def large_run(job):
    """The profile of 288 synthetic ranks on nine hosts, one of them slow."""
    job.run(shutil.copy(BUILD / "tests/bench/synth-run", job.folder), 288, "large", "--light")
    job.instr("merge", "large", "-o", "large.h5")
    return job.folder / "large.h5"


def set_host(rank_file, name):
    with h5py.File(rank_file, "r+") as file:
        file.attrs.create("host", name, dtype=h5py.string_dtype("utf-8", len(name) + 1))


def hostile_run(job):
    """Its program, a function, a source file and its text, a region and a host are all HOSTILE."""
    text = (SOURCE / "tests/apps/viewed.c").read_bytes()
    source = job.folder / f"{PLACEHOLDER}.c"
    source.write_bytes(text)
    built = job.build(source, *job.installation.libinstr_flags).read_bytes()

    renamed = job.folder / os.fsdecode(HOSTILE)
    renamed.parent.mkdir()
    renamed.write_bytes(text.replace(b";\n", b"; " + HOSTILE.replace(b"\n", b"") + b"\n"))
    program = job.folder / os.fsdecode(HOSTILE.replace(b"\n", b"") + b".exe")
    program.touch(0o755)
    program.write_bytes(built.replace(PLACEHOLDER.encode(), HOSTILE.ljust(len(PLACEHOLDER), b"\0")))

    run = Run(job, program, os.fsdecode(HOSTILE))
    set_host(job.rank_files()[1], HOSTILE)
    return run.merge()
