import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.browser import chromium
from tests.serving import Server

TITLE = "<img src=x onerror=\"document.title='run'\"> & co"
KEY = "admin-0123456789abcdef"


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser):
    """It fails the test if a script does, or if anything is asked of another machine."""
    page, faults = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda r: r.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(r)
    )
    yield page
    page.close()
    assert faults == []


def shown(page, name):
    return page.locator(f"#{name} [data-item]").evaluate_all("all => all.map(e => e.dataset.item)")


def test_the_console_shows_what_the_api_says(server, page):
    server.call("PUT", "/v1/items/i0", {"title": TITLE})
    events = server.status["counts"]["events"]
    page.goto(server.url)
    page.wait_for_selector("#offered button")
    first = server.listed(k=10)
    assert shown(page, "offered") == first
    page.click(f"#offered [data-item='{first[3]}']")
    page.wait_for_selector("#chosen button")
    assert shown(page, "offered") == server.listed(k=10, history=first[3]) != first
    page.click("#restart")
    page.wait_for_selector("#restart", state="hidden")
    assert shown(page, "offered") == first
    assert server.status["counts"]["events"] == events

    page.fill("#lookup input", "user-0-id")
    page.press("#lookup input", "Enter")
    page.wait_for_selector("#theirs li")
    assert shown(page, "history") == server.history("user-0-id")[:20]
    theirs = server.get("/v1/recommendations", user_id="user-0-id", k=10, reasons=True)["items"]
    assert page.locator("#theirs small").all_text_contents() == [e["reason"] for e in theirs]

    page.wait_for_selector("#strata li")
    strata = server.get("/v1/trending", k=5)["strata"]
    assert shown(page, "strata") == [item["item_id"] for items in strata.values() for item in items]
    assert TITLE in page.inner_text("#strata")
    assert (page.locator("img").count(), page.title()) == (0, "b2p console")
    assert "Model age" in page.inner_text("#cards")
    assert "put_item" in page.inner_text("#operations")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_console_asks_for_a_key(model, page):
    with Server(model, env={"B2P_ADMIN_KEYS": KEY}) as server:
        page.goto(server.url)
        page.fill("#unlock input", KEY)
        assert shown(page, "offered") == []
        page.press("#unlock input", "Enter")
        page.wait_for_selector("#offered button")
        assert page.inner_text("h1") == "Serving model.b2p"


def test_the_documentation_works_offline(server, page):
    page.goto(f"{server.url}/docs")
    page.click("#operations-read-recommend_many button")
    page.click("button.execute")
    assert '"reason"' in page.inner_text(".live-responses-table .highlight-code")


class Blank(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("content-type", "text/html")
        self.end_headers()


def test_a_page_of_another_origin_can_neither_read_nor_post(server, page):
    script = """async url => {
        const body = JSON.stringify([{user_id: "foreign", item_id: "i1"}]);
        await fetch(url + "/v1/events", {method: "POST", mode: "no-cors", body: new Blob([body])})
            .catch(() => {});
        return fetch(url + "/v1/recommendations").then(() => "read", () => "refused");
    }"""
    refused = server.status["requests"].get("add_events", {}).get("403", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}")
        site.shutdown()
    assert page.evaluate(script, server.url) == "refused"
    assert server.status["requests"]["add_events"]["403"] == refused + 1
    assert server.history("foreign") == []
