import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect

import sensedrift
from pages import assert_accessible
from samples import AIRCRAFT, make_texts
from sensedrift.app.judging import AnnotationSession


@pytest.fixture
def run_directory(planes, tmp_path):
    planes.save(tmp_path / "run")
    return tmp_path / "run"


def rate_pair(texts):
    return 4 if (texts[0] in AIRCRAFT) == (texts[1] in AIRCRAFT) else 1


def judge_all(session, annotator, word="plane"):
    state = session.get_state(annotator, word)
    while "ticket" in state:
        state = session.judge(
            annotator, state["ticket"], rate_pair(["".join(usage) for usage in state["usages"]])
        )
    return state


def start_annotating(page, url, name="first"):
    page.goto(url if "view=" in url else f"{url}&view=judge")
    page.fill("#name", name)
    page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_contain_text("saved")


def get_displayed_usages(page):
    return page.locator("#pair blockquote").all_inner_texts()


def press_and_wait(page, key, saved_count):
    page.keyboard.press(str(key))
    expect(page.locator("#saved")).to_have_text(f"{saved_count} saved")


def test_judging_by_keyboard_until_settled(run_directory, serving, page):
    server = serving(run_directory)
    start_annotating(page, server.study)
    assert_accessible(page)
    press_and_wait(page, 0, 1)
    press_and_wait(page, "u", saved := 0)
    while page.locator("#pair").is_visible():
        press_and_wait(page, rate_pair(get_displayed_usages(page)), saved := saved + 1)
    expect(page.locator("#settled")).to_contain_text("changed meaning")
    assert saved < 25
    server.close()
    page.goto((run_directory / "report.html").as_uri())
    expect(page.locator(".people")).to_have_text(f"People: changed ({saved} judgments)")


def test_a_double_click_is_one_judgment(run_directory, serving, page):
    start_annotating(page, serving(run_directory).study)
    page.locator("[data-key='4']").hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("#saved")).to_have_text("1 saved")
    page.wait_for_load_state("networkidle")
    press_and_wait(page, "u", 0)
    assert (
        not AnnotationSession(run_directory, sensedrift.load(run_directory))
        .stores["plane"]
        .judgments
    )


def test_garbled_usage_is_excluded(run_directory, serving, page):
    start_annotating(page, serving(run_directory).study)
    garbled, other = get_displayed_usages(page)
    page.get_by_text("The first usage is garbled").click()
    expect(page.locator("#saved")).to_have_text("1 saved")
    seen = []
    while page.locator("#pair").is_visible():
        seen += get_displayed_usages(page)
        press_and_wait(page, rate_pair(get_displayed_usages(page)), 1 + len(seen) // 2)
    assert garbled not in seen and other in seen


def test_usage_undecided_twice_is_excluded_for_all_annotators(run_directory, planes):
    session, query_count = AnnotationSession(run_directory, planes, ["plane"]), 0
    garbled = session.get_state("first", "plane")["usages"][0]
    for annotator in ("first", "second"):
        state = session.get_state(annotator, "plane")
        while "ticket" in state:
            query_count += garbled in state["usages"]
            rating = (
                0 if garbled in state["usages"] else rate_pair([*map("".join, state["usages"])])
            )
            state = session.judge(annotator, state["ticket"], rating)
    assert 0 < query_count <= 2 and state["words"][0]["verdict"] == "changed"


def test_annotator_names_ignore_case_and_agreement_updates_live(
    run_directory, serving, page, new_page
):
    server, other_page = serving(run_directory), new_page()
    start_annotating(page, f"{server.study}&view=judge&word=river", "Ann")
    press_and_wait(page, 4, 1)
    start_annotating(other_page, f"{server.study}&view=judge&word=river", "प्रिया")
    press_and_wait(other_page, 3, 2)
    expect(page.locator("#agreement")).to_contain_text("1 shared pair")
    page.reload()
    expect(page.locator("#desk h1")).to_contain_text("river")
    page.get_by_text("Change annotator").click()
    page.fill("#name", " ann")
    page.keyboard.press("Enter")
    expect(page.locator("#who")).to_have_text("Ann")
    server.close()
    assert "1 pair judged by several" in (run_directory / "report.html").read_text("utf-8")
    serving(run_directory, server.port)
    page.reload()
    expect(page.locator("main")).to_contain_text("Open the address that it printed")


def test_markup_is_shown_as_text(quick, tmp_path, serving, page):
    texts = [f"{text[:-1]} <b>שלום</b></script>" for text in make_texts("crane", [8])]
    quick(texts, texts, words="crane", out=tmp_path)
    start_annotating(page, serving(tmp_path).study)
    expect(page.locator("blockquote").first).to_contain_text("<b>שלום</b></script>")


def test_judgments_are_a_wug_that_outlives_the_run(run_directory, planes):
    session = AnnotationSession(run_directory, planes, ["plane"])
    judge_all(session, "first")
    state = judge_all(session, "second")
    assert state["agreement"]["alpha"] == 1 and state["agreement"]["pairs"] > 5
    before = (run_directory / "judgments/data/plane/judgments.csv").read_bytes()
    planes.rethreshold(2).save(run_directory)
    assert (run_directory / "judgments/data/plane/judgments.csv").read_bytes() == before
    assert planes.read_human_verdicts(run_directory)["verdict"].tolist() == ["changed"]
    assert sensedrift.judgments(run_directory / "judgments").changes["log_bayes_factor"][0] > 0


def test_unrelated_judgments_directory_is_preserved(run_directory, planes):
    (run_directory / "judgments").mkdir()
    (run_directory / "judgments/mine.csv").write_text("mine")
    with pytest.raises(sensedrift.InputError, match="Move it away"):
        AnnotationSession(run_directory, planes)


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGHUP])
def test_a_judgment_survives_a_kill_and_reaches_the_report(
    run_directory, page, serving, signal_number
):
    arguments = "annotate", run_directory, "--words", "plane", "--no-browser"
    command = [sys.executable, "-m", "sensedrift", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            start_annotating(page, process.stdout.readline().split()[-1])
            press_and_wait(page, 3, 1)
        finally:
            process.send_signal(signal_number)
    page.keyboard.press("3")
    expect(page.locator("#desk .error")).to_contain_text("not saved")
    assert [
        j.rating
        for j in AnnotationSession(run_directory, sensedrift.load(run_directory))
        .stores["plane"]
        .judgments
    ] == [3]
    if signal_number == signal.SIGKILL:
        serving(run_directory).close()
    assert "open (1 judgment)" in (run_directory / "report.html").read_text("utf-8")


def test_periods_stay_hidden(run_directory, planes):
    state = repr(AnnotationSession(run_directory, planes).get_state("first"))
    assert "usages" in state and not any(mark in state for mark in ("'old", "'new", "use:"))


def test_a_report_of_judgments_has_real_counts_and_sources(quick, tmp_path, page):
    texts = {
        "old": make_texts("crane", [30]) + make_texts("lamp", [9]),
        "new": make_texts("crane", [0, 45]) + make_texts("lamp", [9], 1),
    }
    result = quick(texts, words="crane,lamp", max_uses=10, out=tmp_path / "run")
    session = AnnotationSession(tmp_path / "run", result)
    state = session.get_state("first", "crane")
    while "ticket" in state:
        same = len({"meadow" in usage[2] for usage in state["usages"]}) == 1
        state = session.judge("first", state["ticket"], 4 if same else 1)
    judged = sensedrift.judgments(tmp_path / "run", out=tmp_path / "judged")
    assert list(judged.changes.loc[0, ["uses_from", "uses_to"]]) == [30, 45]
    assert [p.words for p in judged.record.texts.periods] == [
        p.words for p in result.record.texts.periods
    ]
    page.goto((tmp_path / "judged/report.html").as_uri())
    expect(page.locator("h1")).to_have_text("1 of 1 word changed meaning")
    page.click("#ranking a")
    expect(page.locator("[data-kind=frequency]")).to_contain_text("per million words")
    expect(page.locator(".sense blockquote small").first).to_contain_text("table row")
    assert "use:" not in page.inner_text("main")
