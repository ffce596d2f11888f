"""Libraries and short names on the HTML page, for a made-up run."""
from report.test_libraries import with_blas
from views.browser import figure


def test_the_page_shows_library_calls_libraries_and_namesakes(job, browser):
    run = with_blas(job).record({("multiply", "inner_loop"): 500, ("multiply",): 100,
                                 ("helper",): 300, ("helper'",): 100})
    job.instr("report", "run", "--format", "html", "-o", "page.html")
    browser.open(job.folder / "page.html")
    assert [(row["Function"], figure(row["Own"])) for row in browser.table("Hottest functions")] \
        == [("multiply", 0.6), ("helper [one.cpp]", 0.3), ("helper [two.cpp]", 0.1)]
    assert "libblas.so.3 is the reference BLAS" in browser.text("main")
    browser.click("#tabs a", "Functions")
    assert browser.table("Functions")[0]["Function"] == "inner_loop"
    browser.click("#tabs a", "Libraries")
    libraries = browser.table("Libraries")
    assert [(row["Module"], figure(row["Share"]), row["Path"]) for row in libraries] \
        == [("libblas.so.3", 0.6, str(run.library)), ("app", 0.4, str(run.app))]
    browser.click("td a", "libblas.so.3")
    assert [row["Function"] for row in browser.table("Functions")] == ["inner_loop", "multiply"]
    assert browser.complaints() == []
