"""The Markdown pages, as a reader follows them."""
import re

from harness import SOURCE

PAGES = [*SOURCE.glob("*.md"), *SOURCE.glob("docs/**/*.md")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub derives them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", prose(page))}


def links():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
            yield page, (page.parent / path if path else page).resolve(), anchor


def test_every_relative_link_and_anchor_resolves():
    assert [f"{page}: {target}#{anchor}" for page, target, anchor in links()
            if not target.exists() or (anchor and anchor not in anchors(target))] == []


def test_the_readme_leads_to_every_page():
    linked = {target for page, target, _ in links() if page.name == "README.md"}
    assert {page.resolve() for page in SOURCE.glob("docs/**/*.md")} - linked == set()
