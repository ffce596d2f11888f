"""Regions for instr. They do nothing in a process that is not measured.

    with instr.region("solve"):
        ...

    @instr.region("step")      # or just @instr.region, for the function's own name
    def step(): ...
"""
import contextlib
import ctypes
from typing import Any, Callable, Optional, Union

__all__ = ["region"]


def _find(name: str) -> Callable[[bytes], Any]:
    # PyDLL keeps the GIL, as the call is shorter than handing that over.
    function = getattr(ctypes.PyDLL(None), name, None)
    if function is None:
        return lambda name: None
    function.argtypes = [ctypes.c_char_p]
    return function  # type: ignore[no-any-return]


_begin, _end = _find("instr_region_begin"), _find("instr_region_end")


class _Region(contextlib.ContextDecorator):
    def __init__(self, name: str) -> None:
        self._name = name.encode(errors="surrogateescape")

    def __enter__(self) -> None:
        _begin(self._name)

    def __exit__(self, *error: Optional[object]) -> None:
        _end(self._name)


def region(name: Union[str, Callable[..., Any]]) -> Any:
    """A context manager, which is also a decorator."""
    return _Region(name.__qualname__)(name) if callable(name) else _Region(name)
