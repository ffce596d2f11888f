"""Reads the table that classifies every MPI function."""
import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Dict, FrozenSet, List, Optional, Tuple


@dataclass(frozen=True)
class Rule:
    family: str
    kind: str
    blocking_kind: str
    flags: FrozenSet[str]
    roles: Tuple[str, ...]
    hot: bool = False


def stem(function: str) -> str:
    """The table's name for a C function: Bcast_init for MPIX_Bcast_init or MPI_Bcast_init_c."""
    return re.sub(r"^MPIX?_|_c$", "", function)


class Table:
    def __init__(self, path: Path) -> None:
        self._rules: Dict[str, Rule] = {}
        self._local_patterns: List[str] = []
        rule: Optional[Rule] = None
        for line in path.read_text().splitlines():
            if not line or line.startswith("#"):
                continue
            if not line.startswith(" "):
                rule = self._parse_heading(line)
            elif rule is None:
                self._local_patterns += line.split()
            else:
                for name in line.split():
                    self._add_with_forms(name.rstrip("!"), replace(rule, hot=name.endswith("!")))

    def rule_for(self, function: str) -> Optional[Rule]:
        return self._rules.get(stem(function))

    def classifies(self, function: str) -> bool:
        return (self.rule_for(function) is not None
                or any(fnmatchcase(stem(function), pattern) for pattern in self._local_patterns))

    @staticmethod
    def _parse_heading(line: str) -> Optional[Rule]:
        words, roles = line.split(":")
        if words == "local":
            return None
        family, kind, *flags = words.split()
        return Rule(family, kind, kind, frozenset(flags), tuple(roles.split()))

    def _add_with_forms(self, name: str, rule: Rule) -> None:
        plain = replace(rule, flags=rule.flags - {"forms"})
        self._add(name, plain)
        if "forms" in rule.flags:
            posted = replace(plain, kind="post", hot=False)
            self._add("I" + name.lower(), replace(posted, roles=rule.roles + ("request",)))
            self._add(name + "_init", replace(posted, roles=rule.roles + ("_", "request"),
                                              flags=plain.flags | {"persistent"}))

    def _add(self, name: str, rule: Rule) -> None:
        if name in self._rules:
            raise ValueError(f"the table lists {name} twice")
        self._rules[name] = rule
