"""Setting up and managing studies in Chromium. The tests share one server, and run no encoder."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

import sensedrift
from pages import assert_accessible, serve_directory
from samples import NEW, OLD, TopicEncoder
from sensedrift.app import actions
from sensedrift.app.errors import reword_message
from sensedrift.app.outliers import find_outlier_years
from sensedrift.app.study import Study


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve_directory(tmp_path_factory.mktemp("studies")) as server:
        yield server


@pytest.fixture
def jobs(monkeypatch):
    """Jobs run in this process with the test encoder, or wait to be stopped if ``are_held``."""
    settings = SimpleNamespace(are_held=False)

    class InlineJob:
        def __init__(self, function, arguments, keywords, on_success):
            self.state = "running"
            if not settings.are_held:
                getattr(sensedrift, function)(*arguments, model=TopicEncoder(), **keywords)
                on_success()
                self.state = "done"

        def stop(self):
            self.state = "stopped"

        def get_progress(self):
            return {"state": self.state, "error": "", "step": {}, "scoring": {}, "words": []}

    monkeypatch.setattr(actions, "Job", InlineJob)
    return settings


def make_file(name, lines):
    return {"name": name, "mimeType": "text/plain", "buffer": "\n\n".join(lines).encode()}


def make_table(name, header, years):
    rows = (f'{year},"{text}"' for year, text in zip(years, OLD + NEW, strict=False))
    return make_file(name, ["\n".join([header, *rows])])


def create_study(page, server, *files):
    page.goto(server.url)
    page.set_input_files("#files", files)
    page.wait_for_selector("#setup .files li")


def confirm(page, label):
    page.locator("dialog").get_by_role("button", name=label).click()


def test_runs_uploads_and_added_words_are_recoverable(page, server, jobs):
    create_study(page, server, make_file("north.txt", OLD), make_file("east.txt", NEW))
    periods = page.get_by_label("Periods", exact=True).locator("tbody th")
    expect(periods).to_have_text(["east", "north"])
    page.get_by_label("Move north earlier").click()
    expect(periods).to_have_text(["north", "east"])
    page.fill("#words", "plane")
    page.click("#start")
    expect(page.locator("#overview .lead")).to_have_text("north → east")

    jobs.are_held = True
    page.fill("#added", "river")
    page.keyboard.press("Enter")
    page.click("#stop")
    page.goto(server.url)
    page.locator("#studies li", has_text="stopped part-way").locator("a").click()
    jobs.are_held = False
    page.click("#carry-on")
    expect(page.locator("#ranking a")).to_have_count(2)

    page.get_by_role("link", name="Texts and words").click()
    page.fill("#words", "line")
    page.click("#start")
    assert_accessible(page)
    confirm(page, "Replace")
    expect(page.locator("#ranking a")).to_have_text(["line"])
    page.get_by_role("link", name="Texts and words").click()
    page.get_by_label("Remove east.txt").click()
    confirm(page, "Remove")
    page.get_by_label("Put back east.txt").click()
    expect(periods).to_have_text(["north", "east"])
    page.locator("#earlier-runs li", has_text="plane, river").get_by_text("Restore").click()
    expect(page.locator("#ranking a")).to_have_count(2)
    page.get_by_role("link", name="Texts and words").click()
    expect(page.locator("#words")).to_have_value("plane, river")
    expect(page.locator("#earlier-runs li")).to_contain_text("line")


def test_names_that_determine_the_order_of_periods_are_followed(page, server):
    create_study(page, server, make_file("new.txt", NEW), make_file("old.txt", OLD))
    expect(page.get_by_label("Periods", exact=True).locator("th bdi")).to_have_text(["old", "new"])
    expect(page.locator("#order")).to_contain_text("Their names give this order")
    page.set_input_files("#files", make_file("old (1).txt", OLD))
    expect(page.locator("#setup")).to_contain_text("old (1).txt and old.txt have the same name")


def test_options_reset_with_their_file_and_an_outlier_year_is_reported(page, server):
    create_study(page, server, make_table("a.csv", "year,text", range(1800, 1836)))
    page.select_option("#text_column", "text")
    page.fill("#split", "1810")
    expect(page.get_by_label("Periods", exact=True)).to_contain_text("from 1810")
    page.get_by_label("Remove a.csv").click()
    page.get_by_label("Put back a.csv").click()
    expect(page.get_by_label("Periods", exact=True)).to_contain_text("from 1810")
    page.get_by_label("Remove a.csv").click()
    page.wait_for_selector("#removed")
    years = [1990, 1099, *range(1992, 2010)]
    page.set_input_files("#files", make_table("b.csv", "date,body", years))
    expect(page.locator("#understood")).to_contain_text("20 documents")
    expect(page.locator("#split")).not_to_have_value("1810")
    expect(page.locator("#outliers")).to_contain_text("1 document is dated 1099")
    expect(page.locator("#outliers bdi")).to_have_text("b.csv row 3")
    expect(page.locator("#timeline")).to_have_attribute(
        "aria-label", "Words in each year, from 1990 to 2009"
    )


def test_any_file_can_be_removed_and_a_study_renamed_and_deleted(page, server):
    create_study(page, server, *(make_file(f"{1900 + n}.txt", OLD[n : n + 3]) for n in range(14)))
    page.click("#more-files summary")
    page.get_by_label("Remove 1913.txt").click()
    expect(page.locator("#understood")).to_contain_text("13 documents")
    page.get_by_text("Add texts, or change").click()
    page.fill("#encoding", "mistyped")
    expect(page.locator(".step").first).to_contain_text("no encoding called")
    page.goto(server.url)
    page.get_by_label("Rename 1900").click()
    page.locator("dialog input").fill("My century")
    page.keyboard.press("Enter")
    expect(page.locator("#studies")).to_contain_text("My centurybeing set up")
    page.get_by_label("Delete My century").click()
    confirm(page, "Delete")
    expect(page.locator("#home")).not_to_contain_text("My century")
    assert not (server.workspace.directory / "1900").exists()


def test_an_error_points_to_its_control(page, server):
    create_study(page, server, make_file("numbers.csv", ["a,b\n1,2\n3,4\n"]))
    expect(page.locator(".step").first.get_by_role("alert")).to_contain_text(["“The text is in”"])
    expect(page.get_by_label("The text is in")).to_be_visible()


def test_unsupported_upload_gets_advice_and_leaves_no_study(page, server):
    file = {"name": "wrong.doc", "mimeType": "", "buffer": b"\xd0\xcf\x11\xe0" + bytes(600)}
    create_study(page, server, file)
    expect(page.locator("#advice")).to_contain_text("save it as a Word document (.docx)")
    text = page.locator(".step").first.inner_text()
    assert "docs/" not in text and str(server.workspace.directory) not in text
    page.goto(server.url)
    expect(page.locator("#home")).not_to_contain_text("wrong")
    server.workspace.create("another")
    assert not (server.workspace.directory / "wrong").exists()


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "No text column: /s/texts/a.csv has x. Name it with --text-column.",
            "No text column: a.csv has x. Choose it under “The text is in”.",
        ),
        ("/s/texts/a.xls isn't read. See docs/inputs.md.", "a.xls isn't read."),
        (
            "No column '--by', which --by names.",
            "No column '--by', which “Who changed first” names.",
        ),
        ("It is too rare. Give --min-uses.", "It is too rare."),
    ],
)
def test_messages_name_controls(message, expected):
    assert reword_message(message, Path("/s")) == expected


def test_second_cluster_of_years_is_not_an_outlier():
    assert find_outlier_years({1800: 3, 1990: 30, 1991: 30}) == []
    assert find_outlier_years({1800: 1, 1990: 30, 1991: 30, 9191: 1}) == [1800, 9191]


def test_a_study_of_version_1_opens(tmp_path):
    stored = {"study_version": 1, "options": {"words": "plane", "periods": "split"}, "begun": True}
    (tmp_path / "study.json").write_text(json.dumps(stored))
    status = actions.status(Study(tmp_path))
    assert status["begun"] and status["options"].items() >= stored["options"].items()
