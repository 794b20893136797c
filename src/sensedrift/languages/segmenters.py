"""Words in the languages whose spaces don't mark them."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate
from typing import Any

from sensedrift.corpus.document import Token
from sensedrift.languages.script import Script
from sensedrift.runtime.cache import get_cache_dir
from sensedrift.runtime.extras import require_extra

_JAPANESE = {"名詞": "n", "動詞": "v", "形容詞": "a", "副詞": "r"}
_KOREAN = {"NNG": "n", "NNP": "name", "VV": "v", "XSV": "v", "VA": "a", "XSA": "a", "MAG": "r"}


def segment_words(text: str, script: Script) -> list[Token]:
    """The segmenter reads standard letters, and the words' places are those in ``text``."""
    standard, places = script.standardize(text), range(len(text) + 1)
    if len(standard) != len(text):
        pieces = re.findall(r"(?s)เเ|\u0e4d\u0e32|.[ﾞﾟ]?", text)
        converted = [script.standardize(piece) for piece in pieces]
        starts = accumulate(map(len, pieces), initial=0)
        spread = [start for start, piece in zip(starts, converted, strict=False) for _ in piece]
        standard, places = "".join(converted), [*spread, len(text)]  # type: ignore[assignment]
    return [
        word._replace(start=places[word.start], end=places[word.end])
        for word in SEGMENTERS[script.rules.segmenter](standard)
        if word.start < word.end and standard[word.start].isalnum()
    ]


def _segment_with_jieba(text: str) -> Iterator[Token]:
    import rjieba

    return (Token(start, end) for _, start, end in rjieba.tokenize(text))


@cache
def _load_janome() -> Any:
    require_extra("janome", "japanese", "Japanese")
    from janome.tokenizer import Tokenizer

    return Tokenizer()


def _segment_with_janome(text: str) -> Iterator[Token]:
    at = 0
    for token in _load_janome().tokenize(text):
        if (start := text.find(token.surface, at)) >= 0:
            at, kind = start + len(token.surface), token.part_of_speech.split(",")
            pos = "name" if "固有名詞" in kind else _JAPANESE.get(kind[0], "x")
            yield Token(start, at, token.base_form, pos)


@cache
def _load_kiwi() -> Any:
    require_extra("kiwipiepy", "korean", "Korean")
    from kiwipiepy import Kiwi

    return Kiwi(load_multi_dict=False)


def _segment_with_kiwi(text: str) -> Iterator[Token]:
    """Particles and endings aren't words here, so a verb is known by its stem."""
    for token in _load_kiwi().tokenize(text):
        tag = token.tag.partition("-")[0]
        if tag[0] not in "JE":
            lemma = token.form + "다" * (tag[0] == "V" or tag in {"XSV", "XSA"})
            pos = _KOREAN.get(tag, None if tag in {"SL", "SH", "XR"} else "x")
            yield Token(token.start, token.start + token.len, lemma, pos)


@cache
def _load_thai_tokenizer() -> Any:
    require_extra("pythainlp", "thai", "Thai")
    # It would otherwise make a folder in the user's home.
    os.environ.setdefault("PYTHAINLP_DATA", str(get_cache_dir() / "pythainlp"))
    from pythainlp.tokenize import word_tokenize

    return word_tokenize


def _segment_with_pythainlp(text: str) -> Iterator[Token]:
    at = 0
    for word in _load_thai_tokenizer()(text, keep_whitespace=False):
        if (start := text.find(word, at)) >= 0:
            at = start + len(word)
            yield Token(start, at)


SEGMENTERS: dict[str, Callable[[str], Iterator[Token]]] = {
    "jieba": _segment_with_jieba,
    "janome": _segment_with_janome,
    "kiwi": _segment_with_kiwi,
    "pythainlp": _segment_with_pythainlp,
}
