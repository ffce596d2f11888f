import pytest

from harness import Job
from views.browser import Browser
from views.runs import hostile_run, large_run, plain_run


@pytest.fixture(scope="session")
def run(installation):
    with Job(installation) as job:
        yield plain_run(job)


@pytest.fixture(scope="session")
def hostile(installation):
    with Job(installation) as job:
        yield hostile_run(job)


@pytest.fixture(scope="session")
def large(installation):
    with Job(installation) as job:
        yield large_run(job)


@pytest.fixture(scope="module")
def browser():
    with Browser() as started:
        yield started
