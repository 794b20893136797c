"""Applies the cleaning steps in order, and counts what they drop or repair."""

from collections.abc import Iterable, Iterator

from sensedrift.corpus.cleaning.characters import repair_gaps, repair_mojibake
from sensedrift.corpus.cleaning.line_breaks import collapse_double_spacing, join_broken_words
from sensedrift.corpus.cleaning.markup import strip_markup, strip_word_tags
from sensedrift.corpus.cleaning.running_heads import drop_numbered_heads, join_pages
from sensedrift.corpus.cleaning.word_list import WordList
from sensedrift.corpus.document import Document
from sensedrift.runtime.drop_counter import DropCounter

RUNNING_HEAD = "a running head, page number or stamp"


class Cleaner:
    """Cleans the documents of one source. ``lang`` is identified from the text if it is None."""

    def __init__(self, lang: str | None, dropped: DropCounter, repaired: DropCounter) -> None:
        word_list = self._word_list = WordList(lang)
        self._steps = (
            (repair_mojibake, repaired, "a line with mojibake, decoded again"),
            (strip_markup, repaired, "a text with markup, read without it"),
            (strip_word_tags, repaired, "a text with a tag on each word, read without the tags"),
            (
                word_list.bind(repair_gaps),
                repaired,
                "a word with lost letters, restored or not counted",
            ),
            (join_pages, dropped, RUNNING_HEAD),
            (collapse_double_spacing, repaired, "a double-spaced text, read as single-spaced"),
            (drop_numbered_heads, dropped, RUNNING_HEAD),
            (word_list.bind(join_broken_words), repaired, "a word broken at a hyphen, joined"),
        )

    def clean_text(self, text: str, location: str) -> str:
        self._word_list.add_sample(text)
        for step, counter, reason in self._steps:
            text, count = step(text)
            if count:
                counter.add(
                    reason, *self._get_new_locations(counter, reason, location), count=count
                )
        return text

    def clean_document(self, document: Document) -> None:
        """Replace ``document.content``. Parts that carry character offsets stay as they are."""
        parts = self.clean_parts(document.content, document.place or document.name)
        document.content = list(parts) if isinstance(document.content, list) else parts

    def clean_parts[Part](self, parts: Iterable[Part], location: str) -> Iterator[Part | str]:
        for part in parts:
            yield self.clean_text(part, location) if isinstance(part, str) else part

    @staticmethod
    def _get_new_locations(counter: DropCounter, reason: str, location: str) -> list[str]:
        """A long file is cleaned in chunks, and should be listed once."""
        return [] if location in counter.entries.get(reason, {}).get("first", ()) else [location]
