"""The settings of a round of training."""

from dataclasses import dataclass, replace

from sensedrift.encoder.shipped import GLOSS as MINILM

BASE = ("FacebookAI/xlm-roberta-large", "c23d21b0620b635a76227c604d44e43a9f0ee389")
XLM_R_BASE = ("FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089")

CORPUS_SHARES = {"semcor": 0.33, "masc_noad": 0.09, "elexis_wsd": 0.12}
"""Sources that tag most words of a sentence, and their shares of the tokens."""
DICTIONARY_SHARES = {
    "oewn": 0.07, "wiktionary_en": 0.08, "framenet": 0.04, "propbank": 0.015,
    "wiktionary_ru": 0.07, "bokmalsordboka": 0.03, "lewis_short": 0.06, "littre": 0.02,
    "swewic": 0.02, "omw": 0.01, "wiktionary_es": 0.005,
}  # fmt: skip
"""Sources that are read a word at a time: a few of its senses, with examples and glosses."""
PAIR_SHARE = 0.04
"""The share of AM2iCo's pairs across languages."""


@dataclass(frozen=True)
class Recipe:
    tokens: int = 3_000_000
    """How many tokens the network sees in the round."""
    step_tokens: int = 1280
    layers: int = 18
    first_adapted: int = 7
    rank: int = 16
    dimensions: int = 256
    rate: float = 7e-4
    noise: float = 0.12
    """The share of sentences that get old spellings and scanning errors."""
    swaps: float = 0.08
    """The share of tagged words in running text that are replaced by another word."""
    seed: int = 0


@dataclass(frozen=True)
class BlendRecipe:
    lower: float = 0.4
    upper: float = 0.9
    """The factors of the mean update below layer ``first_upper``, and from that layer up."""
    first_upper: int = 13
    tokens: int = 900_000
    passes: int = 2
    rate: float = 3e-4
    seed: int = 4


@dataclass(frozen=True)
class StudentRecipe:
    base: tuple[str, str]
    """The model that gives the embeddings and the initial layers. ``BASE`` means the teacher."""
    source_depth: int
    context_depth: int
    """The number of layers that all tokens pass through. The others update only the targets."""
    context_size: tuple[int, int]
    target_size: tuple[int, int]
    """Attention heads and feed-forward units, in a context layer and in a target layer."""
    dropped_layers: tuple[int, ...] = ()
    added_layers: tuple[int, ...] = ()
    """The feed-forward units of each new target layer on top."""
    learning_rate: float = 1e-3
    state_size: int = 768
    quantization_step: float = 0.2


_MINILM = StudentRecipe(
    MINILM, 12, 11, (12, 1536), (12, 1536), learning_rate=1.5e-3, state_size=384
)
# In the first five, every token passes through about 50M weights; in the teacher, through 216M.
STUDENTS = {
    "pruned-17": StudentRecipe(BASE, 18, 17, (5, 832), (16, 4096)),
    "pruned-12": StudentRecipe(BASE, 18, 12, (6, 1024), (8, 1536)),
    "pruned-9": StudentRecipe(BASE, 18, 9, (8, 1280), (8, 1536), dropped_layers=(2, 4, 6)),
    "pruned-8": StudentRecipe(BASE, 18, 8, (8, 1536), (6, 896)),
    "base-8": StudentRecipe(XLM_R_BASE, 8, 7, (12, 3072), (12, 3072)),
    "minilm": _MINILM,
    "minilm-added": replace(_MINILM, context_depth=10, added_layers=(2048,) * 4),
}
