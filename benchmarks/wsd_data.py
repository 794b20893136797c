"""The all-words WSD test sets of Raganato et al. (2017)."""

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from sensedrift import Span


class Instance(NamedTuple):
    name: str
    span: Span
    lemma: str
    pos: str
    gold: set[str]


def instances(data: Path) -> list[Instance]:
    lines = (data / "wsd_eval/ALL/ALL.gold.key.txt").read_text().splitlines()
    gold = {name: set(keys) for name, *keys in map(str.split, lines)}
    found = []
    for sentence in ElementTree.parse(data / "wsd_eval/ALL/ALL.data.xml").iter("sentence"):
        text, start = " ".join(token.text for token in sentence), 0
        for token in sentence:
            if name := token.get("id"):
                span = Span(text, start, start + len(token.text))
                pos = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}[token.get("pos")]
                found.append(Instance(name, span, token.get("lemma"), pos, gold[name]))
            start += len(token.text) + 1
    return found
