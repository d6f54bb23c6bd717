"""The dashboard in real Chromium, against real nodes."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.nodes import Cluster, converged

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dashboard")) as cluster:
        first = cluster.found()
        yield first, cluster.home().start("--bootstrap", first.client.invite(name="laptop")["ticket"])


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


@pytest.fixture
def page(browser, nodes):
    url, faults = nodes[0].json("ui")["url"], []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda request: request.url.startswith(url.partition("#")[0]) or faults.append(request)
        )
        page.goto(url)
        expect(page.get_by_role("heading", name="Pool")).to_be_visible()
        yield page
    assert faults == []


def requests_of(page, verb):
    made = []
    page.on("request", lambda request: request.url.endswith(f"/v1/{verb}") and made.append(request))
    return made


def test_empty_pages_say_what_to_do_and_the_token_leaves_the_address(page):
    assert "token" not in page.url
    for link, advice in {
        "Pool": "fedke learn",
        "Shared": "--dry-run",
        "Review": "--review",
        "Effect": "fedke feedback",
    }.items():
        page.get_by_role("link", name=link).click()
        expect(page.locator("main")).to_contain_text(advice)


def test_a_peers_lesson_appears_live_and_stays_text(page, nodes):
    nodes[1].client.add(
        {"task": MARKUP, "workflow": [f"`{MARKUP}`"], "corrections": [MARKUP], "framework": MARKUP}
    )
    expect(page.get_by_role("link", name=MARKUP)).to_be_visible()
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("main")).to_contain_text("No other member has reported")
    assert page.locator("main img, main b").count() == 0 and page.title() == "Unit · fedke"


def test_search_filters_and_a_units_page_work_by_keyboard(page, nodes):
    first, second = nodes
    first.client.add({"task": "Free disk space", "workflow": ["docker system prune"], "framework": "codex"})
    converged(*nodes)
    second.client.feedback(second.client.query("Free disk space")["receipt"], "success")
    converged(*nodes)
    page.keyboard.press("/")
    page.keyboard.type("the disk is out of space\n")
    expect(page.locator("article")).to_contain_text("relevance")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("img", name="Utility over time")).to_be_visible()
    expect(page.get_by_role("row", name="laptop")).to_contain_text("+0.50")

    page.get_by_role("link", name="Pool").click()
    page.get_by_label("Framework").fill("codex")
    page.get_by_label("Rating").select_option("helpful")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("article")).to_have_count(1)


def test_an_open_search_is_repeated_only_when_the_pool_changes(page, nodes):
    queries = requests_of(page, "query")
    page.get_by_role("searchbox").fill("Renew an expired TLS certificate")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("No lesson matches")
    for _ in range(2):
        page.wait_for_event("response", lambda response: response.url.endswith("/v1/status"))
    assert len(queries) == 1
    nodes[0].client.add({"task": "Renew an expired TLS certificate", "workflow": ["certbot renew"]})
    expect(page.locator("article")).to_contain_text("certbot")
    page.get_by_role("link", name="Show every lesson").click()
    expect(page.get_by_role("form", name="Filters")).to_be_visible()


def test_a_lesson_is_reviewed_edited_approved_and_retracted(page, nodes):
    first, second = nodes
    first.client.add(
        [{"task": task, "workflow": ["make"]} for task in ("Unwanted", "Draft wording")], review=True
    )
    page.get_by_role("link", name="Review").click()
    page.locator("article", has_text="Unwanted").get_by_role("button", name="Reject").click()
    expect(page.locator("article")).to_have_count(1)
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Steps").fill("")
    page.get_by_role("dialog").get_by_role("button", name="Approve").click()
    expect(page.get_by_role("dialog")).to_contain_text("at least one step")
    page.get_by_label("Steps").fill("make clean\nmake")
    page.get_by_role("dialog").get_by_role("button", name="Approve").click()
    expect(page.locator("article")).to_have_count(0)
    converged(*nodes)
    assert second.client.list(words="draft wording")[0]["workflow"] == ["make clean", "make"]

    page.get_by_role("link", name="Shared").click()
    page.locator("article", has_text="Draft wording").get_by_role("button", name="Retract").click()
    page.get_by_role("dialog").get_by_role("button", name="Retract").click()
    expect(page.locator("article", has_text="Draft wording")).to_have_count(0)
    converged(*nodes)
    assert second.client.list(words="draft wording") == []


def test_no_page_is_wider_than_a_narrow_window(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("Shared", "Review", "Members", "Effect", "Pool"):
        page.get_by_role("link", name=name).click()
        expect(page.get_by_role("heading", level=1)).to_contain_text(name)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_members_are_shown_invited_and_revoked(page, nodes):
    page.get_by_role("link", name="Members").click()
    expect(page.get_by_role("row", name="laptop")).to_contain_text("in sync")
    invites = requests_of(page, "invite")
    page.get_by_role("button", name="Invite").click()
    page.get_by_role("button", name="Make a ticket").dblclick()
    expect(page.get_by_label("The other machine runs this")).to_contain_text("--bootstrap fedke1")
    assert len(invites) == 1
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("row", name="laptop")).to_contain_text("left")


def test_without_the_token_the_page_shows_nothing_and_says_how_to_get_in(browser, nodes):
    with browser.new_page() as page:
        page.goto(nodes[0].client.ui()["url"].partition("#")[0])
        expect(page.locator("main")).to_contain_text("Run fedke ui")
