"""End-to-end tests of the app in browsers, with the real encoder."""

import io
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from marionette_driver import Wait
from playwright.sync_api import expect

import sensedrift
from pages import assert_accessible, download_file
from samples import AIRCRAFT, NEW, OLD

TABLE = pd.DataFrame(
    {
        "Year": [1800 + 3 * n for n in range(18)] + [1930 + 3 * n for n in range(18)],
        "Shelf": ["a", "<b>b</b>"] * 18,
        "Passage wording": [f"It was then. {text}" for text in OLD + NEW],
    }
)


@pytest.fixture
def spreadsheet(tmp_path):
    TABLE.to_excel(tmp_path / "my texts.xlsx", index=False)
    return tmp_path / "my texts.xlsx"


@pytest.fixture
def run_directory(spreadsheet, tmp_path):
    options = {"text_column": "Passage wording", "split": 1900, "out": tmp_path / "run"}
    sensedrift.compare(spreadsheet, words="plane,river", **options)
    return tmp_path / "run"


def set_up_study(page, server, spreadsheet):
    page.goto(server.url)
    page.set_input_files("#files", spreadsheet)
    page.select_option("#text_column", "passage_wording")
    expect(page.locator("#understood")).to_contain_text("36 documents in English")
    expect(page.locator("#sentences li").first).to_have_text(re.compile(r"^\d{4}\S* \w+.*\.$"))
    page.fill("#split", "1900")
    page.fill("#words", "plane")
    expect(page.get_by_label("Counts").locator("tbody tr")).to_have_text(
        ["plane1212plane 19, planes 5"]
    )


def open_word(page, server, word="plane"):
    page.goto(f"{server.study}&word={word}")
    expect(page.locator("#word h1")).to_have_text(word)


def get_verdict(page):
    return page.locator(".card .verdict").first


def test_upload_run_correct_and_export(page, serving, spreadsheet, tmp_path):
    set_up_study(page, serving(tmp_path / "studies"), spreadsheet)
    expect(page.locator("#estimate")).to_contain_text("seconds")
    page.click("#start")
    page.locator("#ranking a").click(timeout=200_000)
    expect(get_verdict(page)).to_have_text("Changed")
    expect(page.locator("[data-kind=shares] svg")).to_contain_text("airplane")
    page.locator(".sense", has_text="airplane").get_by_text("Rename…").click()
    page.locator("dialog input").fill("<i>aircraft</i>")
    page.keyboard.press("Enter")
    expect(page.locator("[data-kind=shares] svg")).to_contain_text("<i>aircraft</i>")
    page.get_by_role("link", name="Export").click()
    expect(page.locator("#export")).to_contain_text("“<i>aircraft</i>” (renamed)")
    assert_accessible(page)
    assert download_file(page, "#save-pdf").startswith(b"%PDF")
    assert b"(renamed)" in download_file(page, "#save-html")
    senses = pd.read_excel(io.BytesIO(download_file(page, "#save-xlsx")), "Senses")
    assert "<i>aircraft</i>" in set(senses["Sense"])
    page.fill("#chosen", "plane, airship")
    page.click("#save-svg")
    expect(page.locator(".step", has_text="A figure").get_by_role("alert")).to_contain_text(
        "no word 'airship'"
    )

    page.get_by_role("link", name="Findings").click()
    page.fill("#added", "river")
    page.keyboard.press("Enter")
    expect(page.locator("#ranking a")).to_have_text(["plane", "river"], timeout=200_000)
    expect(page.locator("#ranking")).to_contain_text("<i>aircraft</i>")
    assert_accessible(page)
    page.get_by_role("link", name="sensedrift").click()
    expect(page.locator("#studies")).to_contain_text("my textsfinished")
    assert_accessible(page)


def test_full_workflow_in_firefox(firefox, serving, spreadsheet, tmp_path):
    def find_element(selector):
        return firefox.find_element("xpath" if selector[0] == "/" else "css selector", selector)

    firefox.navigate(serving(tmp_path / "studies").url)
    find_element("#files").send_keys(str(spreadsheet))
    find_element("#text_column [value=passage_wording]").click()
    assert "36 documents" in find_element("#understood").text
    find_element("#words").send_keys("plane")
    find_element("#estimate")
    find_element("#start").click()
    find_element("#ranking a").click()
    find_element("[data-kind=shares] svg")
    find_element("#line-0").click()
    find_element(".lines").send_keys("x")
    find_element("//*[@role='status'][.='23 lines']")
    find_element("//a[.='Export']").click()
    find_element("#save-md").click()
    saved = tmp_path / "plane-findings.md"
    Wait(firefox, 60).until(lambda _: saved.exists() and "| plane |" in saved.read_text("utf-8"))


def test_timeline_sets_periods_and_errors_appear_at_their_control(
    page, serving, spreadsheet, tmp_path, command
):
    server = serving(tmp_path / "studies")
    set_up_study(page, server, spreadsheet)
    assert_accessible(page)
    page.locator("#timeline rect").nth(9).click(force=True)
    expect(page.locator("#split")).to_have_value("1827, 1900")
    expect(page.get_by_label("Periods", exact=True).locator("tbody th")).to_have_text(
        ["before 1827", "1827-1899", "from 1900"]
    )
    page.fill("#split", "soon")
    page.click("#start")
    expect(page.locator(".step", has_text="Cut the texts").get_by_role("alert")).to_contain_text(
        "not 'soon'"
    )
    page.reload()
    expect(page.locator("#split")).to_have_value("soon")
    page.fill("#split", "1900")
    page.fill("#words", "plane, $(touch x)")
    page.click("#code summary")
    expect(page.locator("#code pre").first).to_contain_text("touch")
    arguments = shlex.split(page.inner_text("#code pre"))
    assert command(*arguments[1:]).returncode == 0
    assert sensedrift.load(tmp_path / "studies/my texts/run").words == ["plane", "$(touch x)"]


def test_files_become_periods_and_a_stopped_run_resumes(page, serving, tmp_path, empty_cache):
    files = [
        {"name": f"{n}.txt", "mimeType": "text/plain", "buffer": "\n\n".join(t).encode()}
        for n, t in (("early", OLD), ("late", NEW))
    ]
    server = serving(tmp_path / "studies")
    page.goto(server.url)
    page.set_input_files("#files", files)
    expect(page.locator("#periods")).to_have_value("files")
    page.fill("#words", "plane, river")
    page.click("#start")
    page.click("#stop")
    expect(page.locator("h1")).to_have_text("Stopped")
    server.close()
    page.goto(serving(tmp_path / "studies").url)
    page.click("#studies a")
    page.click("#carry-on")
    expect(page.locator("#finished tbody th").last).to_have_text("plane", timeout=200_000)
    url = page.url
    page.goto("about:blank")
    page.goto(url)
    expect(page.locator("h1")).to_contain_text("of 2 words changed", timeout=200_000)


def test_corrections_by_click_and_key_with_undo(page, serving, run_directory):
    server = serving(run_directory)
    open_word(page, server)
    page.get_by_role("button", name="Coarser").click()
    expect(get_verdict(page)).to_have_text("No change shown")
    page.select_option("#line-period", "from 1900")
    expect(page.locator("#lines [role=status]")).to_have_text("12 lines")
    for key in ["ArrowDown", " "] * 3 + ["n"]:
        page.locator(".lines").press(key)
    assert_accessible(page)
    page.locator("dialog input").first.fill("aircraft")
    page.keyboard.press("Enter")
    expect(get_verdict(page)).to_have_text("Changed")
    expect(page.locator(".lines .of", has_text="aircraft")).to_have_count(12)
    page.locator(".lines").press("x")
    expect(page.locator("#lines [role=status]")).to_have_text("11 lines")
    expect(page.locator(".lines")).to_be_focused()
    page.keyboard.press("u")
    expect(page.locator("#lines [role=status]")).to_have_text("12 lines")
    assert sensedrift.load(run_directory).record.corrected["plane"].labels == 3
    server.close()
    assert "plane,aircraft,from 1900,1.0" in (run_directory / "senses.csv").read_text("utf-8")


def test_two_tabs_cannot_overwrite_each_other(page, new_page, serving, run_directory):
    server, other_page = serving(run_directory), new_page()
    for tab in page, other_page:
        open_word(tab, server)
    page.get_by_role("button", name="Coarser").click()
    expect(page.locator(".sense")).to_have_count(1)
    other_page.get_by_text("Not this word").first.click()
    expect(other_page.locator(".bar .error")).to_contain_text("changed in another tab")
    expect(other_page.locator(".sense")).to_have_count(1)
    sensedrift.correct(run_directory, undo=1)
    other_page.click("#undo")
    expect(other_page.locator(".sense")).to_have_count(2)
    assert not sensedrift.load(run_directory).corrections.entries


def test_all_panels_of_a_word(page, serving, run_directory):
    open_word(page, serving(run_directory))
    page.click("#line-0")
    page.get_by_text("Show the sentences around it").click()
    expect(page.locator(".detail blockquote")).to_contain_text("It was then.")
    assert_accessible(page)

    page.locator("[data-kind=frequency] .mark-rect path").last.click()
    expect(page.locator("#line-scope")).to_have_value("all")
    expect(page.locator("#lines [role=status]")).to_have_text("12 lines")
    lines = pd.read_csv(io.BytesIO(download_file(page, "[aria-label='Save these lines as csv']")))
    assert set(lines["text"]) == set(AIRCRAFT) and lines["citation"].str.contains("shelf").all()

    page.click("#tab-collocations")
    expect(page.get_by_role("tabpanel").locator(".collocates, .hint").first).not_to_have_text(
        "Looking…"
    )
    assert_accessible(page)

    page.click("#tab-groups")
    page.select_option("#column", "shelf")
    expect(page.get_by_label("Groups", exact=True)).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="<b>b</b>").click()
    expect(page.locator(".chip")).to_contain_text("shelf=<b>b</b>")
    expect(page.locator("#lines [role=status]")).to_have_text("12 lines")

    page.click("#tab-attestations")
    page.get_by_role("tabpanel").locator(".tag").click()
    expect(page.locator(".candidate").first).to_be_visible(timeout=200_000)
    assert_accessible(page)
    page.get_by_role("button", name="Confirm").first.click()
    expect(page.locator(".candidate").first).to_contain_text("confirmed")

    page.click("#tab-blind")
    expect(page.locator("#blind fieldset")).to_have_count(10)
    assert not any(str(year) in page.inner_text("#blind") for year in TABLE["Year"])
    assert_accessible(page)
    page.locator("#blind [type=radio]").first.check()
    page.get_by_text("Apply these labels").click()
    expect(page.locator(".corrected")).to_contain_text(
        "labelled 2 usages, 1 of them with the periods in view"
    )


def test_legacy_run_opens_and_explains_that_it_cannot_be_corrected(page, serving, tmp_path):
    shutil.copytree(Path(__file__).parent / "stored/format-1", tmp_path / "run")
    open_word(page, serving(tmp_path / "run"))
    expect(page.locator(".heading")).to_contain_text("kept no vectors")
    expect(page.locator("#lines [role=status]")).to_have_text("24 lines")
    expect(page.locator(".people")).to_contain_text("changed")
