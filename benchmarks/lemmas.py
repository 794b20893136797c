"""A lemma's hits in plain text, against the lemmas that corpora give their own words.

German is DWUG DE's contexts, tagged by machine, less those with a separated verb. The rest is
ELEXIS-WSD. Each noun, verb or adjective with ten occurrences is looked for. ELEXIS-WSD
leaves some words without a lemma, and hits on those are neither right nor wrong.
"""

from collections import Counter, defaultdict
from itertools import repeat

import pandas as pd

from common import arguments, table
from sensedrift.languages.language import language
from sensedrift.languages.tagging import tag_sentences
from sensedrift.usages.matching import Matcher

options = arguments(__doc__, examples="sense_examples", sentences=4000, pipelines="")


def elexis():
    """For each language, each sentence's words: start, lemma, and whether it may be a target."""
    path = options.data / options.examples / "elexis_wsd.tsv.xz"
    rows = pd.read_csv(path, sep="\t", quoting=3, keep_default_na=False, dtype=str)
    rows = rows[rows["start"] != ""].astype({"start": int, "end": int})
    found = defaultdict(lambda: defaultdict(list))
    for row in rows.itertuples():
        if row.text[row.start : row.end].isalpha():
            found[row.lang][row.text].append(
                (row.start, row.lemma, row.pos in ("NOUN", "VERB", "ADJ"))
            )
    return found


def german():
    found = {}
    for path in sorted((options.data / "dwug_de/data").glob("*/uses.csv")):
        rows = pd.read_csv(path, sep="\t", quoting=3, keep_default_na=False)
        for row in rows.itertuples():
            layers = [
                each.split()
                for each in (row.context_tokenized, row.context_lemmatized, row.context_pos)
            ]
            if len(set(map(len, layers))) == 1 and "PTKVZ" not in layers[2]:
                words, at = [], 0
                for form, lemma, tag in zip(*layers, strict=True):
                    words.append((at, lemma, tag.startswith(("NN", "VV", "ADJ"))))
                    at += len(form) + 1
                found[" ".join(layers[0])] = words
    return dict(sorted(found.items(), key=lambda item: len(item[0]) * 7919 % 101))


def row(code, sentences, pipeline=None):
    lang, sentences = language(code), dict(list(sentences.items())[: options.sentences])
    counts = Counter(w[1] for words in sentences.values() for w in words if w[2] and w[1].isalpha())
    targets = [lemma for lemma, count in counts.items() if count >= 10]
    matcher, right, wanted, offered = Matcher(targets, lang), 0, 0, 0
    given = (
        (each.words for each in tag_sentences(sentences, pipeline, lang))
        if pipeline
        else repeat(None)
    )
    for (text, words), own in zip(sentences.items(), given, strict=False):
        gold = {start: lang.fold(lemma) for start, lemma, _ in words}
        hits = {
            (start, lang.fold(word))
            for word, start, _ in matcher.find(text, own)[1]
            if start in gold
        }
        due = {
            (start, lang.fold(lemma))
            for start, lemma, open_class in words
            if open_class and counts[lemma] >= 10
        }
        right += len(hits & due)
        wanted += len(due)
        offered += len(hits & due) + sum(gold[start] != key for start, key in hits)
    return [
        code + " with spaCy" * bool(pipeline),
        len(targets),
        wanted,
        right / wanted,
        right / offered,
    ]


corpora = {"de": german(), **elexis()}
pipelines = [each.split("=") for each in options.pipelines.split(",") if each]
table(
    "Hits against a corpus's own lemmas",
    ["Language", "Lemmas", "Occurrences", "Recall", "Precision"],
    (row(code, corpora[code], *more) for code, *more in [*zip(corpora), *pipelines]),
)
