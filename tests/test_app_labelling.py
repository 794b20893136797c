"""Labelling in Chromium saves the intended labels. The tests share one server and one run."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import sensedrift
from pages import assert_accessible, copy_run, serve_directory, wait_for_save
from samples import AIRCRAFT, SURFACES, TopicEncoder, make_texts
from sensedrift.app.open_run import OpenRun


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve_directory(tmp_path_factory.mktemp("studies")) as server:
        yield server


@pytest.fixture(scope="module")
def saved_run(tmp_path_factory):
    """'crane' has three senses of nearly equal size, so that one label would change their ranks."""
    texts = {
        "old": make_texts("crane", [9, 8, 4]) + make_texts("lamp", [6]),
        "new": make_texts("crane", [8, 7, 6], 1) + make_texts("lamp", [6], 1),
    }
    directory = tmp_path_factory.mktemp("saved")
    options = {"model": TopicEncoder(), "lang": "xx", "force_lang": True, "out": directory}
    sensedrift.compare(texts, words="crane,lamp", **options)
    return directory


@pytest.fixture
def run_directory(server, saved_run, page):
    """A copy of the run, with the page showing 'crane'."""
    directory = copy_run(saved_run, server)
    # These tests don't look at the charts, which take most of the browser's time.
    no_charts = "window.vegaEmbed = () => new Promise(() => {});"
    page.route(
        "**/vega.js", lambda route: route.fulfill(body=no_charts, content_type="text/javascript")
    )
    page.goto(f"{server.url}#study={directory.name}&word=crane")
    page.wait_for_selector("#line-0")
    return directory


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def get_label_steps(run_directory):
    steps = sensedrift.load(run_directory).corrections.get_steps("crane")
    return [step.senses for step in steps if hasattr(step, "spread")]


def submit_sense_dialog(page, card_index, tool, text):
    page.locator(".sense").nth(card_index).get_by_text(tool).click()
    page.locator("dialog input").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)


def test_keys_colours_and_cards_stay_fixed(page, run_directory):
    def read_cards():
        script = (
            "cards => cards.map((c) => [c.dataset.sense, c.querySelector('.swatch').outerHTML])"
        )
        return page.locator(".sense").evaluate_all(script)

    cards = read_cards()
    page.select_option("#line-sense", index=1)
    page.locator(".lines").press("Home")
    for _ in range(3):
        page.keyboard.press("2")
        wait_for_save(page)
        page.keyboard.press("ArrowDown")
    assert [[*step.values()] for step in get_label_steps(run_directory)] == [[cards[1][0]]] * 3
    assert read_cards() == cards
    page.locator(".sense").first.get_by_text("Not this word").click()
    wait_for_save(page)
    page.reload()
    page.click("#line-0")
    assert read_cards() == cards[1:]
    expect(page.locator(".choices kbd")).to_have_text(["2", "3", "N", "X"])


def test_a_click_or_escape_clears_the_marks(page, run_directory):
    page.click("#line-1")
    press_keys(page, " ", "ArrowDown")
    expect(page.locator(".choices")).to_contain_text("The marked line is")
    page.keyboard.press("Escape")
    expect(page.locator(".lines [aria-selected=true]")).to_have_id("line-2")
    page.keyboard.press(" ")
    page.click("#line-6")
    page.locator(".choices button").nth(2).click()
    wait_for_save(page)
    expect(page.locator(".lines [role=option]", has_text="✓")).to_have_id("line-6")


def test_labels_are_shown_immediately_and_queued(page, run_directory):
    held_requests = []
    page.route("**/api/correct", lambda route: held_requests.append(route), times=1)
    page.locator(".lines").focus()
    press_keys(page, *["ArrowDown", "1"] * 6)
    expect(page.locator(".lines [role=option]", has_text="✓")).to_have_count(6)
    assert not get_label_steps(run_directory)
    held_requests[0].continue_()
    wait_for_save(page)
    assert len({id_ for step in get_label_steps(run_directory) for id_ in step}) == 6


def test_a_failed_save_cancels_the_undo_queued_behind_it(page, run_directory):
    submit_sense_dialog(page, 0, "Rename…", "heron")
    held_requests = []
    page.route("**/api/correct", lambda route: held_requests.append(route))
    page.click("#line-0")
    press_keys(page, "1", "u")
    expect(page.locator(".lines [role=option]", has_text="✓")).to_have_count(1)
    held_requests[0].abort()
    expect(page.locator(".bar .error")).to_contain_text("1 change after it was not saved")
    expect(page.locator(".lines [role=option]", has_text="✓")).to_have_count(0)
    expect(page.locator("#undo")).to_contain_text("renamed a sense to “heron”")


def test_undo_reverts_a_repeated_label_and_redo_restores(page, run_directory):
    page.click("#line-0")
    page.keyboard.press("1")
    submit_sense_dialog(page, 1, "Rename…", "machine")
    expect(page.locator(".sense").nth(1).get_by_text("Rename…")).to_be_focused()
    page.locator(".lines").press("1")
    expect(page.locator("#undo")).to_contain_text("gave the same label again")
    page.keyboard.press("u")
    expect(page.locator("#undo")).to_contain_text("renamed a sense to “machine”")
    page.keyboard.press("Control+z")
    expect(page.locator("#redo")).to_contain_text("renamed a sense to “machine”")
    expect(page.locator(".sense h3", has_text="machine")).to_have_count(0)
    page.keyboard.press("r")
    expect(page.locator(".sense h3", has_text="machine")).to_have_count(1)
    assert len(sensedrift.load(run_directory).corrections.entries) == 2


def test_blind_answers_and_names_survive_other_corrections(page, run_directory):
    page.click("#tab-blind")
    for index in range(5):
        page.locator("#blind fieldset").nth(index).get_by_role("radio").first.check()
    name = page.locator(".sense h3").first.inner_text()
    submit_sense_dialog(page, 0, "Gloss…", "a wading bird")
    expect(page.locator(".bar [role=status]")).to_contain_text("Changed the gloss")
    expect(page.locator(".sense h3").first).to_have_text(name)
    expect(page.locator(".sense .gloss").first).to_have_text("a wading bird")
    submit_sense_dialog(page, 1, "Rename…", "machine")
    expect(page.locator("#blind :checked")).to_have_count(5)
    page.get_by_text("Apply these labels").click()
    wait_for_save(page)
    expect(page.locator("#blind :checked")).to_have_count(0)
    assert [len(step) for step in get_label_steps(run_directory)] == [5]


def test_a_new_sense_is_announced_only_if_it_is_new_and_keys_work_afterwards(page, run_directory):
    page.click("#line-0")
    for expected in "Made the new sense “tap” from 1 line.", "Labelled 1 line “tap”.":
        page.get_by_text("A new sense…").click()
        page.locator("dialog input").first.fill("tap")
        page.keyboard.press("Enter")
        expect(page.locator(".bar [role=status]")).to_have_text(f"{expected} Saved.")
        expect(page.locator(".lines")).to_be_focused()
        page.keyboard.press("ArrowDown")
    expect(page.locator(".lines .current")).to_have_id("line-2")
    assert_accessible(page)


def test_filter_of_a_merged_sense_is_cleared(page, run_directory):
    page.select_option("#line-sense", index=3)
    expect(page.locator("#lines [role=status]")).to_have_text("10 lines")
    page.locator(".sense").nth(2).get_by_text("Merge…").click()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#lines [role=status]")).to_have_text("42 lines")


def test_the_only_sense_can_be_set_apart_and_restored(page, run_directory):
    page.goto(page.url.replace("crane", "lamp"))
    expect(page.locator("#word h1")).to_have_text("lamp")
    page.locator(".sense").get_by_text("Not this word").click()
    wait_for_save(page)
    expect(page.locator(".card .story")).to_contain_text("marked as not this word")
    assert "lamp" in sensedrift.load(run_directory).report()
    page.click("#undo")
    expect(page.locator(".sense")).to_have_count(1)


def test_url_preserves_the_tab_and_the_filters(page, run_directory):
    page.select_option("#line-period", "new")
    page.fill("#line-text", "engine")
    page.click("#tab-map")
    page.get_by_text("All words").click()
    expect(page).not_to_have_url(re.compile("tab=|period="))
    for navigate in page.go_back, page.reload:
        navigate()
        expect(page.locator("#tab-map")).to_have_attribute("aria-selected", "true")
    page.click("#tab-lines")
    expect(page.locator("#lines [role=status]")).to_have_text("7 lines")


def test_narrow_viewport_shows_dates_and_the_start_of_each_pair(page, run_directory):
    page.set_viewport_size({"width": 360, "height": 400})
    expect(page.locator("#line-0 .when")).to_be_visible()
    page.goto(page.url.replace("word=crane", "view=judge&word=airship"))
    expect(page.locator("main [role=alert]")).to_contain_text("no word 'airship'")
    page.get_by_text("Judge the other words").click()
    page.locator("#name").fill("first")
    page.keyboard.press("Enter")
    page.get_by_text("Cannot decide").last.scroll_into_view_if_needed()
    page.keyboard.press("4")
    expect(page.locator("#saved")).to_have_text("1 saved")
    expect(page.locator("#pair blockquote").first).to_be_in_viewport(ratio=1)


def test_a_failed_write_of_the_tables_is_shown(page, run_directory, monkeypatch):
    def raise_disk_full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_parquet", raise_disk_full)
    page.click("#coarser")
    expect(page.locator("#write-error")).to_contain_text("No space left on device")


def test_unpropagated_label_affects_one_hit_and_tagging_persists(page, server, tmp_path):
    (tmp_path / "old.txt").write_text("\n\n".join(SURFACES))
    (tmp_path / "new.txt").write_text("\n\n".join(AIRCRAFT))
    directory = server.workspace.directory / "planes"
    inputs = tmp_path / "old.txt", tmp_path / "new.txt"
    result = sensedrift.compare(*inputs, words="plane", max_uses=6, out=directory)
    earlier_session = OpenRun(directory)
    earlier_session.mark_tagged("plane")
    earlier_session.close()
    page.goto(f"{server.url}#study=planes&word=plane&tab=attestations")
    page.wait_for_selector(".candidate")
    quotations = page.locator(".candidate blockquote p").all_inner_texts()
    unsampled = next(q for q in quotations if q.strip() not in set(result.usages["text"]))
    candidate = page.locator(".candidate", has_text=unsampled).first
    candidate.locator("summary").click()
    candidate.get_by_text("A new sense…").click()
    page.locator("dialog input").first.fill("odd one")
    page.locator("dialog [type=checkbox]").uncheck()
    page.get_by_role("button", name="Save", exact=True).click()
    page.locator("[data-sense='odd one']").get_by_text("Read its hits").click()
    expect(page.locator("#lines [role=status]")).to_have_text("1 line")
