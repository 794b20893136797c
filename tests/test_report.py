import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import sensedrift
from pages import assert_accessible
from samples import make_texts
from sensedrift.report import page as rendering

MARKUP = "</script><script>window.ran=1</script><img src=x onerror='window.ran=1'>"
HEBREW = "המנוף החדש עומד ליד הנמל crane engine"


@pytest.fixture
def open_report(page, tmp_path):
    def load_report(result, anchor=""):
        (tmp_path / "r.html").write_text(result.report(), "utf-8")
        page.goto((tmp_path / "r.html").as_uri() + anchor)
        page.wait_for_selector("body[data-ready]")

    return load_report


def test_ranking_can_be_searched_sorted_and_filtered(planes, page, open_report):
    open_report(planes)
    words = page.locator("#ranking tbody a")
    expect(words).to_have_text(["plane", "river", "zeppelin"])
    expect(page.locator("#ranking tbody tr").first).to_contain_text(
        re.compile("“airplane: an aircraft.*” rose from")
    )
    expect(page.locator("#ranking tbody tr").last).to_contain_text("absent from old and new")
    page.select_option("#order", "word")
    expect(words).to_have_text(["plane", "river", "zeppelin"])
    page.select_option("#filter", "same")
    expect(words).to_have_text(["river"])
    page.select_option("#filter", "all")
    page.fill("#search", "AIRCR")
    expect(words).to_have_text(["plane"])
    expect(page.locator("#methods")).to_contain_text("Tang et al. 2023")


def test_a_word_opens_by_keyboard_with_figures_that_export(planes, page, open_report):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    open_report(planes)
    page.locator("#ranking tbody a").first.press("Enter")
    expect(page.locator("#word h1")).to_be_focused()
    expect(page.locator("#word figure svg")).to_have_count(2)
    page.locator("#tab-lines").press("ArrowLeft")
    expect(page.locator("#word figure svg")).to_have_count(4)
    expect(page.locator("#word")).to_contain_text("an aircraft that has a fixed wing")
    assert {text.rstrip("s") for text in page.locator("#word mark").all_inner_texts()} == {"plane"}
    for kind, start in [("SVG", b"<svg"), ("PNG", b"\x89PNG")]:
        with page.expect_download() as download:
            page.locator("#word figure button", has_text=kind).first.click()
        assert download.value.path().read_bytes().startswith(start)
    page.go_back()
    expect(page.locator("#ranking tbody a").first).to_be_focused()
    assert not [url for url in requests if url.startswith("http")]


@pytest.mark.parametrize("packed", [False, True])
def test_markup_in_the_corpus_is_escaped(quick, page, open_report, monkeypatch, packed):
    if packed:
        monkeypatch.setattr(rendering, "MAX_UNCOMPRESSED_USAGES", 0)
    old = [f"{text[:-1]} {MARKUP}" for text in make_texts("crane", [8])]
    new = [f"{HEBREW} {n}" for n in range(8)]
    result = quick(
        {f"<!--{MARKUP}": old, "'new\"": new}, words=["crane", MARKUP], lang="en", force_lang=True
    )
    open_report(result, "#word=crane")
    page.click("#tab-map")
    expect(page.locator("#word figure svg")).to_have_count(4)
    expect(page.locator("#word blockquote").first).to_contain_text(MARKUP)
    assert (
        page.locator("#word blockquote").last.evaluate("e => getComputedStyle(e).direction")
        == "rtl"
    )
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_narrow_viewport_has_no_horizontal_scrolling(planes, page, open_report):
    page.set_viewport_size({"width": 360, "height": 700})
    for anchor, selector in [("", "#ranking"), ("#word=plane", "[data-kind=frequency] svg")]:
        open_report(planes, anchor)
        page.wait_for_selector(selector)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert_accessible(page)
    for tab in page.get_by_role("tab").all():
        tab.click()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_judgments_show_their_graph(wug, page, open_report):
    open_report(sensedrift.judgments(wug), "#word=plane_nn")
    page.click("#tab-map")
    expect(page.locator("[data-kind=frequency]")).to_have_count(0)
    expect(page.locator("[data-kind=map] .mark-rule line")).to_have_count(132)
    expect(page.locator("[data-kind=map] .role-mark.mark-symbol path")).to_have_count(24)


def test_result_renders_in_a_notebook(planes, page):
    page.set_content(planes._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("#ranking tbody a").first.click()
    frame.locator("#tab-map").click()
    expect(frame.locator("#word figure svg")).to_have_count(4)


def test_figures_from_python(planes, tmp_path):
    for kind in ("shares", "frequency", "map", "matrix"):
        planes.figure("plane", tmp_path / "f.svg", kind)
        assert "old" in (tmp_path / "f.svg").read_text("utf-8")
    planes.figure("plane", tmp_path / "f.png")
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(sensedrift.InputError, match="too few"):
        planes.figure("zeppelin", tmp_path / "f.svg")


def test_search_is_restored_and_word_links_are_resolved(planes, page, open_report):
    open_report(planes)
    page.fill("#search", "riv")
    page.click("#ranking a")
    expect(page.locator("#word h1")).to_have_text("river")
    for navigate in page.go_back, page.reload:
        navigate()
        expect(page.locator("#search")).to_have_value("riv")
        expect(page.locator("#ranking tbody a")).to_have_text(["river"])
    open_report(planes, "#word=PLANE")
    expect(page.locator("#word h1")).to_have_text("plane")
    open_report(planes, "#word=airship")
    expect(page.get_by_role("alert")).to_have_text("This run has no word “airship”.")


def test_share_is_rounded_consistently_and_shown_with_its_sample_size(quick, page, open_report):
    # 111 of 200 is 55.5%, which is slightly less in floating point.
    result = quick(
        make_texts("crane", [190, 10]), make_texts("crane", [89, 111], 1), words="crane", max_uses=0
    )
    open_report(result, "#word=crane")
    (percentage,) = re.findall(r"rose from 5% to (\d+%)", page.inner_text(".card .story"))
    expect(page.locator("#shares tbody tr").last).to_contain_text(f"{percentage} of 200")
    expect(page.locator("#lines [role=status]")).to_have_text("400 lines")
    page.locator(".lines").press("End")
    expect(page.locator("#line-399")).to_be_visible()
    page.locator("#shares tbody tr").last.locator("button").last.click()
    expect(page.locator("#lines [role=status]")).to_have_text("111 lines")
    page.locator("[data-kind=frequency] .mark-rect path").first.click()
    expect(page.locator("#lines [role=status]")).to_have_text("200 lines")


def test_all_periods_are_visible_and_lines_show_metadata(quick, page, open_report):
    rows = [
        (y, f"Author {n}", t)
        for y in range(1790, 2030, 10)
        for n, t in enumerate(make_texts("crane", [4, 4], y))
    ]
    result = quick(pd.DataFrame(rows, columns=["year", "author", "text"]), words="crane")
    page.set_viewport_size({"width": 1280, "height": 800})
    open_report(result, "#word=crane")
    expect(page.locator("#shares tbody th")).to_have_count(24)
    assert page.locator("#shares .scroll").evaluate("e => e.scrollWidth <= e.clientWidth")
    page.click("#line-0")
    expect(page.locator(".detail")).to_contain_text("1790; author: Author")


def test_right_to_left_script_reverses_concordance_lines(quick, page, open_report):
    texts = [f"המנוף החדש {n} עומד ליד הנמל" for n in range(16)]
    open_report(quick(texts[:8], texts[8:], words="עומד", lang="he", force_lang=True), "#word=עומד")
    before, after = (page.locator(f"#line-0 .{side}").bounding_box() for side in ("left", "right"))
    assert before["x"] > after["x"]


def test_rewritten_report_keeps_the_evidence_of_other_words(planes, tmp_path, page):
    planes.save(tmp_path)
    for change, senses in ({"coarser": True}, 1), ({"undo": 1}, 2):
        sensedrift.correct(tmp_path, word="plane", **change)
        for word, count in ("plane", senses), ("river", 1):
            page.goto(f"{(tmp_path / 'report.html').as_uri()}?{senses}#word={word}")
            expect(page.locator("#word h1")).to_have_text(word)
            expect(page.locator(".sense")).to_have_count(count)
            expect(page.locator(".sense mark").first).to_contain_text(word)
