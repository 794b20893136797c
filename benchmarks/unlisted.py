"""Hide a word's true sense from the dictionary, and see whether it is reported as unlisted.

A case is a sense with enough usages in the WSD test sets. All the word's usages are grouped
into senses as in a run, and the case is reported if most of its usages land in unlisted ones.
"""

from collections import Counter, defaultdict

import numpy as np

from common import arguments, table
from sensedrift.encoder.opening import open_model
from sensedrift.encoder.protocol import normalize_rows
from sensedrift.languages.language import language
from sensedrift.lexicon.wordnet import load_wordnet
from sensedrift.senses import naming
from sensedrift.senses.clusters import SenseClusterer
from sensedrift.senses.space import create_sense_space
from wsd_data import instances

options = arguments(__doc__, model="sensedrift", limit=naming.UNLISTED_THRESHOLD)
naming.UNLISTED_THRESHOLD = options.limit
space, net = create_sense_space(open_model(options.model), language("en")), load_wordnet()
tests = instances(options.data)
by_word = defaultdict(list)
for test, vector in zip(
    tests, normalize_rows(space.model.encode([t.span for t in tests])), strict=True
):
    by_word[test.lemma, test.pos].append((test, vector))


def reported(senses, usages, key):
    vectors = np.array([vector for _, vector in usages])
    spans = [test.span for test, _ in usages]
    found = SenseClusterer({"word": senses}, space)("word", spans, vectors, np.arange(len(spans)))
    lacking = [not (each.entry or each.rest) for each in found.findings]
    unlisted = found.weights[:, lacking].sum(1)
    return unlisted[[key in test.gold for test, _ in usages]].mean() > 0.5


def field(sense):
    return net.get_synset(sense.synset)["lexname"]


# Their glosses are encoded together, and found in the cache afterwards.
space.encode_entries(
    {word: net.get_senses(*word) for word, own in by_word.items() if len(own) >= 3}
)
outcomes = defaultdict(list)
for (lemma, pos), usages in by_word.items():
    senses = net.get_senses(lemma, pos)
    for key, count in Counter(min(test.gold) for test, _ in usages).items():
        gold = next((sense for sense in senses if sense.id == key), None)
        if count >= 3 and len(senses) > 1 and gold:
            outcomes["Nothing"].append(reported(senses, usages, key))
            outcomes["The sense"].append(reported([s for s in senses if s != gold], usages, key))
            if far := [sense for sense in senses if field(sense) != field(gold)]:
                outcomes["The sense and those in its semantic field"].append(
                    reported(far, usages, key)
                )
table(
    "Senses reported as unlisted",
    ["Hidden", "Cases", "Reported"],
    ([name, len(found), float(np.mean(found))] for name, found in outcomes.items()),
)
