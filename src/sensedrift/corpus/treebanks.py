"""Documents from CoNLL-U."""

from collections.abc import Iterator
from typing import Any

from conllu.exceptions import ParseException
from conllu.parser import parse_comment_line, parse_id_value, parse_line

from sensedrift.corpus.document import Document, ReadOptions
from sensedrift.corpus.files import File
from sensedrift.corpus.rows import normalize_column_name
from sensedrift.corpus.tagged import Form, Sentence, group_sentences
from sensedrift.runtime.drop_counter import DropCounter

_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_PARSERS = {"id": lambda cells, index: parse_id_value(cells[index])}
"""The other fields stay unparsed."""
SEPARABLE_PARTICLE_RELATIONS = {"compound:prt", "svp"}
_ENGLISH_PARTICLES = {
    "up", "down", "out", "off", "on", "away", "back", "around", "along", "through", "about",
}  # fmt: skip
"""These stay separate words, even after a verb that ends in -n as German ones do: open up."""


def read_conllu(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    return group_sentences(file, _read_sentences(file, options, counter), options)


def _read_sentences(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Sentence]:
    document, metadata = 0, dict[str, str]()
    tokens: list[Any] = []
    for number, line in enumerate(map(str.strip, file.read_lines(options.encoding)), 1):
        if not line:
            yield Sentence(document, metadata, _build_forms(tokens))
            tokens = []
        elif line.startswith("#"):
            for name, value in parse_comment_line(line):
                key = normalize_column_name(name).removeprefix("meta_")
                if key in {"newdoc", "newdoc_id"}:
                    document, metadata = document + 1, {}
                metadata = metadata | {key.removeprefix("newdoc_"): value or ""}
        elif token := _parse_token(line):
            tokens.append(token)
        else:
            counter.add("a line that isn't CoNLL-U", f"{file.name} line {number}")
    yield Sentence(document, metadata, _build_forms(tokens))


def _parse_token(line: str) -> Any:
    try:
        token = parse_line(line, _FIELDS, _PARSERS)
    except ParseException, ValueError:
        return None
    return token if len(token) >= 4 and token["id"] is not None else None


def _build_forms(tokens: list[Any]) -> list[Form]:
    particles = {
        t.get("head"): t["form"].lower()
        for t in tokens
        if t.get("deprel") in SEPARABLE_PARTICLE_RELATIONS
    }
    forms, multiword_end = list[Form](), 0
    for token in tokens:
        number, has_space = token["id"], "SpaceAfter=No" not in token.get("misc", "")
        if isinstance(number, tuple):
            if number[1] == "-":
                forms.append(Form(token["form"], [], has_space))
                multiword_end = number[2]
            continue
        lemma, particle = token["lemma"], particles.get(str(number), "")
        is_separable = lemma.endswith("n") and particle not in _ENGLISH_PARTICLES
        tag = token["upos"] if token["upos"] != "_" else token.get("xpos", "")
        analysis = (
            particle + lemma if is_separable and not lemma.startswith(particle) else lemma,
            tag,
        )
        if 0 < number <= multiword_end:
            forms[-1].readings.append(analysis)
        else:
            forms.append(Form(token["form"], [analysis], has_space))
    return forms
