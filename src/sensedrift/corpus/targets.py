"""Parse and validate target words."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from sensedrift.corpus.rows import format_cell
from sensedrift.errors import InputError

POS_BY_TAG = {
    "nn": "n", "n": "n", "noun": "n", "vb": "v", "v": "v", "verb": "v",
    "jj": "a", "a": "a", "adj": "a", "rb": "r", "r": "r", "adv": "r",
}  # fmt: skip
POS_NAMES = {"n": "noun", "v": "verb", "a": "adjective", "r": "adverb"}
_WILDCARD = re.compile(r"(?<!\\)\*+")
MAX_WILDCARDS = 3


def split_pos(word: str) -> tuple[str, str | None]:
    """``plane_nn`` gives ``("plane", "n")``, and ``colour|color`` gives ``("colour", None)``."""
    parts = [_split_tag(part.strip()) for part in word.split("|") if part.strip()] or [(word, None)]
    return parts[0][0], next((pos for _, pos in parts if pos), None)


def split_variants(word: str) -> list[str]:
    """``colour|color_nn`` gives ``["colour", "color"]``."""
    return [_split_tag(part.strip())[0] for part in word.split("|") if part.strip()] or [word]


def _split_tag(word: str) -> tuple[str, str | None]:
    lemma, _, tag = word.rpartition("_")
    return (lemma, POS_BY_TAG[tag.lower()]) if lemma and tag.lower() in POS_BY_TAG else (word, None)


def has_wildcard(pattern: str) -> bool:
    """An asterisk matches any letters, unless it is escaped with a backslash."""
    return bool(_WILDCARD.search(pattern))


def compile_wildcard(pattern: str) -> re.Pattern[str]:
    parts = (re.escape(part.replace("\\*", "*")) for part in _WILDCARD.split(pattern))
    return re.compile(r"\S*".join(parts))


def clean_targets(words: Iterable[object]) -> list[str]:
    """Normalize ``words`` to NFC, and drop extra whitespace, blanks and exact duplicates."""
    texts = (format_cell(word) for word in words if not pd.isna(word))
    normalized = (
        re.sub("[\ufeff\u200b]", "", unicodedata.normalize("NFC", text)) for text in texts
    )
    targets = dict.fromkeys(
        filter(None, (" ".join(text.split()).strip('"“”') for text in normalized))
    )
    if not targets:
        raise InputError("The list of words is empty.")
    for word in targets:
        patterns = [variant for variant in split_variants(word) if has_wildcard(variant)]
        if any(len(re.findall(r"\w", t)) < 2 or t.count("*") > MAX_WILDCARDS for t in patterns):
            raise InputError(
                f"'{word}': a wildcard needs two letters, and may have {MAX_WILDCARDS} stars. "
                "Write \\* for a star itself."
            )
    return list(targets)


def split_words(text: str) -> list[str]:
    return re.split(r"[,;，、\n]", text)
