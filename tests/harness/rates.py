"""Assertions about figures that chance, or a busy machine, can push out of their range."""
import contextlib
import os
import time
import warnings

import pytest

# Of the CPUs' time during a run. Beyond it, the machine is too busy for the run to count.
MOST_CROWDING = 0.04
MOST_CROWDED_RUNS = 8

# A hypervisor may stop a CPU for 100 ms at once. Short tests allow for little more than this.
MOST_STOLEN_S = 0.025


def taken_seconds():
    """CPU time that anything but this process and its ended children has had, and the part of it
    that the hypervisor took."""
    with open("/proc/stat") as file:
        user, nice, system, _, _, irq, softirq, steal = (
            int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in file.readline().split()[1:9])
    return user + nice + system + irq + softirq + steal - sum(os.times()[:4]), steal


class Crowding:
    """Watches the machine from its creation on, without asking instr."""

    def __init__(self, most=MOST_CROWDING):
        self.most = most
        self.began, (self.others, self.stolen) = time.monotonic(), taken_seconds()

    def by_hypervisor(self):
        return taken_seconds()[1] - self.stolen > MOST_STOLEN_S

    def __bool__(self):
        room = (time.monotonic() - self.began) * len(os.sched_getaffinity(0))
        return taken_seconds()[0] - self.others > self.most * room or self.by_hypervisor()


class Disturbed(AssertionError):
    pass


@contextlib.contextmanager
def undisturbed(most=MOST_CROWDING / 2):
    """Voids a check of `assert_rate` if the machine is crowded meanwhile, whatever its result. That
    is for a baseline, which would fail later checks, and for a run that is only a part of one."""
    crowding = Crowding(most)
    yield
    if crowding:
        raise Disturbed("a run was disturbed")


def assert_rate(checks, most_failures):
    """Runs each of the checks once, and allows so many to fail. A failure on a crowded machine says
    nothing about instr, so that run is void, and the test is skipped if that keeps happening."""
    failures, void_runs, pending = [], 0, list(checks)
    while pending:
        crowding, check = Crowding(), pending.pop(0)
        try:
            check()
        except AssertionError as failure:
            if not crowding and not isinstance(failure, Disturbed):
                failures.append(str(failure))
                continue
            void_runs += 1
            if void_runs > MOST_CROWDED_RUNS:
                pytest.skip(f"other processes keep taking the CPUs, and then: {failure}")
            pending.insert(0, check)
    if failures:
        warnings.warn(f"{len(failures)} runs failed, of {most_failures} allowed: {failures[0]}")
    assert len(failures) <= most_failures, "\n\n".join(failures)
