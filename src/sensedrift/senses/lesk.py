"""NLTK's simplified Lesk, the baseline of Tang et al."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sensedrift.lexicon.dictionary import Sense
from sensedrift.runtime.extras import require_extra


@dataclass(order=True)
class _Synset:
    """The part of the synset interface that NLTK's ``lesk`` uses, so no NLTK data is needed."""

    position: int
    gloss: str = field(compare=False)

    def definition(self) -> str:
        return self.gloss


def disambiguate_with_lesk(texts: Sequence[str], senses: Sequence[Sense]) -> list[int]:
    """Return, for each text, the index of the sense whose gloss shares the most words with it."""
    require_extra("nltk", "papers", "Lesk")
    from nltk.tokenize import wordpunct_tokenize
    from nltk.wsd import lesk

    synsets = [_Synset(position, sense.gloss) for position, sense in enumerate(senses)]
    return [lesk(wordpunct_tokenize(text), "", synsets=synsets).position for text in texts]
