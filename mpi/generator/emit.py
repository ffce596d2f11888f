"""Writes the wrappers as C. Each is a description and one line of wrapper.h's macros."""
from pathlib import Path
from typing import Dict, Iterable, Iterator, List

from .entries import Entry

MOST_WORDS = 14
PREAMBLE = '/* Generated from mpi/functions.txt. */\n#include "wrapper.h"\n'


def _strings(name: str, values: Iterable[str]) -> str:
    return f"const char *const {name}[] = {{\n" + "".join(f'    "{v}",\n' for v in values) \
        + "    NULL,\n};\n"


def _description(entry: Entry, index: int, function_ids: Dict[str, int]) -> str:
    flags = " | ".join(f"ENTRY_{flag.upper()}" for flag in sorted(entry.flags)) or "0"
    positions = ", ".join(f"[ROLE_{role.upper()}] = {position}"
                          for position, role in enumerate(entry.roles, 1)
                          if role not in ("_", "c_only"))
    members = [f'.symbol = "{entry.symbol}"', f".index = {index}",
               f".function = {function_ids[entry.function]}",
               f".family = FAMILY_{entry.rule.family.upper()}",
               f".kind = INSTR_MPI_{entry.rule.kind.upper()}",
               f".blocking_kind = INSTR_MPI_{entry.rule.blocking_kind.upper()}",
               f".binding = BINDING_{entry.binding.upper()}", f".flags = {flags}",
               f".arity = {len(entry.roles)}",
               *(f".{role} = HANDLE_{kind.upper()}" for role, kind in entry.objects.items()),
               f".position = {{{positions or 0}}}"]
    return f"static const struct instr_mpi_entry entry_{index} = {{{', '.join(members)}}};\n"


def _wrapper(entry: Entry, index: int) -> Iterator[str]:
    if len(entry.roles) > MOST_WORDS:
        raise ValueError(f"{entry.symbol} has more arguments than mpi/forward.h passes on")
    words = [f"a{position}" for position in range(len(entry.roles))]
    parameters = ", ".join(f"instr_word {word}" for word in words) or "void"
    macro = "FAST_WRAPPER" if entry.rule.hot else "WRAPPER"
    yield f"{macro}({entry.symbol}, entry_{index}, ({parameters}), {', '.join(words) or 0})\n"
    for alias in entry.aliases:
        yield f"WRAPPER_ALIAS({alias}, {entry.symbol})\n"


def source(entries: List[Entry], libraries: List[Path]) -> str:
    functions = ["", *(entry.function for entry in entries if entry.binding == "c")]
    function_ids = {name: number for number, name in enumerate(functions)}
    parts = [PREAMBLE, _strings("instr_mpi_function_names", functions),
             f"const int instr_mpi_function_count = {len(functions)};\n",
             _strings("instr_mpi_built_for", map(str, libraries)),
             f"void *instr_mpi_next[{len(entries)}];\n"]
    for index, entry in enumerate(entries):
        parts += ["\n", _description(entry, index, function_ids), *_wrapper(entry, index)]
    parts += ["\nconst struct instr_mpi_entry *const instr_mpi_entries[] = {\n",
              *(f"    &entry_{index},\n" for index in range(len(entries))), "    NULL,\n};\n"]
    return "".join(parts)
