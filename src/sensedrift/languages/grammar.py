"""What tells a word from others that are spelt like it, for the languages where it is known."""

from sensedrift.languages.language import Language


def is_prefix(lemma: str, language: Language) -> bool:
    return language.fold(lemma) in language.rules.prefixes


def is_function_word(word: str, language: Language) -> bool:
    """Return whether ``word`` is in a closed class, or a prefix too short to be a word: ``co``."""
    is_bound = len(word) == 2 and is_prefix(word, language)
    return is_bound or language.fold(word) in language.function_words


def can_make_phrase(form: str, language: Language) -> bool:
    return language.fold(form) not in (language.rules.grammar_words or language.function_words)


def find_homograph_verb(form: str, lemma: str, language: Language) -> str:
    """The verb other than ``lemma`` that ``form`` can be a form of, or "".

    >>> from sensedrift.languages.language import language
    >>> find_homograph_verb("billige", "billig", language("de"))
    'billigen'
    """
    own, endings = lemma.lower(), language.rules.infinitives
    if own.endswith(endings):
        return ""
    if language.fold(reading := language.find_lemmas(form.lower())[0]) != language.fold(own):
        return reading
    # The lemmatiser gives one reading of a form, and so hides a verb behind its adjective.
    return next(filter(language.lemmatiser.is_lemma, (own + ending for ending in endings)), "")
