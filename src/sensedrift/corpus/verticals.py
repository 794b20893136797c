"""Read one-token-per-line files from Sketch Engine, Korp, ParlaMint and COHA."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sensedrift.corpus.davies import TEXT_START, get_genre
from sensedrift.corpus.document import Document, ReadOptions
from sensedrift.corpus.files import File
from sensedrift.corpus.rows import normalize_column_name
from sensedrift.corpus.tagged import Form, Sentence, group_sentences, normalize_pos_tag
from sensedrift.runtime.drop_counter import DropCounter

MAX_SENTENCE_TOKENS = 200
_MISSING_COLUMN = 999
_DOCUMENT_TAGS = {"doc", "text", "speech", "article", "file", "post", "u"}
_TAG = re.compile(r"<(/?)([\w!?-]+)([^\t]*)>")
_ATTRIBUTE = re.compile(r"([\w.-]+)\s*=\s*(?:\"([^\"]*)\"|'([^']*)')")


class _Columns(NamedTuple):
    form: int
    lemma: int
    tag: int


def read_vertical(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    return group_sentences(file, _read_sentences(file, options), options)


def is_vertical_format(lines: list[str]) -> bool:
    """Whether these lines of a .txt file each have a word, its lemma and its tag."""
    rows = [line.rstrip("\r\n").split("\t") for line in lines if line.strip() and line[0] != "<"]
    token_rows = [row for row in rows if len(row) >= 3 and " " not in "".join(row[:3]).strip()]
    return (
        bool(rows)
        and len(token_rows) >= 0.9 * len(rows)
        and _infer_columns(token_rows).lemma != _MISSING_COLUMN
    )


def _read_sentences(file: File, options: ReadOptions) -> Iterator[Sentence]:
    columns, file_metadata = _detect_columns(file, options), get_genre(file)
    document, metadata, forms, in_sentence = 0, file_metadata, list[Form](), False
    open_elements: dict[str, dict[str, str]] = {}
    for line in file.read_lines(options.encoding):
        tag = _TAG.fullmatch(line.strip()) if line[0] in "< \t" else None
        name, cells = tag[2].lower() if tag else "", line.rstrip("\r\n").split("\t")
        form, lemma, pos = (
            html.unescape("".join(cells[index : index + 1]).strip()) for index in columns
        )
        starts_text = TEXT_START.fullmatch(form)
        ends_sentence = (
            not line.strip() or starts_text or name in {"s", "sentence", "p", *_DOCUMENT_TAGS}
        )
        if name == "g" and forms:
            forms[-1] = forms[-1]._replace(space=False)
        elif form in {"<p>", "<h>"}:
            ends_sentence = True
        elif form and not (tag or starts_text):
            forms.append(Form(form, [(lemma, pos)]))
            ends_sentence = (not in_sentence and form in {".", "!", "?"}) or len(
                forms
            ) >= MAX_SENTENCE_TOKENS
        if ends_sentence:
            yield Sentence(document, metadata, forms)
            forms = []
        if starts_text:
            document, metadata = document + 1, file_metadata | {"id": f"{file.name} {form}"}
        elif tag and name in {"s", "sentence"}:
            in_sentence = not tag[1]
        elif tag and name in _DOCUMENT_TAGS:
            attributes = _ATTRIBUTE.findall(tag[3][:9999])
            open_elements.pop(name, None)
            if not tag[1]:
                open_elements[name] = {
                    normalize_column_name(key): html.unescape(a or b) for key, a, b in attributes
                }
            document += not tag[1]
            metadata = file_metadata | {
                key: value for attrs in open_elements.values() for key, value in attrs.items()
            }
    yield Sentence(document, metadata, forms)


def _detect_columns(file: File, options: ReadOptions) -> _Columns:
    lines = list(islice(file.read_lines(options.encoding), 2000))
    declared = re.search(r"#vrt positional-attributes: (.*?) *-->", "".join(lines[:5]))
    if declared and "word" in (names := declared[1].replace("/", "").split()):
        aliases_by_role = (
            ("word",),
            ("lemma", "baseform", "lempos"),
            ("upos", "pos", "tag", "msd"),
        )
        return _Columns(
            *(
                next((names.index(n) for n in aliases if n in names), _MISSING_COLUMN)
                for aliases in aliases_by_role
            )
        )
    return _infer_columns(
        [line.rstrip("\r\n").split("\t")[:12] for line in lines if "\t" in line][:500]
    )


def _infer_columns(rows: list[list[str]]) -> _Columns:
    """Infer the column order, which varies by corpus. Columns before the form are numeric.

    The lemma is the first column that mostly shares the form's prefix without duplicating the form.
    """
    numeric = Counter(index for row in rows for index, cell in enumerate(row) if cell.isdigit())
    first = next(index for index in range(13) if numeric[index] <= 0.8 * len(rows))
    prefix_matches, exact_matches, tags = Counter[int](), Counter[int](), Counter[int]()
    for row in rows:
        form = "".join(row[first : first + 1]).lower()
        for index, cell in enumerate(row[first + 1 :], first + 1):
            prefix_matches[index] += cell.lower().lstrip("|")[:2] == form[:2]
            exact_matches[index] += cell.lower() == form
            tags[index] += normalize_pos_tag(cell) is not None
    word_columns = [
        index for index in sorted(prefix_matches) if 2 * prefix_matches[index] >= len(rows)
    ]
    lemma = next(
        (index for index in word_columns if exact_matches[index] < 0.97 * len(rows)),
        [_MISSING_COLUMN, *word_columns][-1],
    )
    # A later column may have the tag of the word's head.
    tag_counts = {
        index: count for index, count in sorted(tags.items()) if index not in word_columns
    }
    tag = next(
        (index for index, count in tag_counts.items() if count >= 0.8 * max(tag_counts.values())),
        _MISSING_COLUMN,
    )
    return _Columns(first, lemma, tag)
