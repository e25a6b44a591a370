import polars as pl
import pytest

from b2p.experiments.survey import analyze_survey
from tests.browser import chromium
from tests.experiments.survey.studies import simulated

pytest.importorskip("semopy", reason="needs b2p[experiments]")


def test_the_report_fits_a_phone_and_keeps_names_as_text():
    name = "<b>new</b>"
    frame = simulated().with_columns(pl.col("condition").replace("varied", name))
    html = analyze_survey(frame, behaviour="plays").to_html()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.set_content(html)
        assert page.inner_text("h1").startswith(f"Against control, {name} is higher on")
        assert page.locator("b").count() == 0
        assert page.locator("figure svg").count() == 4
        diagram = page.get_by_role("img", name="The model")
        assert (diagram.locator("rect").count(), diagram.locator("polygon").count()) == (5, 7)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
