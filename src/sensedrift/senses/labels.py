"""Display labels of a word's senses. They are unique, and never use a personal name."""

from collections import Counter
from collections.abc import Sequence

from sensedrift.corpus.targets import POS_NAMES
from sensedrift.lexicon.dictionary import Sense
from sensedrift.senses.distributions import SenseInfo

RESIDUAL_LABEL = "scattered usages"
MAX_LABEL_COLLOCATES = 2


def build_sense_labels(
    senses: Sequence[Sense],
    findings: Sequence[SenseInfo],
    phrases: Sequence[Sequence[str]],
    collocates: Sequence[Sequence[str]],
) -> list[str]:
    """``phrases`` and ``collocates`` have one list per sense, best first."""
    label_counts = Counter(sense.label for sense in senses)
    results: list[str] = []
    quoted: set[str] = set()
    for sense, finding, sense_phrases, words in zip(
        senses, findings, phrases, collocates, strict=True
    ):
        phrase = finding.phrase or next((p for p in sense_phrases if p.lower() not in quoted), "")
        quoted.add(phrase.lower())
        if finding.named and label_counts[sense.label] == 1:
            label = sense.label
        elif finding.rest:
            label = RESIDUAL_LABEL
        elif finding.phrase and not finding.named:
            label = f"the phrase “{phrase}”"
        elif not sense.label:
            label = _format_usage_label(phrase, words)
        elif label_counts[sense.label] > 1 and phrase:
            label = f"{sense.label}, as in “{phrase}”"
        else:
            label = sense.label
        number = len(results) + 1
        results.append(f"{label} ({number})" if label in results else label or f"sense {number}")
    return results


def _format_usage_label(phrase: str, collocates: Sequence[str]) -> str:
    """Return a label such as ``“rigid economy”, near expenditure, public``."""
    nearby = ", ".join(
        [word for word in collocates if word.lower() not in phrase.lower()][:MAX_LABEL_COLLOCATES]
    )
    return ", ".join(filter(None, [phrase and f"“{phrase}”", nearby and f"near {nearby}"]))


def format_pos(letters: str) -> str:
    return " and ".join(POS_NAMES[letter] for letter in letters)


def format_runners_up(finding: SenseInfo) -> str:
    return " | ".join(
        f"{entry.label if entry else 'no entry'} ({probability:.0%})"
        for entry, probability in finding.runners_up
    )
