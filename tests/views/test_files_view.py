"""The page's view of files, which only a run with file calls has."""
from views.browser import figure, shown_as
from views.runs import write_page


def test_the_view_agrees_with_the_json_and_keeps_a_name_as_text(browser, job):
    job.mpirun(job.build("files/writers.c"), "mpi", "<img src=x>")
    browser.open(write_page(job, "instr-results"), "files")
    assert [(row["File"], figure(row["Time"])) for row in browser.table("Files")] == \
        [(row["name"], shown_as(row["time_s"])) for row in job.report()["files"]]
    assert "save_together (writers.c:" in browser.text("main")
    assert "--plugins io" in browser.text("main") and browser.complaints() == []
