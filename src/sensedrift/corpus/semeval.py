"""The layout of SemEval-2020 Task 1: ``corpus1/token``, ``corpus1/lemma`` and so on."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice, zip_longest

from sensedrift.corpus.document import UNTAGGED, Document, ReadOptions, TaggedSentence, Token
from sensedrift.corpus.files import File
from sensedrift.corpus.targets import split_pos

_PATH = re.compile(r"(?:^|/)(?:(corpus\d+)/)?(token|lemma)/[^/]+\.txt(?:\.\w+)?$")


def find_semeval_files(files: Sequence[File]) -> list[tuple[File, File | None, str]]:
    """Return each text file, its lemmatized counterpart or None, and its corpus name."""
    matches = [(file, match) for file in files if (match := _PATH.search(file.name))]
    layers: dict[str, dict[str, list[File]]] = {}
    for file, match in matches:
        layers.setdefault(match[1] or "", {"token": [], "lemma": []})[match[2]].append(file)
    texts: list[tuple[File, File | None, str]] = []
    for corpus, layer in layers.items():
        tokens, lemmas = layer["token"], layer["lemma"]
        is_paired = len(tokens) == len(lemmas)
        texts += [
            (file, lemmas[i] if is_paired else None, corpus)
            for i, file in enumerate(tokens or lemmas)
        ]
    return texts


def read_semeval(file: File, lemmas: File | None, options: ReadOptions) -> Iterator[Document]:
    lemma_lines = lemmas.read_lines(options.encoding) if lemmas else ()
    pairs = zip_longest(file.read_lines(options.encoding), lemma_lines, fillvalue="")
    head = islice((lemmas or file).read_lines(options.encoding), 5000)
    # The English set tags its targets, and the same lemma without the tag is another word.
    default_pos = UNTAGGED if any(re.search(r"\w_(nn|vb)\b", line) for line in head) else None
    sentences = (
        _parse_sentence(line, lemma_line, default_pos) for line, lemma_line in pairs if line.strip()
    )
    yield Document(file.name, sentences, shuffled=True)


def _parse_sentence(line: str, lemma_line: str, default_pos: str | None) -> TaggedSentence:
    tokens = line.split()
    forms = [token.lower() for token in tokens if any(map(str.isalnum, token))]
    lemmas = iter(
        _align_lemmas(
            forms, [token for token in lemma_line.split() if any(map(str.isalnum, token))]
        )
    )
    text, words = "", []
    for token in tokens:
        form, pos = split_pos(token)
        if any(map(str.isalnum, token)):
            lemma, lemma_pos = split_pos(next(lemmas))
            span = len(text), len(text) + len(form)
            words.append(Token(*span, lemma or None, pos or lemma_pos or default_pos))
        text += f"{form} "
    return TaggedSentence(text.rstrip(), words)


def _align_lemmas(forms: list[str], lemmas: list[str]) -> list[str]:
    """Return each form's lemma, or "". The two files don't always have the same tokenization."""
    match_count = sum(
        form[0] == lemma[0].lower() for form, lemma in zip(forms, lemmas, strict=False)
    )
    if len(lemmas) == len(forms) and 2 * match_count > len(forms):
        return lemmas
    aligned = [""] * len(forms)
    form_prefixes, lemma_prefixes = (
        [word[:2].lower() for word in words] for words in (forms, lemmas)
    )
    for form_start, lemma_start, size in SequenceMatcher(
        None, form_prefixes, lemma_prefixes, False
    ).get_matching_blocks():
        aligned[form_start : form_start + size] = lemmas[lemma_start : lemma_start + size]
    return aligned
