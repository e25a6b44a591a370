import re

import polars as pl
import pytest

import b2p
from tests.browser import chromium
from tests.logs import random_log

TITLE = "<script>alert(1)</script><img src=x onerror=alert(2)>"
LABEL = '</text><b id="x">$a_$ 推薦'


@pytest.fixture(scope="module")
def result():
    log, items = random_log(0, users=1500, items=60, events=5000)
    items = items.with_columns(title=TITLE + "\u202e" + "long" * 30 + pl.col("item_id"))
    data = b2p.Dataset.from_frame(log, items, horizon="1d")
    return b2p.evaluate(data, {LABEL: "b2p", "ease": "ease"})


@pytest.fixture(scope="module")
def report(result, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    result.to_html(path, title=TITLE)
    return path


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_the_page_is_small_escaped_and_names_no_user(report):
    html = report.read_text(encoding="utf-8")
    assert len(html) < 400_000
    assert not re.search(r"<script|<img|<b id|\u202e|\bu\d+\b", html)
    assert "&lt;script&gt;alert(1)" in html


@pytest.mark.parametrize("width", [1280, 360])
def test_in_a_browser(browser, report, result, width):
    page, fetched, faults = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("request", lambda request: fetched.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: faults.append(what))
    page.goto(report.as_uri())
    assert (fetched, faults) == ([report.as_uri()], [])
    assert page.title() == TITLE
    assert page.inner_text("h1") == result.verdict.headline
    assert page.locator("h1").bounding_box()["y"] < 200
    sizes = [finding.size for finding in result.verdict.findings]
    assert page.locator(".card .figure").all_inner_texts() == sizes

    for summary in page.locator("details:not([open]) > summary").element_handles():
        summary.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    charts = [chart.bounding_box() for chart in page.locator("figure svg").all()]
    assert len(charts) == 10
    assert all(280 < box["width"] <= width and box["height"] > 180 for box in charts)
    assert "</text><b" in " ".join(page.locator("svg text").all_text_contents())
    assert TITLE in page.locator(".ranking li").first.inner_text()
    row = page.get_by_role("region", name="Accuracy", exact=True).locator("tbody tr").first
    assert row.locator("td span").first.inner_text() == f"{result.value(LABEL):.4f}"
    for link in page.locator("nav a").all():
        assert page.inner_text(f"{link.get_attribute('href')} > h2") == link.inner_text()
