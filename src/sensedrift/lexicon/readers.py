"""A user's dictionary: a WN-LMF wordnet, a wiktextract file or a table."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from sensedrift.corpus.columns import get_first_cell
from sensedrift.corpus.files import File, list_files
from sensedrift.corpus.rows import NoHeaderError
from sensedrift.corpus.tables import SUFFIXES, read_rows
from sensedrift.corpus.targets import split_pos
from sensedrift.errors import InputError
from sensedrift.languages.detection import is_same_language
from sensedrift.languages.language import Language
from sensedrift.lexicon.dictionary import Sense, build_short_label
from sensedrift.runtime.drop_counter import DropCounter

_WORD_COLUMNS = ("word", "lemma", "headword", "term", "target")
_GLOSS_COLUMNS = ("gloss", "definition", "meaning", "def")
_OTHER_POS_TAGS = {
    "name", "intj", "prep", "postp", "conj", "pron", "det", "article", "num", "particle", "prefix",
    "suffix", "phrase", "proverb", "symbol", "character", "propn", "interjection", "preposition",
}  # fmt: skip
LemmaFilter = Callable[[str], bool]


class Entry(NamedTuple):
    lemma: str
    pos: str
    id: str
    gloss: str
    synonyms: Sequence[str] = ()
    examples: Sequence[str] = ()
    label: str = ""


class FileDictionary:
    """The entries of a file for ``lemmas``; the rest of it is never held in memory."""

    def __init__(
        self, name: str, path: Path, lemmas: Iterable[str], language: Language, tally: DropCounter
    ) -> None:
        self.name, self.language = name, language
        files = list_files(path)
        if len(files) != 1:
            raise InputError(f"--dictionary takes one file, and {path} holds {len(files)}.")
        self.file = files[0]
        keys = {
            self._normalize_lemma(form)
            for lemma in lemmas
            for form in (lemma, language.modernize_form(lemma))
        }
        self._entries: dict[str, list[Entry]] = {}
        for entry in self._read_entries(lambda lemma: self._normalize_lemma(lemma) in keys, tally):
            if entry.gloss.strip():
                self._entries.setdefault(self._normalize_lemma(entry.lemma), []).append(entry)
            else:
                tally.add("a dictionary sense without a gloss", f"{self.name}: {entry.lemma}")

    def get_senses(self, lemma: str, pos: str | None = None) -> list[Sense]:
        entries = self._entries.get(self._normalize_lemma(lemma)) or self._entries.get(
            self._normalize_lemma(self.language.modernize_form(lemma)), []
        )
        # Match case in languages where it distinguishes words (Essen, essen).
        if self.language.capitalises_nouns:
            entries = [entry for entry in entries if entry.lemma == lemma] or entries
        senses: dict[str, Sense] = {}
        for number, entry in enumerate(entries, 1):
            entry_pos = "a" if entry.pos == "s" else split_pos(f"x_{entry.pos}")[1]
            if (
                pos is None
                or entry_pos == pos
                or (entry_pos is None and entry.pos.lower() not in _OTHER_POS_TAGS)
            ):
                sense_id = entry.id or f"{entry.lemma}.{number}"
                sense_id = f"{sense_id}.{number}" if sense_id in senses else sense_id
                senses[sense_id] = Sense(
                    id=sense_id,
                    label=entry.label or build_short_label(entry.synonyms, entry.gloss),
                    gloss=entry.gloss,
                    lemma=entry.lemma,
                    definition=f"{', '.join([entry.lemma, *entry.synonyms[:3]])}: {entry.gloss}",
                    examples=tuple(entry.examples),
                    pos=entry_pos or "",
                )
        return list(senses.values())

    def _normalize_lemma(self, lemma: str) -> str:
        return self.language.fold(lemma.replace("_", " ").strip())

    def _read_entries(self, is_target: LemmaFilter, tally: DropCounter) -> Iterator[Entry]:
        if self.file.suffix in {".xml", ".lmf"}:
            return _read_wn_lmf(self.file, is_target)
        if self.file.suffix in {".jsonl", ".json", ".ndjson"}:
            first = next((line for line in self.file.read_lines() if line.strip()), "")
            if '"senses"' in first or '"gloss"' not in first:
                return _read_wiktextract(self.file, is_target, self.language.code, tally)
        if self.file.suffix not in {*SUFFIXES, ".txt"}:
            raise InputError(f"{self.file} isn't WN-LMF (.xml), wiktextract (.jsonl) or a table.")
        return _read_table(self.file, is_target, tally)


def _read_table(file: File, is_target: LemmaFilter, tally: DropCounter) -> Iterator[Entry]:
    def is_header(names: Sequence[str]) -> bool:
        return bool({*names} & {*_WORD_COLUMNS}) and bool({*names} & {*_GLOSS_COLUMNS})

    try:
        for _, cells in read_rows(file, is_header, tally):
            lemma, pos = split_pos(get_first_cell(cells, _WORD_COLUMNS).strip())
            if is_target(lemma):
                example_cells = [text for name, text in cells.items() if name.startswith("example")]
                yield Entry(
                    lemma,
                    cells.get("pos", "").strip() or pos or "",
                    get_first_cell(cells, ("id", "sense_id", "sense")).strip(),
                    " ".join(get_first_cell(cells, _GLOSS_COLUMNS).split()),
                    examples=[
                        e.strip() for text in example_cells for e in text.split("|") if e.strip()
                    ],
                    label=cells.get("label", "").strip(),
                )
    except NoHeaderError as error:
        raise InputError(f"{error}, but a dictionary needs 'word' and 'gloss'.") from error


def _read_wiktextract(
    file: File, is_target: LemmaFilter, lang: str, tally: DropCounter
) -> Iterator[Entry]:
    entry_count = 0
    for line_number, line in enumerate(filter(str.strip, file.read_lines()), 1):
        try:
            entry = json.loads(line)
            entry_count += "senses" in entry
            if is_target(entry.get("word", "")) and is_same_language(
                entry.get("lang_code", lang), lang
            ):
                yield from [
                    _parse_wiktionary_sense(entry, sense)
                    for sense in entry.get("senses", ())
                    if not ({"form_of", "alt_of"} & {*sense} or "form-of" in sense.get("tags", ()))
                ]
        except ValueError, AttributeError, TypeError, KeyError, RecursionError:
            tally.add(
                "a dictionary line that isn't a wiktextract entry", f"{file.name} {line_number}"
            )
    if not entry_count:
        raise InputError(f"{file} has no wiktextract entries: JSON lines with word and senses.")


def _parse_wiktionary_sense(entry: dict[str, Any], sense: dict[str, Any]) -> Entry:
    return Entry(
        entry["word"],
        entry.get("pos", ""),
        str(next(iter(sense.get("senseid", ())), "") or sense.get("id", "")),
        " ".join(sense.get("glosses", ())[-2:]),
        [synonym["word"] for synonym in sense.get("synonyms", ()) if "word" in synonym],
        [example["text"] for example in sense.get("examples", ()) if "text" in example],
    )


def _read_wn_lmf(file: File, is_target: LemmaFilter) -> Iterator[Entry]:
    members: dict[str, list[str]] = {}
    entries: list[Entry] = []
    synsets: dict[str, tuple[str, list[str]]] = {}
    synset_ids: list[str] = []
    required_synsets: set[str] = set()
    for element in _iter_lmf_elements(file):
        if element.tag == "LexicalEntry":
            lemma = element.xpath("string(Lemma/@writtenForm)")
            for sense in element.iterfind("Sense"):
                members.setdefault(sense.get("synset"), []).append(lemma)
                if is_target(lemma):
                    pos = element.xpath("string(Lemma/@partOfSpeech)")
                    entries.append(
                        Entry(lemma, pos, sense.get("id", ""), "", (), _extract_examples(sense))
                    )
                    synset_ids.append(sense.get("synset"))
                    required_synsets.add(sense.get("synset"))
        elif element.get("id") in required_synsets:
            gloss = element.findtext("Definition") or element.findtext("ILIDefinition") or ""
            synsets[element.get("id")] = " ".join(gloss.split()), _extract_examples(element)
    if not members:
        raise InputError(f"{file} isn't a WN-LMF wordnet: it has no LexicalEntry with a Sense.")
    for entry, synset in zip(entries, synset_ids, strict=True):
        gloss, examples = synsets.get(synset, ("", []))
        synonyms = [word for word in members[synset] if word != entry.lemma]
        yield entry._replace(
            gloss=gloss or ", ".join(synonyms),
            synonyms=synonyms,
            examples=[*entry.examples, *examples],
        )


def _iter_lmf_elements(file: File) -> Iterator[Any]:
    with file.open_binary() as stream:
        try:
            for _, element in etree.iterparse(
                stream, tag=("LexicalEntry", "Synset"), resolve_entities="internal", no_network=True
            ):
                yield element
                element.clear()
        except etree.XMLSyntaxError as error:
            raise InputError(f"Can't read {file} as XML: {error.msg}.") from error


def _extract_examples(element: Any) -> list[str]:
    return [example.text.strip() for example in element.iterfind("Example") if example.text]
