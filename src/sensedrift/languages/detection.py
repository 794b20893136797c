"""Settle which language the inputs are in."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from sensedrift.errors import InputError
from sensedrift.languages.language import language
from sensedrift.languages.rules import read_rule_fields
from sensedrift.languages.spelling import compile_word_pattern, mask_non_words, plain

_ALIASES = {
    "nb": "no", "nob": "no", "nor": "no", "norwegian": "no", "eng": "en", "english": "en",
    "deu": "de", "ger": "de", "german": "de", "swe": "sv", "swedish": "sv", "lat": "la",
    "latin": "la", "spa": "es", "spanish": "es", "ita": "it", "italian": "it", "rus": "ru",
    "russian": "ru", "zho": "zh", "chinese": "zh", "jpn": "ja", "japanese": "ja", "fra": "fr",
    "french": "fr", "sh": "sr",
}  # fmt: skip
# Too close to tell apart reliably, above all in older spelling.
_RELATIVES = (
    {"no", "nb", "nn", "da"},
    {"hr", "sr", "bs", "sh"},
    {"id", "ms"},
    {"en", "enm"},
    {"el", "grc"},
)
_WORD = compile_word_pattern()
_MIN_KNOWN_SHARE = 0.75
"""A text whose words a language's lemmatiser knows this share of is in that language."""
_MIN_LETTER_COUNT = 60
"""Letters, not counting repeated words, below which a text can't overrule the user."""


@cache
def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(
        [code for code in identifier.labels if len(code) == 2 or code == "grc"]
    )
    return identifier


def parse_language_code(name: str) -> str:
    code = re.split("[-_]", name.strip().lower())[0]
    code = _ALIASES.get(code, code)
    if not re.fullmatch("[a-z]{2}", code) and not (code.isalpha() and read_rule_fields(code)):
        raise InputError(f"--lang takes a code such as en, de or zh, not '{name}'.")
    return code


def resolve_language(samples: Mapping[str, str], given: str | None) -> str:
    """The one language of the ``samples`` of each input, which must be ``given`` if that is."""
    code = given or guess_language(" ".join(samples.values()))
    check_samples(samples, code, bool(given))
    return code


def check_samples(samples: Mapping[str, str], code: str, given: bool) -> None:
    for name, text in samples.items():
        found = _extract_words(text)
        if (
            len("".join(set(found))) < _MIN_LETTER_COUNT
            or _compute_known_share(found, code) >= _MIN_KNOWN_SHARE
        ):
            continue
        guess = _identify_language(found)
        if not is_same_language(guess, code):
            source = "--lang says" if given else "the rest is in"
            raise InputError(
                f"{name} seems to be in the language '{guess}', but {source} '{code}'. "
                f"Use --lang {guess}, or if '{code}' is right, --lang {code} --force-lang."
            )


def guess_language(text: str) -> str:
    """The identifier's choice, unless English has nearly every word: short texts mislead it."""
    words = _extract_words(text)
    if _compute_known_share(words, "en") >= 0.85:
        return "en"
    # Old spellings and Ancient Greek pass for their neighbours', whose words then don't fit.
    ranked = [code for code, _ in _load_identifier().rank(" ".join(words))[:3]]
    fitting = (code for code in ranked if _compute_known_share(words, code) >= _MIN_KNOWN_SHARE)
    code = next(fitting, ranked[0]) if language(ranked[0]).rules.lemmatisers else ranked[0]
    return "no" if code == "nn" else str(code)


def is_same_language(first: str, second: str) -> bool:
    return first == second or any({first, second} <= group for group in _RELATIVES)


def _extract_words(text: str) -> list[str]:
    return _WORD.findall(re.sub(r"\d", " ", mask_non_words(plain(text))))


def _compute_known_share(words: list[str], code: str) -> float:
    return sum(map(language(code).is_known, words)) / len(words) if words else 1.0


def _identify_language(words: list[str]) -> str:
    code: str = _load_identifier().classify(" ".join(words))[0]
    return "no" if code == "nn" else code
