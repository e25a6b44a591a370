import pytest

import b2p
from tests.browser import chromium
from tests.logs import random_data


@pytest.fixture(scope="module")
def result():
    data = random_data(0, "1d", users=1500, items=60, events=5000)
    return b2p.replay(data, "ease", refit=[1, 2, "never"])


def test_in_a_browser(result, tmp_path):
    result.to_html(tmp_path / "replay.html", title="<b>A replay")
    with chromium() as browser:
        for width in (1280, 360):
            page = browser.new_page(viewport={"width": width, "height": 800})
            page.goto((tmp_path / "replay.html").as_uri())
            assert page.inner_text(".title") == "<b>A replay"
            assert page.inner_text("h1") == result.verdict.headline
            findings = [*result.verdict.gains.values(), result.verdict.refits]
            assert page.locator(".card .figure").all_inner_texts() == [f.size for f in findings]
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            ticks = page.locator("figure").first.locator("svg text").all_text_contents()
            assert ticks[:4] == ["0", "1d", "2d", "3d"]
