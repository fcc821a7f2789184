"""Every relative link in the Markdown files leads to a file, and to a heading if it names one."""

import re

import pytest
from support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def without_code_blocks(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """GitHub makes one of each heading: lower case, no punctuation, and dashes for spaces."""
    headings = re.findall(r"^#+ (.*)", without_code_blocks(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Yields the text of each relative link, the file that it names, and its anchor or ""."""
    prose = re.sub(r"`[^`\n]*`", "", without_code_blocks(page))
    for link in re.findall(r"\]\(([^)\s]+)\)", prose):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield link, (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    broken = [
        link
        for link, target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {target for _, target, _ in links(index)}
    assert set(ROOT.glob("docs/*/*.md")) - listed == set()
