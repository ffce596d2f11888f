"""Section 3 of the installed manual, against the installed headers."""
import re
import shutil
import subprocess

import pytest


def declarations(text):
    """By function name, with white space made uniform."""
    found = re.findall(r"^(?:INSTR_API )?(\w[\w *]*?(instr_\w+)\([^;]*\));", text, re.M)
    return {name: " ".join(declaration.split()) for declaration, name in found}


def test_each_public_function_has_a_page_with_its_declaration(installation):
    headers = installation.prefix / "include/instr"
    included = re.findall(r"#include <instr/(.*)>", (headers / "instr.h").read_text())
    text = "".join((headers / name).read_text() for name in ["instr.h", *included])
    public = declarations(text)
    assert len(public) == len(re.findall("^INSTR_API ", text, re.M))
    for name, declaration in public.items():
        page = (installation.prefix / f"share/man/man3/{name}.3").read_text()
        assert declarations(page).get(name) == declaration


def test_pages_format_without_warnings(installation):
    if not shutil.which("groff"):
        pytest.skip("groff is not installed")
    pages = {page.resolve() for page in installation.prefix.glob("share/man/man3/*.3")}
    done = subprocess.run(["groff", "-man", "-Tutf8", "-ww", *pages], capture_output=True,
                          text=True)
    assert "instr_set_create" in done.stdout and done.stderr == ""
