"""Word sense disambiguation on ALL. Every instance gets an answer, so F1 is the accuracy."""

import numpy as np

from common import arguments, table
from sensedrift.encoder.opening import open_model
from sensedrift.encoder.protocol import normalize_rows
from sensedrift.evaluation import agreement
from sensedrift.languages.language import language
from sensedrift.lexicon.wordnet import load_wordnet
from sensedrift.senses.naming import compute_entry_features
from sensedrift.senses.space import create_sense_space
from wsd_data import instances

options = arguments(__doc__, model="sensedrift")
tests = instances(options.data)
space = create_sense_space(open_model(options.model), language("en"))
entries = {
    key: load_wordnet().get_senses(*key) for key in {(test.lemma, test.pos) for test in tests}
}
tables = space.encode_entries({key: senses for key, senses in entries.items() if len(senses) > 1})
vectors = normalize_rows(space.model.encode([test.span for test in tests]))

right = {"First sense": [], "Nearest sense vector": [], "As senses are named, with counts": []}
for test, vector in zip(tests, vectors, strict=True):
    senses, choices = entries[test.lemma, test.pos], (0, 0, 0)
    if len(senses) > 1:
        own = tables[test.lemma, test.pos]
        found = compute_entry_features(space, np.ones((1, 1)), vector[None], senses, own)[0, :-1]
        choices = 0, found[:, 0].argmax(), space.odds(found).argmax()
    for outcomes, choice in zip(right.values(), choices, strict=True):
        outcomes.append(senses[choice].id in test.gold)
table(
    f"{options.model} on {len(tests)} instances",
    ["Choice", "F1"],
    (
        [name, agreement.estimate_metric(agreement.accuracy, r, np.ones(len(r)))]
        for name, r in right.items()
    ),
)
