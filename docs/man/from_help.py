"""Prints a command's man page. Usage: from_help.py instr.1 PROGRAM COMMAND

The --help text is read out of the program's file, since a cross build cannot run it.
"""
from __future__ import annotations

import re
import sys
from itertools import groupby

# A term ends before a gap of two spaces, or after an option's upper-case value.
ENTRY = re.compile(r"((?:\S+ )+?[A-Z]+(?= [a-z])|.*?(?=  +[^ -]|$)) *(.*)")


def help_text(program: str, command: str) -> str:
    with open(program, "rb") as file:
        found = re.search(rb"Usage: instr %b [^\0]*" % command.encode(), file.read())
    if not found:
        sys.exit(f"{program} has no text that starts with 'Usage: instr {command} '")
    return found.group().decode()


def summary(overview: str, command: str) -> str:
    with open(overview, encoding="utf-8") as file:
        found = re.search(rf"^\.TP\n\.BR instr\\-{command} \(1\)\n(.*)", file.read(), re.MULTILINE)
    if not found:
        sys.exit(f"{overview} does not list '{command}' under COMMANDS")
    return found.group(1)


def roff(line: str) -> str:
    escaped = line.replace("\\", r"\e").replace("-", r"\-")
    escaped = escaped.replace("'", r"\(aq").replace("`", r"\(ga")
    return r"\&" + re.sub(r"(?<![\w-])(\\-(?:\\-|\w)+)", r"\\fB\1\\fR", escaped)


def verbatim(lines: list[str]) -> list[str]:
    return [".nf", *map(roff, lines), ".fi"]


def listing(lines: list[str]) -> list[str]:
    """An indented block: terms and their meanings, which may run on."""
    page = []
    for line in lines:
        if line.startswith(" " * 8):
            page += [".br"] * ("  " in line.strip()) + [roff(line.strip())]
            continue
        term, meaning = ENTRY.findall(line.strip())[0]
        page += [".TP", roff(term), roff(meaning)] if meaning else [".PP", roff(term)]
    return page


def description(lines: list[str]) -> list[str]:
    page = []
    for indent, group in groupby(lines, lambda line: line.startswith(" ") if line else None):
        if indent:
            page += listing(list(group))
        elif indent is not None:
            page += [".PP", *map(roff, group)]
    return page


def main(overview: str, program: str, command: str) -> None:
    body, _, examples = help_text(program, command)[len("Usage:"):].partition("Examples:\n")
    lines = body.splitlines()
    usage_end = next(i for i, line in enumerate(lines) if not line.startswith(" "))
    print(f'.TH INSTR\\-{command.upper()} 1 "" instr "User Commands"', ".nh", ".ad l",
          ".SH NAME", f"instr\\-{command} \\- {summary(overview, command)}",
          ".SH SYNOPSIS", *verbatim([line.strip() for line in lines[:usage_end]]),
          ".SH DESCRIPTION", *description(lines[usage_end:]),
          ".SH EXAMPLES", *verbatim([line.strip() for line in examples.splitlines()]),
          ".SH SEE ALSO", ".BR instr (1)", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
