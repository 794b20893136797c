"""Whether a repaired form is a word, according to simplemma's dictionary of the language."""

from collections.abc import Callable
from functools import lru_cache

SAMPLE_LENGTH = 2000
MIN_ENGLISH_SHARE = 0.7
_DICTIONARY_CODES = {"no": "nb"} | dict.fromkeys(("hr", "sr", "bs"), "hbs")

IsWord = Callable[[str], bool]
RepairResult = tuple[str, int]
"""The text after a cleaning step, and the number of changes."""


class WordList:
    """Loads nothing until a word is looked up, which text without defects never requires."""

    def __init__(self, lang: str | None) -> None:
        self._lang, self._sample = lang, ""

    def add_sample(self, text: str) -> None:
        if len(self._sample) < SAMPLE_LENGTH:
            self._sample += f" {text[:SAMPLE_LENGTH]}"

    def is_word(self, form: str) -> bool:
        """False for every form in a language without a dictionary."""
        import simplemma

        lang = self._lang or _identify_language(self._sample)
        try:
            return simplemma.is_known(form, _DICTIONARY_CODES.get(lang, lang))
        except ValueError:
            return False

    def bind(self, step: Callable[[str, IsWord], RepairResult]) -> Callable[[str], RepairResult]:
        return lambda text: step(text, self.is_word)


@lru_cache(maxsize=8)
def _identify_language(sample: str) -> str:
    """English is tested first, because loading the identifier takes a second."""
    import py3langid
    import simplemma

    if simplemma.in_target_language(sample, "en") >= MIN_ENGLISH_SHARE:
        return "en"
    return str(py3langid.classify(sample)[0])
