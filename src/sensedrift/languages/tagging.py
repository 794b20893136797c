"""``--lemmatiser``: lemmas and parts of speech from a spaCy pipeline, which reads sentences."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from sensedrift.corpus.document import TaggedSentence, Token
from sensedrift.corpus.tagged import clean_lemma, normalize_pos_tag
from sensedrift.corpus.treebanks import SEPARABLE_PARTICLE_RELATIONS
from sensedrift.errors import InputError
from sensedrift.languages.language import Language
from sensedrift.languages.spelling import mask_non_words
from sensedrift.runtime.extras import require_extra


@cache
def load_pipeline(name: str, parses: bool = False) -> Any:
    require_extra("spacy", "lemmas", "--lemmatiser")
    import spacy

    try:
        return spacy.load(name, exclude=["ner", "senter", *["parser"] * (not parses)])
    except OSError as error:
        raise InputError(
            f"spaCy has no pipeline '{name}'. Install it with: python -m spacy download {name}"
        ) from error


def identify_pipeline(name: str, language: Language) -> list[str]:
    """What the pipeline's lemmas depend on. It must be for the texts' language."""
    meta = load_pipeline(name, bool(language.rules.particles)).meta
    if meta["lang"] not in {language.code, *language.rules.lemmatisers, "xx"}:
        raise InputError(f"{name} is for the language '{meta['lang']}', not '{language.code}'.")
    return [meta["lang"], meta["name"], meta["version"]]


def tag_sentences(
    sentences: Iterable[str], name: str, language: Language
) -> Iterator[TaggedSentence]:
    """A word in an old spelling is left to the usual lemmatiser, which knows those."""
    separable = bool(language.rules.particles)
    texts = ((mask_non_words(text), text) for text in sentences)
    for parsed, text in load_pipeline(name, separable).pipe(texts, as_tuples=True):
        particles = {
            t.head.i: t.lower_
            for t in parsed
            if separable and t.dep_ in SEPARABLE_PARTICLE_RELATIONS
        }
        words = []
        for token in parsed:
            if any(map(str.isalnum, token.text)):
                modern = language.modernize_form(token.text) == token.text
                lemma = clean_lemma(particles.get(token.i, "") + token.lemma_) if modern else None
                span = token.idx, token.idx + len(token)
                words.append(Token(*span, lemma, normalize_pos_tag(token.pos_) if modern else None))
        yield TaggedSentence(text, words)
