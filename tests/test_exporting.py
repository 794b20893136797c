import itertools
import re
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensedrift
from conftest import program
from samples import AIRCRAFT, NEW, OLD, TOPICS, WORDS, TopicEncoder, make_texts
from sensedrift import InputError, export
from sensedrift.corpus.files import File
from sensedrift.corpus.tables import read_rows
from sensedrift.report.methods import write_methods_paragraph
from sensedrift.results.spreadsheet import unescape_cell, write_table
from sensedrift.runtime.drop_counter import DropCounter

NAME = r"=HYPERLINK(A1) 50% & \input{x} | <b>*"


@pytest.fixture(scope="module")
def renamed_result(planes):
    aircraft = planes.usages.set_index("text")["sense"][AIRCRAFT[0]]
    return sensedrift.correct(planes, word="plane", rename={aircraft: NAME})


def test_a_workbook_has_readable_headings_and_no_formulas(renamed_result, tmp_path):
    export(renamed_result, tmp_path / "all.xlsx")
    book = openpyxl.load_workbook(tmp_path / "all.xlsx")
    assert book.sheetnames == ["Findings", "Meaning between periods", "Senses", "Usages", "Methods"]
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert NAME in [cell.value for cell in cells] and "f" not in {cell.data_type for cell in cells}
    changes = pd.read_excel(tmp_path / "all.xlsx", "Meaning between periods").set_index("Word")
    assert changes.at["plane", "Rising sense"] == NAME and changes.at["plane", "Hits, later"] == 12


@given(
    st.text(st.characters(exclude_categories=["Cs"]), max_size=12)
    | st.sampled_from(["_x0041_", "'=1"])
)
def test_workbook_round_trips_any_text(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("book") / "t.xlsx"
    write_table([pd.DataFrame({"key": ["k"], "text": [text]})], path)
    (row,) = read_rows(File(path, path.name), lambda names: "key" in names, DropCounter())
    assert row.cells["text"] == text


def test_only_the_added_escape_is_removed_from_a_cell():
    assert [unescape_cell(cell) for cell in ("'=1", "''tis", "'tis")] == ["=1", "'tis", "'tis"]


def test_paper_tables_escape_markup(renamed_result, tmp_path):
    for suffix in ("md", "tex"):
        export(renamed_result, tmp_path / f"t.{suffix}", table="senses", words="plane")
    markdown, latex = ((tmp_path / f"t.{suffix}").read_text("utf-8") for suffix in ("md", "tex"))
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in markdown.splitlines()} == {5}
    assert r"\<b\>\*" in markdown and "| Usages | 12 | 12 |" in markdown
    assert r"50\% \& \textbackslash{}input\{x\}" in latex and r"100\% (" in latex


def test_figure_shows_words_counts_years_and_full_labels(tmp_path):
    table = pd.DataFrame({"text": OLD + NEW, "year": [1820, 1860] * 9 + [1950, 1990] * 9})
    result = sensedrift.compare(table, words="plane,river", split=1900)
    for suffix in ("svg", "pdf", "png"):
        export(result, tmp_path / f"f.{suffix}")
    (page,) = pypdf.PdfReader(tmp_path / "f.pdf").pages
    assert 14 < page.mediabox.width / 72 * 2.54 < 18
    text = " ".join(re.findall(r">([^<]+)<", (tmp_path / "f.svg").read_text("utf-8")))
    assert all(part in text for part in ("plane", "river", "1820–1860", "1950–1990", "n = 12"))
    assert "…" in "".join(result.senses["label"]) and "…" not in text
    width = int.from_bytes((tmp_path / "f.png").read_bytes()[16:20])
    assert width / 300 == pytest.approx(page.mediabox.width / 72, rel=0.02)


def test_vectors_are_exported(planes, tmp_path):
    export(planes, tmp_path / "v.npz", words="plane")
    with np.load(tmp_path / "v.npz") as stored:
        assert list(stored["id"]) == list(planes.usages.query("word == 'plane'")["id"])
        cosines, is_same_period = (
            stored["vectors"] @ stored["vectors"].T,
            stored["period"][:, None] == stored["period"],
        )
    assert (
        np.allclose(cosines.diagonal(), 1, atol=0.01)
        and cosines[is_same_period].mean() > cosines[~is_same_period].mean() + 0.2
    )


def test_external_vectors_are_accepted():
    texts = {
        "old": make_texts("crane", [30, 3]) + make_texts("lamp", [30]),
        "new": make_texts("crane", [3, 30], 1) + make_texts("lamp", [30], 1),
    }
    usages = sensedrift.inspect(texts, words="crane,lamp").usages
    noise = np.random.default_rng(0).normal(0, 0.05, (len(usages), 20))
    vectors = np.c_[[[topic in text for topic in TOPICS] for text in usages["text"]], noise]
    for external in vectors, dict(zip(usages["id"], vectors, strict=True)):
        result = sensedrift.compare(texts, words="crane,lamp", vectors=external)
        assert result.changed_words == ["crane"] and len(result.get_sense_labels("lamp")) == 1
    with pytest.raises(InputError, match="a row for each of the 126 usages"):
        sensedrift.compare(texts, words="crane,lamp", vectors=vectors[1:])


@pytest.fixture(scope="module")
def twelve_words():
    """Only 'anchor' changes. The texts end in 1910, long before their period does."""
    rows = [
        (year, text)
        for year in (1800, 1860, 1910)
        for word in WORDS[:12]
        for text in make_texts(word, [0, 6] if (word, year) == ("anchor", 1910) else [6], year)
    ]
    texts = pd.DataFrame(rows, columns=["year", "text"])
    return sensedrift.compare(texts, words=WORDS[:12], every=50, model=TopicEncoder())


def test_twelve_panels_fit_a_page_with_axis_titles_and_the_findings_names(twelve_words, tmp_path):
    export(twelve_words, tmp_path / "f.pdf")
    (page,) = pypdf.PdfReader(tmp_path / "f.pdf").pages
    assert page.mediabox.width / 72 * 2.54 <= 17.1 and page.mediabox.height / 72 * 2.54 <= 24
    text = "".join(page.extract_text().split())
    for part in "Share of usages", "Period", "18 usages from 18 hits", "1900-1949":
        assert text.count(part.replace(" ", "")) >= 12


def test_the_methods_paragraph_has_years_sizes_model_and_test(twelve_words, planes):
    paragraph, _ = write_methods_paragraph(twelve_words)
    assert "12 words across 3 periods of English texts dated 1800–1910." in paragraph
    assert "“1900-1949” (texts of 1910; 1,080 words in 72 documents)" in paragraph
    assert "permutation test" in paragraph and "F test" in paragraph
    assert f"based on {planes.run['model']['base']['name']}." in write_methods_paragraph(planes)[0]


def test_a_workbook_wraps_its_methods_and_dates_only_changes(twelve_words, tmp_path):
    export(twelve_words, tmp_path / "all.xlsx")
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "all.xlsx")["Methods"]]
    assert all(cell.alignment.wrap_text for cell in cells)
    assert write_methods_paragraph(twelve_words)[0] in " ".join(cell.value for cell in cells)
    findings = pd.read_excel(tmp_path / "all.xlsx", "Findings", index_col="Word")
    assert set(findings.filter(like=": ").dropna(how="all").index) == {"anchor"}


def test_latex_tables_compile_within_the_line_width(renamed_result, twelve_words, tmp_path):
    names = []
    for result, table in itertools.product(
        (renamed_result, twelve_words), ("findings", "senses", "changes")
    ):
        names.append(f"table{len(names)}.tex")
        export(result, tmp_path / names[-1], table=table)
    body = "".join(f"\\noindent\\input{{{name}}}\\clearpage\n" for name in names)
    preamble = r"\documentclass{article}\usepackage{booktabs,tabularx}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\\begin{{document}}{body}\\end{{document}}")
    command = [program("pdflatex"), "-halt-on-error", "-no-shell-escape", "paper.tex"]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, input="")
    assert compiled.returncode == 0 and "Overfull \\hbox" not in compiled.stdout, compiled.stdout
