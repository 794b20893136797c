"""Sentences and small data sets for the tests."""

import random
import re
import zlib
from itertools import combinations

import numpy as np

import sensedrift

SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SURFACES = [
    "Two straight lines that meet one another lie in the same plane.",
    "The angle is measured in a plane perpendicular to the axis.",
    "Let a plane cut the cone parallel to its base, and the section is a circle.",
    "The orbit of the moon is inclined to the plane of the ecliptic.",
    "Three points that are not in one line determine a plane.",
    "If two planes intersect, their common section is a straight line.",
    "Draw a triangle upon the horizontal plane and bisect its angles.",
    "The rays are reflected in the plane of incidence.",
    "Every section of a sphere made by a plane is a circle.",
    "A line perpendicular to one of two parallel planes is perpendicular to the other.",
    "The figure is then projected on a vertical plane.",
    "The centre of gravity lies in the plane of symmetry.",
]
AIRCRAFT = [
    "The plane landed at the airport two hours late.",
    "Our pilot flew the plane through a heavy storm.",
    "She boarded the plane and found her seat by the window.",
    "Enemy planes bombed the harbour at dawn.",
    "The plane took off with ninety passengers on board.",
    "He missed his plane and had to wait for the next flight.",
    "A small plane crashed in the hills after its engine failed.",
    "The airline has ordered twelve new planes.",
    "We watched the plane taxi slowly down the runway.",
    "The crew refuelled the plane before the flight to Lisbon.",
    "Two fighter planes escorted the bomber home.",
    "I can never sleep on a plane during a night flight.",
]
RIVERS = [
    "The river flows through the valley to the sea.",
    "They crossed the river in a small boat.",
    "After the rain the river overflowed its banks.",
    "A stone bridge spans the river below the mill.",
    "The town stands at the mouth of a wide river.",
    "Boys were fishing in the river all afternoon.",
    "The river is too shallow for ships in summer.",
    "We followed the river upstream for ten miles.",
    "Several rivers rise in these mountains.",
    "In January the river froze from shore to shore.",
    "Cattle came down to the river to drink.",
    "The river runs swiftly between steep cliffs.",
]
OLD, NEW = SURFACES + RIVERS[::2], AIRCRAFT + RIVERS[1::2]
TOPICS = ("meadow", "engine", "kitchen")
_FILLERS = (
    "quiet", "early", "broad", "heavy", "gentle", "narrow",
    "distant", "plain", "bright", "sudden", "little", "common",
)  # fmt: skip


class TopicEncoder:
    """An encoder that gives each of ``TOPICS`` its own direction, plus noise."""

    def encode(self, spans):
        rows = []
        for text, start, _ in spans:
            rng = np.random.default_rng(zlib.crc32(f"{start}{text}".encode()))
            topic = [name in text for name in TOPICS]
            if not any(topic):  # Sentences from SemCor, on which the scale is measured.
                topic = np.eye(3)[self._get_semcor_topic(text, start)]
            rows.append(np.concatenate([topic, rng.normal(0, 0.08, 5)]))
        return rows

    def _get_semcor_topic(self, text, start):
        from sensedrift.lexicon.wordnet import load_wordnet

        if not hasattr(TopicEncoder, "senses"):
            tags = load_wordnet().semcor
            keys = zip(tags["text"], tags["start"], strict=True)
            TopicEncoder.senses = dict(zip(keys, tags["synset"] % 3, strict=True))
        return TopicEncoder.senses.get((text, start), 0)


def make_texts(word, counts, seed=0):
    """Return distinct sentences with ``word``: ``counts[i]`` of them on ``TOPICS[i]``."""
    rng = random.Random(f"{word}{counts}{seed}")
    sentences = [
        "The {} and {} {} was by the {}, which is {} and {} too.".format(
            *rng.sample(_FILLERS, 2), word, topic, *rng.sample(_FILLERS, 2)
        )
        for topic, count in zip(TOPICS, counts, strict=False)
        for _ in range(count)
    ]
    return rng.sample(sentences, len(sentences))


def find_usages(*inputs, **options):
    """Return (period, matched text) of each usage that would be scored."""
    usages = sensedrift.inspect(*inputs, **options).usages
    return sorted((u.period, u.text[u.start : u.end]) for u in usages.itertuples())


def write_table(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")


def write_word(root, word, usages, rate=None, form=None):
    """``usages`` are (grouping, text); ``rate`` gives two usages' judgment, or None."""
    form = form or word.partition("_")[0]
    rows = [
        (word, grouping, f"u{n:03}", text, "{}:{}".format(*re.search(form, text).span()))
        for n, (grouping, text) in enumerate(usages)
    ]
    header = ("lemma", "grouping", "identifier", "context", "indexes_target_token")
    write_table(root / "data" / word / "uses.csv", [header, *rows])
    pairs = [(a[2], b[2], "one", rate and rate(a, b)) for a, b in combinations(rows, 2)]
    header = ("identifier1", "identifier2", "annotator", "judgment")
    write_table(
        root / "data" / word / "judgments.csv", [header, *(p for p in pairs if p[3] is not None)]
    )


def write_wug(root):
    """'plane' changed and 'river' didn't, by every judgment."""
    usages = [(1, text) for text in SURFACES] + [(2, text) for text in AIRCRAFT]
    write_word(root, "plane_nn", usages, lambda a, b: 4 if a[1] == b[1] else 1)
    write_word(root, "river_nn", [(n % 2 + 1, text) for n, text in enumerate(RIVERS)], lambda *_: 4)
    write_table(root / "stats/opt/stats_groupings.csv", [
        ("lemma", "grouping", "change_binary", "change_graded"),
        ("plane_nn", "1_2", 1, 1.0), ("river_nn", "1_2", 0, 0.0),
    ])  # fmt: skip
    return root


WORDS = [
    "anchor", "apple", "arrow", "axle", "badge", "barn", "barrel", "basket", "beacon", "bell",
    "blade", "boat", "bolt", "bottle", "bridge", "broom", "bucket", "cabin", "candle", "canvas",
    "carpet", "cart", "castle", "cellar", "chain", "chair", "chimney", "cloak", "clock", "coin",
    "collar", "cradle", "crane", "crown", "curtain", "desk", "drum", "fence", "flag", "fork",
    "gate", "glove", "hammer", "helmet", "hinge", "jacket", "kettle", "ladder", "lamp", "lantern",
    "mirror", "needle", "oven", "pillow", "rope", "saddle", "shovel", "table", "tower", "wagon",
]  # fmt: skip
_FRAMES = ("The", "A", "That", "Their", "Her", "Our")
_LINKS = ("was by the", "is near the", "was in the", "is at the")


def make_sentence(rng, word, topic):
    """Return a unique sentence whose only frequent content words are ``word`` and the topic."""
    first, second = ("".join(rng.choice([*"bcdfglmprstaeiou"], 7)) for _ in range(2))
    frame, link = rng.choice(_FRAMES), rng.choice(_LINKS)
    return f"{frame} {word} of {first} {link} {TOPICS[topic]}, and it was with {second} too."


def make_document(rng, shares, size):
    """``size`` sentences for each word in ``shares``, which gives its shares of the topics."""
    sentences = [
        make_sentence(rng, word, topic)
        for word, topic_shares in shares.items()
        for topic in rng.choice(len(topic_shares), size, p=topic_shares)
    ]
    return " ".join(rng.permutation(sentences))


def draw_topic_shares(rng, words, concentration=2.0):
    """Draw each word's shares of two topics for one document or author."""
    return {word: rng.dirichlet([concentration / 2] * 2) for word in words}


def read_files(directory):
    """Return the content of every file below ``directory``, except locks and temporary files."""
    paths = {str(path.relative_to(directory)): path for path in directory.rglob("*")}
    return {name: p.read_bytes() for name, p in paths.items() if name[0] != "." and p.is_file()}
