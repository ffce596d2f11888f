"""Writes the stubs, and each family's wrappers, as C: a line of macros for each."""
from pathlib import Path
from typing import Dict, Iterable, List

from .entries import Entry

MOST_WORDS = 14
PREAMBLE = "/* Generated from mpi/functions.txt. */\n"


class Numbering:
    """Of the stubs and functions of all families. The busiest come first, to share cache lines."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        ordered = sorted(entries, key=lambda e: (e.binding != "c", not e.rule.hot, e.symbol))
        self.entries = {entry.symbol: entry for entry in ordered}
        self.stubs = {symbol: number for number, symbol in enumerate(self.entries)}
        names = ["", *(symbol for symbol, entry in self.entries.items() if entry.binding == "c")]
        self.functions = {name: number for number, name in enumerate(names)}


def _strings(name: str, values: Iterable[str]) -> str:
    return f"const char *const {name}[] = {{\n" + "".join(f'    "{v}",\n' for v in values) \
        + "    NULL,\n};\n"


def _description(entry: Entry, index: int, function_ids: Dict[str, int]) -> str:
    flags = " | ".join(f"ENTRY_{flag.upper()}" for flag in sorted(entry.flags)) or "0"
    positions = ", ".join(f"[ROLE_{role.upper()}] = {position}"
                          for position, role in enumerate(entry.roles, 1)
                          if role not in ("_", "c_only"))
    members = [f".stub = {index}",
               f".function = {function_ids[entry.function]}",
               f".family = FAMILY_{entry.rule.family.upper()}",
               f".kind = INSTR_MPI_{entry.rule.kind.upper()}",
               f".blocking_kind = INSTR_MPI_{entry.rule.blocking_kind.upper()}",
               f".binding = BINDING_{entry.binding.upper()}", f".flags = {flags}",
               f".arity = {len(entry.roles)}",
               *(f".{role} = HANDLE_{kind.upper()}" for role, kind in entry.objects.items()),
               f".position = {{{positions or 0}}}"]
    return f"static const struct instr_mpi_entry entry_{index} = {{{', '.join(members)}}};\n"


def _wrapper(entry: Entry, index: int) -> str:
    if len(entry.roles) > MOST_WORDS:
        raise ValueError(f"{entry.symbol} has more arguments than mpi/layer/forward.h passes on")
    words = [f"a{position}" for position in range(len(entry.roles))]
    parameters = ", ".join(f"instr_word {word}" for word in words) or "void"
    macro = "FAST_WRAPPER" if entry.rule.hot else "WRAPPER"
    return f"{macro}({entry.symbol}, entry_{index}, ({parameters}), {', '.join(words) or 0})\n"


def layer(entries: List[Entry], libraries: List[Path], numbering: Numbering) -> str:
    parts = [PREAMBLE, '#include "layer/wrapper.h"\n']
    cases = []
    for entry in entries:
        stub = numbering.stubs[entry.symbol]
        parts += ["\n", _description(entry, stub, numbering.functions), _wrapper(entry, stub)]
        cases.append(f"    case {stub}: *entry = &entry_{stub}; "
                     f"return instr_wrap_{entry.symbol};\n")
    return "".join([
        *parts, "\nstatic void *find(int stub, const struct instr_mpi_entry **entry)\n{\n",
        "    switch (stub) {\n", *cases, "    default: return NULL;\n    }\n}\n\n",
        "static ", _strings("libraries", map(str, libraries)), "LAYER(libraries, find)\n"])


def stubs(families: List[str], numbering: Numbering) -> str:
    layers = [f"instr_mpi_layer_{family}" for family in families]
    count = len(numbering.stubs)
    parts = [PREAMBLE, '#include "stubs.h"\n\n#include <stddef.h>\n\n',
             f"extern const struct instr_mpi_layer {', '.join(layers)};\n",
             "const struct instr_mpi_layer *const instr_mpi_layers[] = {",
             *(f"&{name}, " for name in layers), "NULL};\n",
             _strings("instr_mpi_function_names", numbering.functions),
             f"const int instr_mpi_function_count = {len(numbering.functions)};\n",
             "const char instr_mpi_stub_names[][48] = {\n",
             *(f'    "{symbol}",\n' for symbol in numbering.stubs), "};\n",
             f"const int instr_mpi_stub_count = {count};\n",
             f"FOR_ASSEMBLY void *instr_mpi_targets[{count}];\n",
             f"void *instr_mpi_next[{count}];\n\n"]
    for symbol, entry in numbering.entries.items():
        parts += [f"STUB({symbol}, {numbering.stubs[symbol]})\n",
                  *(f"STUB_NAME({alias}, {symbol})\n" for alias in entry.aliases)]
    return "".join(parts)
