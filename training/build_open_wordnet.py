"""Pack what the Open English WordNet has changed since WordNet 3.0, and 3.0's conversions.

    python training/build_open_wordnet.py NLTK_DATA [--release wordnet2021]

NLTK_DATA is as for build_wordnet.py. Any later release in WordNet's own file format can be
put beside ``corpora/wordnet`` and named with --release.
"""

import argparse
import re
import shutil
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from build_wordnet import OUTPUT_DIRECTORY, write_parquet

# A noun of another class is the verb's agent or instrument, which is a separate sense.
_ABSTRACT_NOUN_CLASSES = {
    "act", "event", "process", "state", "feeling", "cognition", "communication", "phenomenon",
}  # fmt: skip


def read_senses(reader: WordNetCorpusReader) -> dict[str, dict[str, Any]]:
    return {
        lemma.key(): {
            "words": [name.replace("_", " ") for name in synset.lemma_names()],
            "gloss": synset.definition(),
            "examples": synset.examples(),
        }
        for synset in reader.all_synsets()
        for lemma in synset.lemmas()
    }


def find_conversions(reader: WordNetCorpusReader) -> list[dict[str, str]]:
    """Pair each noun sense with the verb sense that has the same spelling and meaning."""
    return [
        {"noun": noun.key(), "verb": verb.key()}
        for synset in reader.all_synsets("n")
        if synset.lexname().removeprefix("noun.") in _ABSTRACT_NOUN_CLASSES
        for noun in synset.lemmas()
        for verb in sorted(noun.derivationally_related_forms())
        if verb.name() == noun.name() and verb.synset().pos() == "v"
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nltk_data", type=Path)
    parser.add_argument("--release", default="wordnet2021")
    options = parser.parse_args()
    nltk.data.path.insert(0, str(options.nltk_data))
    directory = options.nltk_data / "corpora" / options.release
    old, new = read_senses(nltk.corpus.wordnet), read_senses(getattr(nltk.corpus, options.release))

    def get_gloss_words(sense: dict[str, Any] | None) -> list[str] | None:
        return sense and re.findall(r"\w+", sense["gloss"].lower())

    removed = {"words": [], "gloss": "", "examples": []}
    changes = [
        {"key": key} | new.get(key, removed)
        for key in sorted(old.keys() | new.keys())
        if get_gloss_words(old.get(key)) != get_gloss_words(new.get(key))
    ]
    name = f"Open English WordNet {options.release.removeprefix('wordnet')}"
    write_parquet("open_changes", changes, {"name": name})
    write_parquet("conversions", find_conversions(nltk.corpus.wordnet))
    shutil.copyfile(directory / "LICENSE", OUTPUT_DIRECTORY / "LICENSE-OpenEnglishWordNet")


if __name__ == "__main__":
    main()
