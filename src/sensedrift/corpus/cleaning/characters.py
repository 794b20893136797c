"""Characters that an earlier conversion garbled or lost."""

import re
import unicodedata

from sensedrift.corpus.cleaning.word_list import IsWord, RepairResult

GAP = "\ua78f"
"""Stands for lost letters. It looks like a dot but is a letter, so the word matches no target."""
# A UTF-8 lead byte and continuation byte, as Windows-1250, -1251, -1252 or Mac Roman shows them.
_MOJIBAKE = re.compile(
    r"[Â-ðĂĹ‚√вРС](?:(?<![‚√вРС])[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
    r"|(?<=[ĂĹ√])[^\x00-\x7f]|(?<=‚)Ä|(?<=в)Ђ|(?<=[РС])[°-»Ђ-Џђ-џ‚][РС])"
)
_LIGATURES = ("fi", "fl", "ff", "ffi", "ffl")
# NUL, the ligature codes of TeX's fonts and of the private use area, and two placeholders.
_PLACEHOLDERS = "\x00\x1b\x1c\x1d\x1e\x1f\uf001\uf002\ufffd•"
_LIGATURE_CHARACTERS = "ﬀﬁﬂﬃﬄ"
_PDF_GLYPH_ID = re.compile(r"\(cid:\d{1,5}\)")
_DAMAGED_WORD = re.compile(
    rf"(?<![^\W\d_])([^\W\d_]{{0,40}}+)([{_PLACEHOLDERS}]{{1,6}}+)([^\W\d_]{{0,40}}+)"
)
_SPLIT_AT_LIGATURE = re.compile(r"\b(\w{0,40}[ﬀ-ﬄ]) ([a-zß-ÿ]{1,40})\b")


def repair_mojibake(text: str) -> RepairResult:
    """Decode again the lines whose UTF-8 bytes were read in a single-byte encoding."""
    if text.isascii() or not _MOJIBAKE.search(text):
        return text, 0
    import ftfy

    lines = text.split("\n")
    repaired = [ftfy.fix_encoding(line) if _MOJIBAKE.search(line) else line for line in lines]
    return "\n".join(repaired), sum(map(str.__ne__, lines, repaired, strict=True))


def repair_gaps(text: str, is_word: IsWord) -> RepairResult:
    """Restore a lost ligature if exactly one yields a word. Otherwise mark the gap with ``GAP``."""
    if "(cid:" in text:
        text = _PDF_GLYPH_ID.sub("\ufffd", text)
    if not _may_have_gaps(text):
        return text, 0
    repair_count = 0

    def fill_gap(match: re.Match[str]) -> str:
        nonlocal repair_count
        repaired = _fill_gap(*match.groups(), is_word=is_word)
        repair_count += repaired != match[0]
        return repaired

    def join_at_ligature(match: re.Match[str]) -> str:
        nonlocal repair_count
        left = unicodedata.normalize("NFKC", match[1])
        is_split = is_word(left + match[2]) and (len(match[1]) == 1 or not is_word(left))
        repair_count += is_split
        return match[1] + match[2] if is_split else match[0]

    lines = [
        _SPLIT_AT_LIGATURE.sub(join_at_ligature, _DAMAGED_WORD.sub(fill_gap, line))
        if _may_have_gaps(line)
        else line
        for line in text.split("\n")
    ]
    return "\n".join(lines), repair_count


def _may_have_gaps(text: str) -> bool:
    """Several substring searches are faster than one search for a character class."""
    return any(map(text.__contains__, _PLACEHOLDERS + _LIGATURE_CHARACTERS))


def _fill_gap(left: str, gap: str, right: str, *, is_word: IsWord) -> str:
    is_inside_word = bool(left) and right[:1].islower()
    if gap[0] == "•":  # Early English Books Online has a bullet for each illegible letter.
        return left + GAP * len(gap) + right if is_inside_word else left + gap + right
    is_punctuation = (
        # A lost apostrophe, or a lost quotation mark beside a whole word.
        right in {"s", "t", "d", "ll", "ve", "re", "m"} and is_word(left)
        if left and right
        else not (left or right) or is_word(left or right)
    )
    is_replacement = gap[0] == "\ufffd"
    if not (left or right) or (is_replacement and is_punctuation):
        return left + gap + right
    words = [left + letters + right for letters in _LIGATURES if is_word(left + letters + right)]
    if len(words) == 1 and len(gap) == 1:
        return words[0]
    # A control character without a fitting ligature is a separator.
    is_lost = (is_replacement and (is_inside_word or not (left and right))) or bool(words)
    return left + (GAP if is_lost else gap) + right
