"""Search random halves of a corpus, with senses planted in one or not.

A sense is planted by writing one noun in place of another throughout the second half, where
it then makes up at least a quarter of that noun's usages.
"""

import random
import re
from collections import Counter

import pandas as pd

import sensedrift
from common import arguments, is_noun, table
from sensedrift.corpus.document import ReadOptions
from sensedrift.corpus.loading import open_corpus
from sensedrift.indexing.language import detect_language
from sensedrift.runtime.drop_counter import DropCounter


def read(path):
    """The corpus's language, and the text of each document."""
    corpus = open_corpus([path], ReadOptions())
    documents = (
        d for source in corpus.sources for d in source.read_documents(ReadOptions(), DropCounter())
    )
    return detect_language(corpus.sources, ReadOptions(), None), {
        document.name: "".join(p if isinstance(p, str) else p.text for p in document.content)
        for document in documents
    }


def halves(texts, seed):
    old = set(random.Random(seed).sample(sorted(texts), len(texts))[::2])
    table = pd.DataFrame({"document": list(texts), "text": list(texts.values())})
    return table.assign(group=["old" if name in old else "new" for name in texts])


def plant(corpus, lang, count, seed=0, min_uses=None):
    """The corpus with its plants, and for each host word the donor that it replaced."""
    counts = sensedrift.inspect(corpus, lang=lang, min_uses=min_uses).counts
    new = corpus["group"] == "new"
    forms = Counter(re.findall(r"\w+", " ".join(corpus["text"][new])))
    nouns = [
        word
        for word in counts.index
        if (is_noun(word) if lang == "en" else word.istitle() and not forms[word.lower()])
        and forms[word] >= counts.at[word, "new"] / 2
    ]
    random.Random(seed).shuffle(nouns)
    donors = {}
    while nouns and len(donors) < count:
        host = nouns.pop()
        fitting = [n for n in nouns if 1 / 3 <= forms[n] / counts.at[host, "new"] <= 1]
        if fitting:
            donors[host] = fitting[0]
            nouns.remove(fitting[0])
    hosts = {donor: host for host, donor in donors.items()}
    pattern = re.compile(rf"\b({'|'.join(hosts)})\b")
    planted = corpus["text"].map(lambda text: pattern.sub(lambda match: hosts[match[0]], text))
    return corpus.assign(text=planted.where(new, corpus["text"])), donors


def main():
    options = arguments(__doc__, corpus="sotu", splits=0, planted=20, seed=0, min_uses=30)
    lang, texts = read(options.data / options.corpus)
    seed, least = options.seed, options.min_uses
    corpus, donors = plant(halves(texts, seed), lang, options.planted, seed, least)
    result = sensedrift.compare(corpus, lang=lang, min_uses=least)
    found, rows = set(result.changed_words), result.changes.set_index("word")
    false, missed = found - set(donors) - set(donors.values()), sorted(set(donors) - found)
    listed = len(set(result.finds["word"]).intersection(missed))
    table(
        f"{len(texts)} documents, {len(rows)} words searched",
        ["Planted", "Found", "Worth a look", "False finds"],
        [[len(donors), len(donors) - len(missed), listed, sorted(false)]],
    )
    columns = ["reason", "uses_from", "uses_to", "effect", "p_value"]
    table(
        "Missed",
        ["Host", "Donor", *columns],
        ([h, donors[h], *rows.loc[h, columns]] for h in missed),
    )
    runs = (sensedrift.compare(halves(texts, s), lang=lang) for s in range(options.splits))
    table("Nothing planted", ["Split", "Finds"], enumerate(run.changed_words for run in runs))


if __name__ == "__main__":
    main()
