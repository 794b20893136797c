"""How often a usage in AXOLOTL'24's development sets is given its own entry, from glosses alone.

Only words with several entries count. Chance is one over the number of a word's entries.
"""

import re
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from common import arguments, table
from sensedrift.encoder.opening import open_model
from sensedrift.encoder.protocol import Span, normalize_rows
from sensedrift.languages.language import language
from sensedrift.lexicon.dictionary import Sense
from sensedrift.senses.naming import compute_entry_features
from sensedrift.senses.space import create_sense_space

options = arguments(__doc__, model="sensedrift", most_words=0)
model = open_model(options.model)


def span_of(row) -> Span | None:
    """The Russian rows have no spans, so the word that is most like the headword is taken."""
    if found := re.match(r"(\d+):(\d+)", row.indices_target_token):
        return Span(row.example, *map(int, found.groups()))
    alike = [
        (SequenceMatcher(None, word[0].lower(), row.word).ratio(), word.span())
        for word in re.finditer(r"[\w\u0301]+", row.example)
    ]
    ratio, where = max(alike, default=(0, None))
    return Span(row.example, *where) if ratio >= 0.6 else None


def measured(code):
    path = options.data / f"axolotl_dev/axolotl.dev.{code}.tsv"
    rows = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False).query("gloss != ''")
    rows = rows[rows.groupby("word")["sense_id"].transform("nunique") > 1]
    entries = {
        word: [
            Sense(id, "", gloss, word, f"{word}: {gloss}")
            for id, gloss in own.groupby("sense_id")["gloss"].first().items()
        ]
        for word, own in list(rows.groupby("word"))[: options.most_words or None]
    }
    rows = rows[rows["word"].isin(entries)]
    rows = rows.assign(span=list(map(span_of, rows.itertuples()))).dropna(subset="span")
    space = create_sense_space(model, language(code))
    tables, vectors = (
        space.encode_entries(entries),
        normalize_rows(model.encode(list(rows["span"]))),
    )
    right, chance = [], []
    for word, own in rows.groupby("word").indices.items():
        found = compute_entry_features(
            space, np.eye(len(own)), vectors[own], entries[word], tables[word]
        )
        chosen = [entries[word][best].id for best in space.odds(found)[:, :-1].argmax(1)]
        right += list(rows["sense_id"].iloc[own] == chosen)
        chance += [1 / len(entries[word])] * len(own)
    right, chance = float(np.mean(right)), float(np.mean(chance))
    return [code, len(entries), len(rows), right, chance, right - chance]


header = ["Language", "Words", "Usages", "Right", "Chance", "Above chance"]
table("Usages given their own entry", header, map(measured, ("ru", "fi")))
