import pytest

from harness import Job
from views.browser import Browser
from views.runs import hostile_run, large_run, plain_run, write_page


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


@pytest.fixture(scope="session")
def browser():
    with Browser() as started:
        yield started


@pytest.fixture
def no_complaints(browser):
    """Fails the test on a console message or a request."""
    yield
    assert browser.complaints() == []


@pytest.fixture(scope="session")
def page_file(run):
    return run.page()


@pytest.fixture(scope="session")
def large_page_file(installation, large):
    with Job(installation) as job:
        yield write_page(job, large)


@pytest.fixture
def page(browser, page_file):
    """Opens the plain run's page at a view."""
    return lambda fragment="": browser.open(page_file, fragment)


@pytest.fixture
def large_page(browser, large_page_file):
    return lambda fragment="": browser.open(large_page_file, fragment)
