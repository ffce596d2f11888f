import os
import warnings
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from harness import Installation, Job
from harness.job import MPI_ENVIRONMENT
from harness.rates import MOST_CROWDED_RUNS, Crowding

# No test asks the user's servers, nor do the tools that tests compare with.
os.environ.pop("DEBUGINFOD_URLS", None)

# Open MPI's search for devices takes a third of a short job's time.
MPI_ENVIRONMENT["HWLOC_COMPONENTS"] = "-linuxio,-pci,-opencl,-gl"

# Their results do not depend on having the CPUs to themselves, so CI runs them beside its builds.
UNTIMED = ("harmless/", "merge/", "mpi/", "release/", "views/test_page", "events/test_commands",
           "session/test_awkward", "session/test_large_launch", "session/test_output",
           "session/test_settings")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(UNTIMED) and not item.get_closest_marker("statistical"):
            item.add_marker("untimed")


def last_line(report):
    return report.longreprtext.splitlines()[-1]


def skip_for_hypervisor(item, failure):
    reason = f"a hypervisor keeps taking the CPUs, and then: {last_line(failure)}"
    failure.outcome, failure.longrepr = "skipped", (*item.location[:2], reason)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.failed and call.when == "call" and any(
            isinstance(job := getattr(fixture, "job", fixture), Job) and job.is_disturbed
            for fixture in item.funcargs.values()):
        skip_for_hypervisor(item, report)


def pytest_runtest_protocol(item, nextitem):
    """A statistical test that fails is held to a rate: the next four runs must all pass. Failures
    on a crowded machine are void. The summary lists every failure that was let through."""
    if not item.get_closest_marker("statistical"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    needed, has_failed, void_runs = 1, False, 0
    while needed:
        crowding = Crowding()
        item._initrequest()
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        failure = next((report for report in reports if report.failed), None)
        if not failure:
            needed -= 1
            continue
        if crowding and void_runs < MOST_CROWDED_RUNS:
            void_runs += 1
        elif crowding.by_hypervisor():
            skip_for_hypervisor(item, failure)
            break
        elif has_failed:
            break
        else:
            needed, has_failed = 4, True
        warnings.warn(f"{item.nodeid} failed a run: {last_line(failure)}")
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


@pytest.fixture(scope="session")
def installation():
    with Installation() as copy:
        yield copy


@pytest.fixture
def job(installation):
    """An empty folder in which an ordinary user runs things."""
    with Job(installation) as fresh:
        yield fresh


@pytest.fixture(scope="module")
def shared_job(installation):
    """The same, for a run that several tests of one file read."""
    with Job(installation) as fresh:
        yield fresh


@pytest.fixture
def kernels(job):
    if not Path("/usr/include/trilinos/Kokkos_Core.hpp").exists():
        pytest.skip("needs libtrilinos-kokkos-dev")
    return job.build("plugins/kernels.cpp", "-O0", "-w", "-I/usr/include/trilinos",
                     "-ltrilinos_kokkoscore")
