"""Pack WordNet 3.0 and SemCor 3.0 into the Parquet tables that the package ships.

    python training/build_wordnet.py NLTK_DATA

NLTK_DATA holds ``corpora/wordnet`` and ``corpora/semcor``, as conda-forge's
``nltk_data`` package lays them out. Copy them first: NLTK won't read conda's hard links.
"""

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import nltk
import pyarrow as pa
import pyarrow.parquet as pq

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "src/sensedrift/data/wordnet"
NO_SPACE_BEFORE = {".", ",", ";", ":", "?", "!", ")", "]", "''", "%", "'", "'s", "n't"}
NO_SPACE_AFTER = {"(", "[", "``", "$"}


def write_parquet(
    name: str, rows: list[dict[str, Any]], metadata: dict[str, str] | None = None
) -> None:
    table = pa.Table.from_pylist(rows, metadata=metadata)
    pq.write_table(
        table, OUTPUT_DIRECTORY / f"{name}.parquet", compression="zstd", compression_level=19,
        use_dictionary=False,
    )  # fmt: skip
    print(name, len(rows))


def read_semcor_sentences(semcor: Path) -> Iterator[tuple[str, str, list[tuple[int, int, str]]]]:
    """Each sentence as ordinary text, with the span and sense key of its tagged words."""
    for path in sorted(semcor.glob("brown*/tagfiles/*.xml")):
        for sentence in ElementTree.parse(path).iter("s"):
            text, tags, previous = "", [], "("
            for token in sentence:
                form = token.text or ""
                if form not in NO_SPACE_BEFORE and previous not in NO_SPACE_AFTER:
                    text += " "
                previous = form
                form = '"' if form in {"``", "''"} else form.replace("_", " ")
                # Names are tagged as "person" or "group", which is no sense of the name.
                if "lexsn" in token.attrib and "pn" not in token.attrib:
                    key = f"{token.get('lemma')}%{token.attrib['lexsn'].split(';')[0]}"
                    tags.append((len(text), len(text) + len(form), key))
                text += form
            yield path.stem, text, tags


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nltk_data", type=Path)
    root = parser.parse_args().nltk_data
    nltk.data.path.insert(0, str(root))
    wordnet = nltk.corpus.wordnet
    if wordnet.get_version() != "3.0":
        raise SystemExit(f"Need WordNet 3.0, not {wordnet.get_version()}")

    synsets = list(wordnet.all_synsets())
    synset_rows = {synset: row for row, synset in enumerate(synsets)}
    write_parquet("synsets", [
        {
            "name": s.name(),
            "offset": s.offset(),
            "pos": s.pos().replace("s", "a"),
            "lexname": s.lexname(),
            "words": [name.replace("_", " ") for name in s.lemma_names()],
            "gloss": s.definition(),
            "examples": s.examples(),
            "hypernyms": sorted(synset_rows[h] for h in s.hypernyms() + s.instance_hypernyms()),
        }
        for s in synsets
    ])  # fmt: skip

    by_offset = {(s.pos().replace("s", "a"), s.offset()): synset_rows[s] for s in synsets}
    senses = []
    for line in (root / "corpora/wordnet/index.sense").read_text().splitlines():
        key, offset, number, count = line.split()
        pos = "nvara"[int(key.split("%")[1][0]) - 1]
        synset = by_offset[pos, int(offset)]
        senses.append({"key": key, "synset": synset, "number": int(number), "count": int(count)})
    write_parquet("senses", senses)

    sense_rows = {sense["key"]: row for row, sense in enumerate(senses)}
    texts, tagged, unknown_count = [], [], 0
    for document, text, tags in read_semcor_sentences(root / "corpora/semcor"):
        known_tags = [tag for tag in tags if tag[2] in sense_rows]
        unknown_count += len(tags) - len(known_tags)
        if known_tags:
            tagged += [
                {"sentence": len(texts), "start": start, "end": end, "sense": sense_rows[key]}
                for start, end, key in known_tags
            ]
            texts.append({"document": document, "text": text})
    write_parquet("semcor_sentences", texts)
    write_parquet("semcor_tags", tagged)
    print(unknown_count, "tags left out: their keys are not in WordNet 3.0")
    shutil.copyfile(root / "corpora/wordnet/LICENSE", OUTPUT_DIRECTORY / "LICENSE-WordNet")
    shutil.copyfile(root / "corpora/semcor/LICENSE", OUTPUT_DIRECTORY / "LICENSE-SemCor")


if __name__ == "__main__":
    main()
