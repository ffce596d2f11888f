"""Names stay text, whatever bytes they hold."""
import json
import os
import shutil
import unicodedata

import pytest

from report.reporting import build_reported, raw_output, read_csv

NAMES = [b"\x1b]0;title\x07\x1b[2J", b"</script><b>", b"\"quoted\", 'too'", b"a,b;c", b"two\nlines",
         b"=1+1", b"+1", b"-1", b"@SUM(A1)", b"\t=2", b"\r=3", b" =4", "café 漢字".encode(),
         b"bad \xff\xc3 bytes", b"c1 \xc2\x9b2J \x9b2J", "left\u202eright".encode(), b"100%s%n\\"]
PROGRAM = b"=pro\x1b[1m\"gram\r\xff"
FUNCTION = "=fn\x1b[7m,;é"


@pytest.fixture(scope="module")
def run(shared_job):
    """Regions, a communicator, a function and the program all have such names."""
    built = build_reported(shared_job, "-g0")
    program = shared_job.folder / os.fsdecode(PROGRAM)
    shutil.copy(built, program)
    shared_job.run("objcopy", "--redefine-sym", f"shared_work=x{FUNCTION[1:]}", program,
                   privileged=True)
    name = FUNCTION.encode()
    program.write_bytes(program.read_bytes().replace(b"x" + name[1:], name))
    for ranks in 1, 2:
        shared_job.mpirun(program, 200, 0, 1, *map(os.fsdecode, NAMES), ranks=ranks,
                          env={"INSTR_OUTPUT": f"out{ranks}"})
        shared_job.instr("merge", f"out{ranks}", "-o", f"{ranks}.h5")
    return shared_job


def assert_harmless(output, allowed="\n"):
    text = output.decode()
    assert not {c for c in text if unicodedata.category(c) in ("Cc", "Cf")} - set(allowed)
    return text


def test_json_gives_the_names_back(run):
    report = json.loads(assert_harmless(raw_output(run, "report", "2.h5", "--format", "json")))
    names = {region["name"] for region in report["regions"]}
    assert {name.decode(errors="replace") for name in NAMES} <= names
    assert FUNCTION in [function["name"] for function in report["functions"]]
    assert PROGRAM.decode(errors="replace") in report["run"]["command"]


def test_csv_keeps_its_shape_and_holds_no_formula(run):
    for table in "regions", "functions", "communicators", "run", "mpi_sites":
        assert_harmless(raw_output(run, "report", "2.h5", "-f", "csv", "--table", table), "\r\n")
        for row in read_csv(run, "2.h5", "--table", table):
            assert None not in row and None not in row.values()
            assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row.values())
    names = {row["name"] for row in read_csv(run, "2.h5", "--regions")}
    assert {"\"quoted\", 'too'", "a,b;c", "two\nlines", "'=1+1", "café 漢字"} <= names


@pytest.mark.parametrize("command", [
    "report 2.h5 --all", "report 2.h5 --functions --tree --sites --communicators --threads",
    "report 2.h5 --table core/info", "report 2.h5 --table regions", "report 2.h5 --callers fn",
    "status 2.h5", "diff 1.h5 2.h5 --all", "scaling 1.h5 2.h5 --all",
    "trend 1.h5 2.h5 --all"])
def test_the_terminal_gets_only_text(run, command):
    text = assert_harmless(raw_output(run, *command.split()))
    assert r"\x1b" in text
    assert not any(line.startswith("lines") for line in text.splitlines())
