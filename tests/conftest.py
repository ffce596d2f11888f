from pathlib import Path

import pytest

from harness import Installation, Job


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
