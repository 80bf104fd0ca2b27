"""The page in Chromium, as a curator uses it."""

import shutil
from pathlib import Path

import pytest

from pyg_oneshot import KnowledgeGraph
from pyg_oneshot.io.verdicts import VerdictTable

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (program := next(found, None)):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def tab(browser):
    context, faults = browser.new_context(), []

    def tab(address):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda own: own.url.startswith((address, "blob:")) or faults.append(own))
        page.goto(address)
        return page

    yield tab
    context.close()
    assert not faults


@pytest.fixture
def stored(tmp_path):
    return lambda: [row[:3] for row in VerdictTable.read(tmp_path / "verdicts.tsv").rows]


def shown(page):
    expect(page.locator("#asked")).to_be_visible()
    return page.inner_text("#head"), page.inner_text("#tail")


def press(page, key, counts):
    page.keyboard.press(key)
    expect(page.locator("#counts")).to_have_text(
        "{} accepted · {} rejected · {} skipped".format(*counts)
    )


def test_from_a_first_example_to_a_file_of_facts(serve, tab, demo_file, stored):
    process, address = serve(demo_file, "--name", "language")
    page = tab(address)
    expect(page.locator("#waiting")).to_contain_text("give a first example")
    page.get_by_label("Head").click()
    for typed, following in (
        ("france", page.get_by_label("Tail")),
        ("french", page.locator("#add-accept")),
    ):
        page.keyboard.type(typed)  # It has an A and an R, which are no verdicts here.
        page.keyboard.press("Enter")
        expect(following).to_be_focused()
    press(page, "Enter", (1, 0, 0))

    rows = [("France", "French", "accept")]
    for key, verdict, counts in (
        ("a", "accept", (2, 0, 0)),
        ("r", "reject", (2, 1, 0)),
        ("s", "skip", (2, 1, 1)),
    ):
        rows.append((*shown(page), verdict))
        press(page, key, counts)
        assert stored() == rows
    assert len({row[:2] for row in rows}) == 4
    expect(page.locator("#expected")).to_contain_text("of the next 10 should be right")
    press(page, "u", (2, 1, 0))
    assert shown(page) == rows.pop()[:2] and stored() == rows
    expect(page.locator("#reasons")).to_contain_text("same path")
    expect(page.locator("#facts li").first).to_be_visible()
    expect(page.locator("#picture")).to_be_visible()

    page.get_by_label("{} → {}".format(*rows[2])).select_option("accept")
    expect(page.locator("#counts")).to_contain_text("3 accepted · 0 rejected")
    page.get_by_label("Format").select_option("ttl")
    with page.expect_download() as download:
        page.click("#download")
    facts = KnowledgeGraph.read(Path(download.value.path())).triples()
    assert set(facts) == {(head, "language", tail) for head, tail, _ in rows}

    process.kill()
    process.wait()
    page.click("#reject")
    expect(page.locator("#message")).to_contain_text("Not saved")
    expect(page.locator("#counts")).to_contain_text("3 accepted · 0 rejected")
    again = tab(serve(demo_file)[1])
    expect(again.locator("#history li")).to_have_count(3)
    assert shown(again) not in {row[:2] for row in rows}


def test_an_audit_in_two_tabs_a_narrow_window_and_markup_as_a_label(
    serve, tab, demo_file, stored, tmp_path
):
    label = "<img src=x onerror=alert(1)>" + "W" * 80
    (tmp_path / "error.tsv").write_text(f"Lima\tcity in\t{label}\n")
    address = serve(demo_file, "error.tsv", "--relation", "city in", "--audit")[1]
    first, second = tab(address), tab(address)
    first.set_viewport_size({"width": 360, "height": 700})
    assert shown(first) == shown(second) == ("Lima", label)
    expect(first.locator("#picture")).to_be_visible()
    assert first.locator("img").count() == 1
    assert first.evaluate("document.documentElement.scrollWidth") <= 360

    press(first, "r", (0, 1, 0))
    expect(second.locator("#tail")).not_to_have_text(label)
    following = shown(second)
    press(second, "a", (1, 1, 0))
    assert stored() == [("Lima", label, "reject"), (*following, "accept")]


@pytest.fixture
def address(serve, demo_file):
    return serve(demo_file, "--example", "France", "French", "--name", "language")[1]


def wait_until_idle(page):
    """Wait until no verdict is in flight: the buttons ignore input until then."""
    page.wait_for_function("() => window.pendingVerdictCount === 0")


def open_page(tab, address):
    page = tab(address)
    page.evaluate("""() => {
        const fetchResource = window.fetch;
        window.pendingVerdictCount = 0;
        window.fetch = async (path, options) => {
            window.pendingVerdictCount += path === "verdict";
            const response = await fetchResource(path, options);
            window.pendingVerdictCount -= path === "verdict";
            return response;
        };
    }""")
    shown(page)
    return page


def test_repeated_input_does_not_judge_unseen_pair(tab, address, stored):
    page = open_page(tab, address)
    first_pair = shown(page)
    page.hover("#accept")
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#counts")).to_contain_text("1 accepted")
    second_pair = shown(page)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    wait_until_idle(page)
    assert stored() == [(*first_pair, "accept")]

    page.keyboard.down("Enter")
    expect(page.locator("#counts")).to_contain_text("2 accepted")
    shown(page)
    page.keyboard.down("Enter")  # The key is still held, so this is a repeat.
    wait_until_idle(page)
    assert stored() == [(*first_pair, "accept"), (*second_pair, "accept")]


def test_history_changes_only_by_explicit_choice(tab, address, stored):
    page = open_page(tab, address)
    pair = shown(page)
    press(page, "a", (1, 0, 0))
    dropdown = page.locator("#history select")
    for key in ("r", "S", "ArrowDown", "End"):
        dropdown.focus()
        page.keyboard.press(key)
        wait_until_idle(page)
        assert stored() == [(*pair, "accept")]
        page.keyboard.press("Escape")
    dropdown.click()
    page.keyboard.press("r")
    page.keyboard.press("Escape")
    wait_until_idle(page)
    assert stored() == [(*pair, "accept")]

    page.click("#history button")
    expect(page.locator("#score")).to_contain_text("Now accepted")
    page.keyboard.press("s")
    expect(page.locator("#score")).not_to_contain_text("Now accepted")
    wait_until_idle(page)
    assert stored() == [(*pair, "accept")]

    dropdown.focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#history option:checked")).to_be_focused()
    page.keyboard.press("ArrowDown")
    press(page, "Enter", (0, 1, 0))


def test_undo_is_limited_to_own_verdicts(tab, address, stored):
    first = open_page(tab, address)
    second = open_page(tab, address)
    pair = shown(first)
    assert shown(second) == pair
    second.route("**/state", lambda route: route.abort())
    expect(second.locator("#message")).to_contain_text("does not answer")
    press(first, "a", (1, 0, 0))
    press(second, "a", (1, 0, 0))
    first.reload()
    for page in (first, second, tab(address)):
        expect(page.locator("#history li")).to_have_count(1)
        assert page.is_disabled("#undo")
    second.keyboard.press("u")
    wait_until_idle(second)
    assert stored() == [(*pair, "accept")]


def test_conflict_is_resolved_in_page(tab, address, stored, tmp_path):
    path = tmp_path / "verdicts.tsv"
    page = open_page(tab, address)
    pair = shown(page)
    press(page, "s", (0, 0, 1))
    older = path.read_text()
    page.locator("#history select").select_option("accept")
    expect(page.locator("#counts")).to_contain_text("1 accepted")

    path.write_text(older)
    expect(page.locator("#message")).to_contain_text("has accept, where the file has skip")
    page.click("#save")
    expect(page.locator("#message")).to_be_hidden()
    assert stored() == [(*pair, "accept")]

    path.write_text(older.replace("skip", "reject"))
    expect(page.locator("#message")).to_contain_text(f"Conflict on {pair}")
    page.get_by_role("button", name="Keep: accepted (page)").click()
    expect(page.locator("#message")).to_be_hidden()
    assert stored() == [(*pair, "accept")]
