"""Draw words from three corpora, and print their senses beside their usages for someone to read.

The rubric:

- A sense is *coherent* if at most one of the five usages shown has another meaning.
- It is *rightly named* if its gloss, or without one its label, fits most of them. An unlisted
  sense is rightly named if no entry of the dictionary does. Scattered usages aren't a sense.
- A word *changed meaning* if a coherent sense, which is no other sense's double, moved by ten
  points or more. A change is *missed* if the usages shown for the periods plainly have different
  meanings, and the verdict isn't "changed".
"""

import sensedrift
from common import arguments
from sensedrift.report.summary_text import format_sense_label

CORPORA = {"corpora/un_debates.csv": 1990, "corpora/peps.csv": 2012, "eltec_deu/level1": 1880}
SHOWN, REACH = 5, 36
options = arguments(__doc__, model="sensedrift", seed=4, words=20, max_uses=50)


def show(result, row):
    usages, senses = (t[t["word"] == row.word] for t in (result.usages, result.senses))
    print(f"\n== {row.word}: {row.score:.2f}, {row.reason} {row.explained_by}")
    for name, periods in senses.groupby("sense", sort=False):
        sense, own = periods.to_dict("records")[0], usages[usages["sense"] == name]
        shares = " → ".join(f"{share:.0%}" for share in periods["share"])
        gloss = sense["gloss"][:70] or sense["like"]
        print(f"* {shares} {format_sense_label(sense, result)} [{sense['pos']}] {gloss}")
        for usage in own.sample(min(SHOWN, len(own)), random_state=0).sort_index().itertuples():
            text, start, end = usage.text, usage.start, usage.end
            line = f"{text[:start][-REACH:]}[{text[start:end]}]{text[end:][:REACH]}"
            print(f"  {result.periods.index(usage.period) + 1}", *line.split())


for corpus, split in CORPORA.items():
    given = {"split": split, "progress": False}
    counts = sensedrift.inspect(options.data / corpus, min_uses=options.max_uses, **given).counts
    words = list(counts.sample(options.words, random_state=options.seed).index)
    result = sensedrift.compare(
        options.data / corpus, words=words, model=options.model, max_uses=options.max_uses, **given
    )
    print(f"\n#### {corpus}")
    for row in result.changes.itertuples():
        show(result, row)
