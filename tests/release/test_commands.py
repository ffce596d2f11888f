"""Every command has --help with examples, a man page, and completion."""
import re
import shutil

import pytest

from harness import BUILD

COMPLETE = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
$(complete -p instr | sed 's/.*-F \\([^ ]*\\).*/\\1/') "$1" "${@: -1}" "${@: -2:1}"
echo "${COMPREPLY[@]}" """


@pytest.fixture(scope="module")
def helps(shared_job):
    commands = re.findall(r"^  ([a-z]+)  ", shared_job.instr("--help").stdout, re.MULTILINE)
    assert {"run", "report", "seal"} < set(commands)
    return {command: shared_job.instr(command, "--help").stdout for command in commands}


def complete(job, *words):
    script = job.installation.prefix / "share/bash-completion/completions/instr"
    return job.run("bash", "-c", COMPLETE, "bash", script, job.installation.instr,
                   *words).stdout.split()


def test_version(job):
    release = re.search(r"^VERSION = (.*)", (BUILD / "Makefile").read_text(), re.MULTILINE)[1]
    assert job.instr("--version").stdout == f"instr {release}\n"
    merger = job.installation.prefix / "bin/instr-merge-mpi"
    assert job.run(merger, "--version").stdout == f"instr-merge-mpi {release}\n"


def test_every_help_has_examples(helps):
    for command, text in helps.items():
        assert f"instr {command}" in text.partition("Examples:\n")[2], command


def test_every_command_has_a_page(helps, installation):
    pages = {page.stem for page in (installation.prefix / "share/man/man1").iterdir()}
    programs = {program.name for program in (installation.prefix / "bin").iterdir()}
    assert pages == programs | {f"instr-{command}" for command in helps}


@pytest.mark.skipif(not shutil.which("groff"), reason="groff is not installed")
def test_pages_render_with_every_word_of_the_help(helps, job):
    def render(name):
        done = job.run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n",
                       job.installation.prefix / f"share/man/man1/{name}.1")
        assert done.stderr == ""
        return done.stdout

    overview = render("instr")
    assert "mpirun" in render("instr-merge-mpi")
    for command, text in helps.items():
        assert f"instr-{command}(1)" in overview
        shown = set(render(f"instr-{command}").split())
        assert set(text.split()) - shown == {"Usage:", "Examples:"}, command


def test_completion_of_commands_and_options(helps, job):
    assert set(complete(job, "")) == {*helps, "--help", "--version"}
    assert complete(job, "sta") == ["stat", "status"]
    assert complete(job, "help", "me") == ["merge"]
    assert complete(job, "report", "--t") == ["--table", "--tables", "--thread", "--threads",
                                              "--top", "--traffic", "--tree"]
    assert complete(job, "doctor", "--") == ["--format", "--help", "--validate"]
    assert complete(job, "report", "--format", "=", "h") == ["html"]
    assert complete(job, "run", "--pin", "n") == ["numa"]
    assert complete(job, "report", "") == [], "left to Bash, which offers files"


def test_completion_offers_the_formats_that_each_command_takes(helps, job):
    for command in (name for name, text in helps.items() if re.search(r"(\[| )--format", text)):
        refusal = job.instr(command, "--format", "none", status=2).stderr
        formats = re.search(r"use one of: (.*)", refusal)[1].split(", ")
        assert complete(job, command, "--format", "") == sorted(formats), command
