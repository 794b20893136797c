"""Words in text, and their spelling with typography taken out."""

import re
import unicodedata

_MARKS = "".join(chr(c) for c in range(0x300, 0x10000) if unicodedata.category(chr(c))[0] == "M")
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_LETTERS = rf"[\w{_MARKS}{_INVISIBLE}]"
LINE_END_HYPHEN = re.compile(r"[-‐¬⸗\u00ad](?<=[^\W\d].)[ \t]*\n[ \t]*(?=[^\W\d])")
_NO_WORDS = re.compile(
    r"(?:https?://|ftp://|\bwww\.)[^\s<>)\]]+|\b[\w.+-]{1,64}@[\w-]+\.[\w.]+|(?<!\w)@\w+"
    r"|&(?:[a-z]{2,8}|#\d+);|</?[a-z][a-z0-9]*(?: [\w-]+=[^<>]{0,300})? ?/?>"
)
_MAY_HAVE_NO_WORDS = re.compile(r"[/@&<]|www")

_PLAIN = str.maketrans(
    {"ſ": "s", "ꝛ": "r", "\u0364": "\u0308", "\u200b": None}
    | {chr(c): unicodedata.normalize("NFKC", chr(c)) for c in range(0xFB00, 0xFB07)}
    | dict.fromkeys("\u00ad\u2060\ufeff")
    | {chr(c): " " for c in (*range(32), *range(127, 160))}
)
_APOSTROPHES_AND_HYPHENS = str.maketrans("’ʼ‘‐‑", "'''--", "\u200c\u200d")
_NOT_LETTERS = bytes(code for code in range(256) if not chr(code).isalnum())
_SMALL = bytes(range(256)).lower()
_BEYOND_WESTERN = re.compile(r"[^\x00-\xff\u2010-\u2027\u2039\u203a]")
"""Less dashes, quotes and dots."""
_BEYOND_USUAL = re.compile(r"[^\x00-\u024f\u0400-\u045f\u2010-\u2027\u2039\u203a]")
"""Whole Latin and Cyrillic letters need nothing but their case folded, which is far quicker."""


def compile_word_pattern(inner_marks: str = "") -> re.Pattern[str]:
    """Use it on ``searchable`` text. ``inner_marks`` may stand between two letters of a word."""
    inner = rf"|[{re.escape(inner_marks)}](?=[^\W\d])" if inner_marks else ""
    joint = rf"(?:[-‐¬⸗]|(?<=\u00ad))[ \t]*\n[ \t]*{inner}"
    return re.compile(rf"\w{_LETTERS}*+(?:(?:{joint})\w{_LETTERS}*+)*+(?:['’][td]\b)?")


def mask_non_words(text: str) -> str:
    """``text`` with spaces over its addresses, handles, markup and underscores."""
    if _MAY_HAVE_NO_WORDS.search(text):
        text = _NO_WORDS.sub(lambda match: " " * len(match[0]), text)
    return text.replace("_", " ")


def plain(text: str) -> str:
    """``text`` without long s, ligatures, hyphenation, control characters or runs of spaces."""
    if text.isascii() and text.isprintable() and "  " not in text:
        return text
    text = unicodedata.normalize("NFC", LINE_END_HYPHEN.sub("", text).translate(_PLAIN))
    return re.sub(r"\s+", " ", text)


def normalize_span(text: str, start: int, end: int) -> tuple[str, int, int]:
    """The plain text, and where the span is in it."""
    if plain(text) is text and text.strip(" ") is text:
        return text, start, end
    before, word, after = plain(text[:start]).lstrip(), plain(text[start:end]), plain(text[end:])
    return before + word + after.rstrip(), len(before), len(before) + len(word)


def fold(word: str) -> str:
    """What two spellings of one word have in common, in any language."""
    word = plain(word).lower()
    return (
        word if word.isascii() else word.replace("i\u0307", "i").translate(_APOSTROPHES_AND_HYPHENS)
    )


def remove_combining_marks(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def extract_letters(text: str) -> str:
    """What stays the same when a text is set anew: its letters and digits, in lower case."""
    if text.isascii():
        return text.encode().translate(_SMALL, _NOT_LETTERS).decode()
    if not _BEYOND_WESTERN.search(text):
        western = text.encode("latin-1", "ignore").translate(None, _NOT_LETTERS)
        return western.decode("latin-1").casefold()
    text = plain(text) if _BEYOND_USUAL.search(text) else text
    return "".join(filter(str.isalnum, text)).casefold()
