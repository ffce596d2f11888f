"""The installed headers and exported names, against the copy of the first release's headers."""
import re
import shutil

import pytest

from harness import SOURCE

FROZEN = SOURCE / "tests/plugins/abi-1/instr"
FORTRAN = {"instr_start_", "instr_stop_", "instr_region_begin_", "instr_region_end_"}
IN_ARRAYS = {"instr_reading", "instr_histogram_range", "instr_mpi_message"}
# The caller fills these. Padding at the end would be read as a later release's member.
UNPADDED = {"instr_set_options", "instr_overflow_options", "instr_histogram_options",
            "instr_column", "instr_table_spec", "instr_option", "instr_counter", "instr_plugin",
            "instr_sample"}


def code_of(folder):
    text = "".join(path.read_text() for path in sorted(folder.glob("*.h")))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


def prototypes(code):
    found = re.findall(r"^(INSTR_API [\w *]*?(instr_\w+)\([^;]*;)", code, re.M)
    return {name: prototype for prototype, name in found}


def functions(folder):
    return set(prototypes(code_of(folder))) - {"instr_plugin_entry"}


def members(body):
    for declaration in body.split(";")[:-1]:
        callback = re.search(r"\(\*(\w+)\)", declaration)
        yield from [callback[1]] if callback else re.findall(r"(\w+)\s*(?:,|$)", declaration)


def holds(condition):
    return f'_Static_assert({condition}, "{condition}");'


def struct_checks(name, body):
    yield f"struct old_{name} {{{body}}};"
    for member in members(body):
        new, old = f"(({name} *)0)->{member}", f"((struct old_{name} *)0)->{member}"
        yield holds(f"offsetof({name}, {member}) == offsetof(struct old_{name}, {member})")
        yield holds(f"__builtin_types_compatible_p(__typeof__({new}), __typeof__({old}))")
    if name in IN_ARRAYS:
        yield holds(f"sizeof({name}) == sizeof(struct old_{name})")
    if name in UNPADDED:
        yield holds(f"offsetof({name}, {member}) + sizeof {old} == sizeof(struct old_{name})")


def checks(code):
    """C that compiles only where all that `code` declares is unchanged."""
    yield from prototypes(code).values()
    yield from re.findall(r"^typedef \w+ \(\*[^;]*;", code, re.M)
    for name, body in re.findall(r"struct (instr_\w+) \{(.*?)\}", code, re.S):
        yield from struct_checks(name, body)
    for body in re.findall(r"^enum [\w ]*\{(.*?)\}", code, re.S | re.M):
        yield f"enum {{{body.replace('INSTR_', 'OLD_INSTR_')}}};"
        yield from (holds(f"(int){name} == OLD_{name}") for name in re.findall(r"INSTR_\w+", body))
    for name, value in re.findall(r"^#define (INSTR_\w+) (\d+|\(?INT64.*)$", code, re.M):
        yield holds(f"{name} == {value}")


def compile_checks(job, code, status):
    (job.folder / "checks.c").write_text(
        "\n".join(["#include <instr/instr.h>", "#include <instr/plugin.h>", *checks(code)]))
    return job.run("cc", "-std=c11", "-fsyntax-only", f"-I{job.installation.prefix}/include",
                   "checks.c", status=status)


def test_all_that_the_first_release_declared_is_unchanged(job):
    compile_checks(job, code_of(FROZEN), status=0)


@pytest.mark.parametrize("now, then", [
    ("int32_t rank, ranks;", "int32_t ranks, rank;"), ("INSTR_KEY, INSTR_SUM", "INSTR_SUM"),
    ("(*pause)(int", "(*pause)(long"), ("instr_stop(void)", "instr_stop(int)"),
    ("INSTR_KERNEL_STACK 1", "INSTR_KERNEL_STACK 3"), ("int64_t estimated;", "")])
def test_a_change_would_be_noticed(job, now, then):
    compile_checks(job, code_of(FROZEN).replace(now, then), status=1)


def exported(job, library):
    """{name: version, or "" if it has none}"""
    lines = job.run("nm", "--dynamic", "--defined-only", library).stdout.splitlines()
    return dict(name.partition("@@")[::2] for _, kind, name in map(str.split, lines) if kind != "A")


@pytest.mark.parametrize("name", ["libinstr", "libinstr-mpi"])
def test_soname(job, name):
    headers = job.run("objdump", "-p", job.installation.lib / f"{name}.so").stdout
    assert re.search(r"SONAME +(.*)", headers)[1] == f"{name}.so.1"


def test_libinstr_exports_what_its_headers_declare_under_the_version_that_added_it(job):
    symbols = exported(job, job.installation.lib / "libinstr.so")
    private = {name for name in symbols if symbols[name] == "INSTR_PRIVATE"}
    assert private == {name for name in symbols if name.startswith("instr_layer_")}
    assert set(symbols) - private == functions(job.installation.prefix / "include/instr") | FORTRAN
    assert {name for name in symbols if symbols[name] == "INSTR_1"} == functions(FROZEN) | FORTRAN


def test_interposed_names_have_no_version(job):
    symbols = exported(job, job.installation.preload)
    assert {"MPI_Send", "mpi_send_", "pthread_create", "write"} < set(symbols)
    versioned = {name for name, version in symbols.items() if version}
    assert versioned and versioned == {name for name in symbols if name.startswith("instr_")}


def test_the_other_libraries_export_one_name_of_instrs_each(job):
    assert {name for name in exported(job, job.installation.preload)
            if name.startswith("instr_")} == {"instr_mpi_layer_mark"}
    for plugin in (job.installation.lib / "instr").glob("*.so"):
        assert {name for name in exported(job, plugin)
                if not name.startswith("kokkosp_")} == {"instr_plugin_entry"}, plugin


@pytest.mark.parametrize("compiler, language, standard", [
    ("gcc", "c", "c99"), ("g++", "c++", "c++11"), ("clang", "c", "c99"), ("clang", "c++", "c++20")])
def test_each_header_compiles_alone(job, compiler, language, standard):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    folder = job.installation.prefix / "include"
    headers = sorted(folder.glob("instr/*"))
    assert {path.name for path in headers} >= {path.name for path in FROZEN.iterdir()}
    for header in headers:
        (job.folder / header.stem).write_text(f"#include <instr/{header.name}>\n")
    job.run(compiler, "-x", language, f"-std={standard}", "-pedantic", "-Wall", "-Wextra",
            "-Wconversion", "-Wshadow", "-Werror", "-fsyntax-only", f"-I{folder}",
            *(header.stem for header in headers))


def test_the_layer_stands_aside_for_another_releases_libinstr(job):
    (job.folder / "other.c").write_text('const char *instr_version(void) { return "99.0"; }')
    job.run("cc", "-shared", "-fPIC", "other.c", "-o", "other.so")
    result = job.mpirun("env", f"LD_PRELOAD={job.installation.preload}:./other.so",
                        job.build("plugins/subject.c"), "messages", preload=False)
    assert result.stdout == "done\ndone\n"
    assert result.stderr.count("the program loads libinstr 99.0") == 1
    assert not (job.folder / "instr-results").exists()
