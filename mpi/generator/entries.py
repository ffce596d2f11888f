"""Joins the table with the installed MPI into the list of entry points to wrap."""
import sys
from dataclasses import dataclass, replace
from typing import Dict, FrozenSet, Iterator, List, Tuple

from .probe import InstalledMpi
from .table import Rule, Table

# A variable list is forwarded as far as registers hold it.
VARIADIC_WORDS = 5

OBJECT_TYPES = {"comm": "MPI_Comm", "win": "MPI_Win", "file": "MPI_File"}

# What a role's C type must mention.
ROLE_TYPES = {
    **OBJECT_TYPES,
    **dict.fromkeys(["type", "types", "in_type", "in_types"], "MPI_Datatype"),
    **dict.fromkeys(["request", "requests", "inquired"], "MPI_Request"),
    **dict.fromkeys(["status", "statuses"], "MPI_Status"),
    **dict.fromkeys(["peer", "root", "source", "tag", "source_tag", "length", "partitions", "flag",
                     "index", "indexes", "done", "level", "lock_type"], "int"),
    "buffer": "void", "message": "MPI_Message", "op": "MPI_Op", "session": "MPI_Session",
    "group": "MPI_Group", "path": "char",
}

COUNT_ROLES = {"count", "counts", "in_count", "in_counts"}


@dataclass(frozen=True)
class Entry:
    function: str  # the C name, under which it is reported
    symbol: str
    aliases: Tuple[str, ...]
    binding: str
    rule: Rule
    flags: FrozenSet[str]
    roles: Tuple[str, ...]  # one for each word that is passed
    objects: Dict[str, str]  # whether the roles "object" and "made" are a comm, win or file


def _object_of(parameter: str) -> str:
    return next(name for name, c_type in OBJECT_TYPES.items() if c_type in parameter)


def _fits(rule: Rule, parameters: List[str]) -> bool:
    return len(rule.roles) == len(parameters) and all(
        ROLE_TYPES.get(role, "") in parameter for role, parameter in zip(rule.roles, parameters))


def _c_entry(function: str, rule: Rule, parameters: List[str]) -> Entry:
    typed = list(zip(rule.roles, parameters))
    large = any(role in COUNT_ROLES and "MPI_Count" in parameter for role, parameter in typed)
    objects = {"made" if role == "made" else "object": _object_of(parameter)
               for role, parameter in typed if role in ("made", "freed", *OBJECT_TYPES)}
    roles = ["object" if role in OBJECT_TYPES else role for role in rule.roles]
    if "..." in roles:
        roles[-1:] = ["_"] * VARIADIC_WORDS
    return Entry(function, function, (), "c", rule, rule.flags | ({"large"} if large else set()),
                 tuple(roles), objects)


def _fortran_symbols(function: str) -> List[Tuple[str, str]]:
    name = function.lower()
    symbols = [(f"{name}_", "fortran"), (f"{name}_cptr_", "fortran"), (f"{name}_f08_", "f08"),
               (f"{name}_f08ts_", "f08_descriptors")]
    if name.endswith("_c"):
        symbols += [(f"{name[:-2]}_f08_large_", "f08"),
                    (f"{name[:-2]}_f08ts_large_", "f08_descriptors")]
    return symbols


def _fortran_entries(c_entry: Entry, mpi: InstalledMpi) -> Iterator[Entry]:
    roles = [role for role in c_entry.roles if role != "c_only"]
    if "..." not in c_entry.rule.roles:
        strings = [parameter for role, parameter
                   in zip(c_entry.rule.roles, mpi.parameters[c_entry.function])
                   if "char" in parameter.replace("*", " ").split() and role != "c_only"]
        roles += ["error"] + ["_"] * len(strings)  # their lengths follow, hidden
    for symbol, binding in _fortran_symbols(c_entry.function):
        if symbol not in mpi.fortran_symbols:
            continue
        entry = replace(c_entry, symbol=symbol, binding=binding, roles=tuple(roles))
        if binding == "fortran":
            # Not the spelling without underscore: C libraries have their own mpi_init and the like.
            entry = replace(entry, aliases=(symbol + "_", symbol[:-1].upper()),
                            flags=entry.flags - {"large"})
        yield entry


def entries_of(table: Table, mpi: InstalledMpi) -> List[Entry]:
    entries: List[Entry] = []
    for function in sorted(mpi.functions):
        rule = table.rule_for(function)
        if not rule:
            continue
        if function not in mpi.parameters:
            print(f"warning: mpi.h does not declare {function}, so it is not measured",
                  file=sys.stderr)
            continue
        parameters = mpi.parameters[function]
        if _fits(rule, parameters):
            rule = replace(rule, hot=rule.hot and not function.endswith("_c"))
            c_entry = _c_entry(function, rule, parameters)
            entries += [c_entry, *_fortran_entries(c_entry, mpi)]
            continue
        misfit = f"the table does not fit {function}({', '.join(parameters)})"
        if not function.startswith("MPIX_"):
            raise ValueError(misfit)
        # An extension may change from one release to the next.
        print(f"warning: {misfit}, so it is not measured", file=sys.stderr)
    return entries
