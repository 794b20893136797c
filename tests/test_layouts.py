"""One text gives the same counts in every format and layout, and damaged files a clear error."""

import random
import re
from contextlib import suppress

import pytest

import sensedrift
from format_writers import WRITERS, read_documents, write_files
from samples import AIRCRAFT, RIVERS, SURFACES
from sensedrift import InputError

WORD_PATTERNS = {
    "plane": r"planes?",
    "river": r"rivers?",
    "perpendicular": r"perpendicular",
    "passenger": r"passengers?",
    "straight line": r"straight lines?",
    "the": r"the",
}


def sample_paragraphs(seed):
    return random.Random(seed).sample(SURFACES + AIRCRAFT + RIVERS, 24)


@pytest.mark.parametrize("seed", range(3))
def test_one_text_gives_the_same_counts_in_every_format(tmp_path, seed):
    paragraphs = sample_paragraphs(seed)
    text = " ".join(paragraphs).lower()
    expected = {word: len(re.findall(rf"\b{p}\b", text)) for word, p in WORD_PATTERNS.items()}
    write_files(tmp_path, {name: write(paragraphs) for name, write in WRITERS.items()})
    inputs = {name: tmp_path / name for name in WRITERS}
    counts = sensedrift.inspect(inputs, words=list(expected), lang="en").counts
    assert counts.to_dict() == dict.fromkeys(WRITERS, expected)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_reads_the_same_alone_and_in_a_directory(tmp_path, name):
    write_files(tmp_path, {f"1850/{name}": WRITERS[name](sample_paragraphs(0)), "z.txt": "A b."})
    alone, together = (read_documents(path)[0] for path in (tmp_path / "1850" / name, tmp_path))
    assert [(d.content, d.date) for d in alone] == [(d.content, d.date) for d in together[:-1]]


def mutate_content(content, rng):
    content = bytearray(content if isinstance(content, bytes) else content.encode())
    for _ in range(rng.randint(1, 6)):
        start, other = (rng.randrange(len(content) + 1) for _ in range(2))
        insertion = rng.choice(
            [b"", content[other : other + 40], bytes(rng.choices(b'\0\t\n\f"<>[]{},:-_\\9', k=2))]
        )
        content[start : start + rng.choice([0, 1, 30, 300])] = insertion
    return bytes(content)


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_is_read_or_raises_input_error(tmp_path, name):
    content, rng = WRITERS[name](sample_paragraphs(0)[:8]), random.Random(name)
    for _ in range(8):
        write_files(tmp_path, {name: mutate_content(content, rng)})
        with suppress(InputError):
            documents, _ = read_documents(tmp_path / name, lang="en")
            assert any(document.content.strip() for document in documents)
