"""Compares a report with what tests/apps/wall/phases.c timed itself."""
import re

from pytest import approx

STATES = ("user_s", "kernel_s", "blocked_s", "preempted_s", "suspended_s")


def functions_of(report):
    return {row["name"]: row for row in report["functions"]}


def timers_in(output):
    return {name: float(seconds) for name, seconds in re.findall(r"^(\w+ing) (\S+)$", output, re.M)}


def assert_phases(report, timers, with_kernel=True):
    functions = functions_of(report)
    assert len(timers) == 5
    for name, seconds in timers.items():
        if with_kernel or name not in ("reading", "faulting"):
            assert functions[name]["total_wall_s"] == approx(seconds, rel=0.1), name
    for name in "sleeping", "locking":
        assert functions[name]["total_blocked_s"] == approx(timers[name], rel=0.1), name
    if with_kernel:
        assert functions["reading"]["total_kernel_s"] > 0.8 * functions["reading"]["total_s"]
        assert functions["faulting"]["kernel_s"] > 0.5 * functions["faulting"]["self_s"]
        assert functions["computing"]["total_kernel_s"] < 0.1 * timers["computing"]
        assert "[kernel]" not in functions
    assert "[incomplete stack]" not in functions


def assert_states_add_up(report):
    for thread in report["threads"]:
        assert sum(thread[state] or 0 for state in STATES) == approx(thread["time_s"], rel=0.01)
