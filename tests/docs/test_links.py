from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, Page


def broken_links(page):
    for link in page.links:
        parts = urlsplit(link)
        target = page.path.parent / unquote(parts.path) if parts.path else page.path
        if not parts.scheme and not (
            target.exists()
            and (not parts.fragment or unquote(parts.fragment) in Page(target).anchors)
        ):
            yield link


@pytest.mark.parametrize("name", PAGES)
def test_every_relative_link_and_anchor_resolves(name):
    assert not [*broken_links(Page(PAGES[name]))]


def test_the_readme_leads_to_every_page():
    assert {f"docs/{name}.md" for name in PAGES.keys() - {"README"}} <= {
        *Page(PAGES["README"]).links
    }


def test_anchors_are_githubs(tmp_path):
    (path := tmp_path / "a.md").write_text(
        "# What `auto` can't do\n# Speed\n# Speed\n\n"
        "[](#what-auto-cant-do) [](a.md#speed-1) [](a.md#speed-2) ![](b.png)\n\n"
        "| a |\n|---|\n| [](b.md) |"
    )
    assert [*broken_links(Page(path))] == ["a.md#speed-2", "b.png", "b.md"]
