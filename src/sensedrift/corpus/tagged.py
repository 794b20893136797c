"""Code shared by the readers of lemmatized and tagged files."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from sensedrift.corpus.column_names import NAME_COLUMNS
from sensedrift.corpus.columns import ColumnSelector, get_first_cell
from sensedrift.corpus.document import Document, ReadOptions, TaggedSentence, Token
from sensedrift.corpus.files import File

_UNIVERSAL_TAGS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r", "PROPN": "name"}
_CLOSED_CLASS_TAGS = (
    "ADP AUX CCONJ DET INTJ NUM PART PRON PUNCT SCONJ SYM DT IN CC CD TO MD ART APPR KON"
)
# Penn, CLAWS, NUPOS, STTS and SUC tags. A tag that isn't recognised restricts nothing.
_TAG_PATTERNS = (
    ("name", "NNP|NP|NE$|PM"), ("n", "N"), ("v", "V"), ("a", "JJ|AJ|ADJ|J$"),
    ("r", "RB|RR|AV0|AV$"),
)  # fmt: skip
_SENTENCE_ATTRIBUTE = re.compile(
    r"text(_..|_orig|_ortho)?|(orig_)?sent_id|translit|new(par|doc)(_id)?"
)
# A ParlaMint speech has its own ``id``, and its sitting's as ``text_id``.
_NAME_ATTRIBUTES = tuple(
    sorted(NAME_COLUMNS, key=lambda name: (name == "title", name == "text_id"))
)
_NO_LEMMA = {"", "_", "<unknown>", "@card@", "@ord@"}


class Form(NamedTuple):
    text: str
    readings: list[tuple[str, str]]
    """Lemma and tag; several for a contraction such as German ``zum``."""
    space: bool = True


class Sentence(NamedTuple):
    document: int
    about: dict[str, str]
    forms: list[Form]


def normalize_pos_tag(tag: str) -> str | None:
    tag = tag.upper()
    if tag in _UNIVERSAL_TAGS or tag in _CLOSED_CLASS_TAGS.split():
        return _UNIVERSAL_TAGS.get(tag, "x")
    return next((pos for pos, pattern in _TAG_PATTERNS if re.match(pattern, tag)), None)


def clean_lemma(lemma: str, tag: str = "") -> str | None:
    """Strip treebank-specific marks from ``lemma``. Alternatives stay separated by ``|``."""
    alternatives = []
    for alternative in lemma.strip("|").split("|"):
        # Sketch Engine adds a part of speech, and Korp or a dictionary a number.
        alternative = re.sub(
            r"(?<=[^\W\d])(?:-[nvjaridcpx]|\.\.\w+\.\d+|[#:_-]?\d\d?)$", "", alternative
        )
        if re.match(r"[가-힣]+\+", alternative):
            stem, *endings = alternative.split("+")
            is_verb = normalize_pos_tag(tag) in {"v", "a"} and endings[0] != "이"
            alternative = stem + ("하" * (endings[0] == "하") + "다") * is_verb
        # Finnish, Estonian and German mark the boundary in a compound or a separable verb.
        alternatives.append(re.sub(r"(?<=\w)[#+_=](?=\w)", "", alternative))
    return (
        "|".join(alternative for alternative in alternatives if alternative not in _NO_LEMMA)
        or None
    )


def group_sentences(
    file: File, sentences: Iterable[Sentence], options: ReadOptions
) -> Iterator[Document]:
    columns = ColumnSelector(options)

    def get_document_fields(sentence: Sentence) -> tuple[str, tuple[str, ...], str, dict[str, str]]:
        number = f" #{sentence.document}" if sentence.document else ""
        name = get_first_cell(sentence.about, _NAME_ATTRIBUTES) or file.name + number
        metadata = {
            key: v for key, v in sentence.about.items() if not _SENTENCE_ATTRIBUTE.fullmatch(key)
        }
        return name, columns.get_dates(sentence.about), columns.get_group(sentence.about), metadata

    nonempty = (sentence for sentence in sentences if sentence.forms)
    for (name, dates, group, metadata), members in groupby(nonempty, get_document_fields):
        yield Document(
            name, (_join_forms(sentence.forms) for sentence in members), dates, group, "", metadata
        )


def _join_forms(forms: list[Form]) -> TaggedSentence:
    text, words = "", []
    for form, analyses, has_space in forms:
        if any(map(str.isalnum, form)):
            span = len(text), len(text) + len(form)
            words += [
                Token(*span, clean_lemma(*analysis), normalize_pos_tag(analysis[1]))
                for analysis in analyses
            ]
        text += form + " " * has_space
    return TaggedSentence(text.rstrip(" "), words)
