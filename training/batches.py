"""Generate training batches. They depend only on the seed, so a resumed round gets the same."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from math import isqrt

from noise import WordSubstituter, add_character_noise
from recipes import CORPUS_SHARES, DICTIONARY_SHARES, PAIR_SHARE, Recipe
from sensedrift.encoder.glosses import make_gloss_span
from sensedrift.encoder.protocol import Span
from sources import Pair, Sense, Sources, Tag, TaggedText, is_held_out

Entry = dict[Sense, list[TaggedText]]
"""A word's senses, each with its examples."""
CONTEXT_CHARACTERS = 60
"""Characters kept on each side of an example's target. More context isn't worth its cost."""
MAX_SENSES_PER_ENTRY = 3
MAX_NEGATIVE_SENSES = 12
_CHARACTERS_PER_TOKEN = 3.7


@dataclass
class Batch:
    sentences: list[TaggedText] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)

    @property
    def tags(self) -> list[Tag]:
        return [tag for sentence in self.sentences for tag in sentence.tags]

    @property
    def spans(self) -> list[Span]:
        """The spans of the tags, followed by both spans of each pair."""
        tagged = [
            Span(sentence.text, *tag[:2]) for sentence in self.sentences for tag in sentence.tags
        ]
        return tagged + [span for pair in self.pairs for span in (pair.first, pair.second)]


def list_candidates(tag: Tag) -> list[Sense]:
    """Return the tag's sense, followed by the other senses of the word in the sentence."""
    others = [sense for sense in (tag.impostor or tag.sense).rivals if sense is not tag.sense]
    return [tag.sense, *others[:MAX_NEGATIVE_SENSES]]


def collect_senses(tags: Iterable[Tag]) -> list[Sense]:
    """Return every sense that the loss needs for ``tags``."""
    return [sense for tag in tags for sense in (*list_candidates(tag), *tag.sense.conversions)]


def filter_tags(
    sentences: Iterable[TaggedText], predicate: Callable[[Tag], bool]
) -> list[TaggedText]:
    filtered = (
        sentence._replace(tags=tuple(filter(predicate, sentence.tags))) for sentence in sentences
    )
    return [sentence for sentence in filtered if sentence.tags]


def crop_span(span: Span) -> Span:
    text, start, end = span
    left = (
        text.find(" ", start - CONTEXT_CHARACTERS, start) + 1 if start > CONTEXT_CHARACTERS else 0
    )
    right = (
        text.rfind(" ", end, end + CONTEXT_CHARACTERS)
        if len(text) > end + CONTEXT_CHARACTERS
        else -1
    )
    return Span(text[left : right if right > 0 else None], start - left, end - left)


def build_entries(sentences: list[TaggedText]) -> list[Entry]:
    """Group the examples of each polysemous word by sense."""
    entries_by_word: dict[int, Entry] = defaultdict(lambda: defaultdict(list))
    for sentence in sentences:
        for tag in sentence.tags:
            if len(tag.sense.rivals) > 1:
                text, start, end = crop_span(Span(sentence.text, tag.start, tag.end))
                example = TaggedText(text, (tag._replace(start=start, end=end),))
                entries_by_word[id(tag.sense.rivals)][tag.sense].append(example)
    return list(entries_by_word.values())


def make_gloss_example(sense: Sense) -> TaggedText:
    infinitive = sense.pos == "v" and sense.language == "en"
    text, start, end = make_gloss_span(sense.lemma, sense.gloss, infinitive)
    return TaggedText(text, (Tag(start, end, sense, ""),), explains=True)


def sample_contrast_examples(entry: Entry, rng: random.Random) -> list[TaggedText]:
    """Sample examples of a few senses of a word and, for most words, their glosses."""
    senses = rng.sample(list(entry), min(len(entry), MAX_SENSES_PER_ENTRY))
    examples = [example for s in senses for example in rng.sample(entry[s], min(len(entry[s]), 2))]
    if len(examples) > len(senses) > 1 and rng.random() < 0.4:
        return examples
    if len(senses) == 1:
        senses.append(rng.choice(list_candidates(examples[0].tags[0])[1:]))
    return examples + [make_gloss_example(sense) for sense in senses if sense.gloss]


def cycle_shuffled[T](pool: list[T], rng: random.Random) -> Iterator[T]:
    while True:
        yield from rng.sample(pool, len(pool))


def _estimate_tokens(texts: Iterable[str]) -> float:
    return sum(len(text) / _CHARACTERS_PER_TOKEN + 2 for text in texts)


def generate_batches(
    recipe: Recipe, texts: dict[str, list[TaggedText]], pairs: list[Pair]
) -> Iterator[Batch]:
    rng = random.Random(recipe.seed)
    training_texts = {
        name: filter_tags(sentences, lambda tag: not is_held_out(tag.sense.lemma))
        for name, sentences in texts.items()
    }
    swap = WordSubstituter(
        [sentence for name in CORPUS_SHARES for sentence in training_texts[name]]
    )

    def stream_running_text(name: str) -> Iterator[list[TaggedText]]:
        # Oversample densely tagged sentences: they give more labels for the same compute.
        dense = [
            sentence
            for sentence in training_texts[name]
            if len(sentence.tags) * 28 >= len(sentence.text)
        ]
        for sentence in cycle_shuffled(training_texts[name] + dense * 3, rng):
            yield [swap(sentence, recipe.swaps, rng)]

    def stream_dictionary(name: str) -> Iterator[list[TaggedText]]:
        # Oversample words that have examples of several senses.
        pool = [
            entry
            for entry in build_entries(training_texts[name])
            for _ in range(min(len(entry) ** 2, 4 * isqrt(len(entry))))
        ]
        return (sample_contrast_examples(entry, rng) for entry in cycle_shuffled(pool, rng))

    streams = {name: stream_running_text(name) for name in CORPUS_SHARES}
    streams |= {name: stream_dictionary(name) for name in DICTIONARY_SHARES}
    pair_stream, token_budget = cycle_shuffled(pairs, rng), Counter[str]()
    shares = CORPUS_SHARES | DICTIONARY_SHARES | {"pairs": PAIR_SHARE}
    for _ in range(recipe.tokens // recipe.step_tokens):
        batch = Batch()
        for name, share in shares.items():
            token_budget[name] += share * recipe.step_tokens
        while token_budget.total() > 0:
            ((name, _),) = token_budget.most_common(1)
            if name == "pairs":
                language, first, second, same = next(pair_stream)
                batch.pairs.append(Pair(language, crop_span(first), crop_span(second), same))
                token_budget[name] -= _estimate_tokens(span.text for span in batch.pairs[-1][1:3])
                continue
            for sentence in next(streams[name]):
                token_budget[name] -= _estimate_tokens([sentence.text])
                is_noisy = not sentence.explains and rng.random() < recipe.noise
                batch.sentences.append(
                    sentence._replace(text=add_character_noise(sentence.text, rng))
                    if is_noisy
                    else sentence
                )
        yield batch


def read_all_sources(sources: Sources) -> dict[str, list[TaggedText]]:
    texts = {name: sources.read(name) for name in CORPUS_SHARES | DICTIONARY_SHARES}
    for name in CORPUS_SHARES:
        for sentence in texts[name]:
            for tag in sentence.tags:
                tag.sense.count += 1
    return texts
