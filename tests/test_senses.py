import gzip
import json

import numpy as np
import pytest

import sensedrift
from samples import AIRCRAFT, NEW, OLD, SMALL_MODEL, write_word
from sensedrift import InputError
from sensedrift.encoder.opening import open_model
from sensedrift.lexicon.wordnet import load_wordnet
from sensedrift.senses.lmms import LmmsVectorBuilder

AIRPLANE, SURFACE = "plane%1:06:01::", "plane%1:25:00::"
FLYING = "an aircraft with fixed wings and engines that carries passengers"
FLAT = "in geometry, a flat surface of two dimensions"


def get_dominant_senses(result, word="plane"):
    """Return the most frequent sense in each period."""
    senses = result.senses[result.senses["word"] == word]
    return senses.loc[senses.groupby("period", sort=False)["share"].idxmax()]


def run_sscs(**options):
    return sensedrift.compare(
        OLD, NEW, **{"words": "plane_nn", "method": "sscs", "model": SMALL_MODEL} | options
    )


def test_wordnet_and_semcor_are_bundled():
    net = load_wordnet()
    assert [sense.id for sense in net.get_senses("Plane", "n")][:2] == [AIRPLANE, SURFACE]
    assert {sense.id[6] for sense in net.get_senses("plane", "v")} == {"2"}
    assert net.get_senses("civil right") and not net.get_senses("zzyzx")
    tags = net.semcor[net.semcor["key"] == AIRPLANE]
    assert {t.text[t.start : t.end].lower() for t in tags.itertuples()} == {"plane", "planes"}


def test_default_method_detects_changed_word_and_not_stable_word(planes):
    plane, river, zeppelin = planes.changes.to_dict("records")
    assert (plane["word"], plane["changed"]) == ("plane", True)
    assert (plane["rising"], plane["lost"]) == (AIRPLANE, SURFACE)
    assert plane["low"] <= plane["score"] <= plane["high"] and plane["score"] > 0.8
    assert river["changed"] is False and river["score"] < 0.1
    assert np.isnan(zeppelin["score"]) and zeppelin["note"] == "absent from old and new"
    assert planes.senses.groupby(["word", "period"])["share"].sum().tolist() == pytest.approx(
        [1] * 4
    )


@pytest.mark.parametrize("method", ["sscs", "polya", "apd", "prt"])
def test_every_method_separates_changed_and_stable_words(method):
    changes = sensedrift.compare(OLD, NEW, words="river,plane", method=method).changes
    assert changes[["word", "changed"]].to_numpy().tolist() == [["plane", True], ["river", False]]
    assert ((changes["low"] <= changes["score"]) & (changes["score"] <= changes["high"])).all()
    assert ("log_bayes_factor" in changes) == (method == "polya")


def test_sscs_with_built_vectors_matches_the_published_score():
    from scipy.spatial.distance import jensenshannon

    result = run_sscs()
    assert get_dominant_senses(result, "plane_nn")["sense"].tolist()[1] == AIRPLANE
    assert all("%1" in sense for sense in result.senses["sense"])
    shares = result.senses.pivot(index="sense", columns="period", values="share")
    assert result.changes["score"][0] == pytest.approx(
        jensenshannon(shares["1"], shares["2"]), abs=1e-6
    )


def test_sscs_gives_no_score_to_a_word_that_the_dictionary_lacks():
    texts = [text.replace("plane", "blorp") for text in AIRCRAFT]
    row = sensedrift.compare(
        texts, texts, words="blorp", method="sscs", model=SMALL_MODEL
    ).changes.iloc[0]
    assert np.isnan(row["score"]) and row["note"] == "unknown to the dictionary"


def test_lesk_picks_the_gloss_with_most_words_in_common():
    old, new = (
        ["plane: unbounded shape"] * 5,
        ["plane: aircraft powered by jets"] * 5,
    )
    result = sensedrift.compare(old, new, words="plane", method="sscs", sense_vectors="lesk")
    assert get_dominant_senses(result)["sense"].tolist() == [SURFACE, AIRPLANE]


@pytest.mark.parametrize("form", ["lmms.txt", "ares.txt", "lmms.npz", "babelnet.txt"])
def test_published_vectors(tmp_path, form):
    senses = load_wordnet().get_senses("plane", "n")
    vectors, keys = (
        LmmsVectorBuilder(open_model(SMALL_MODEL))(senses),
        [sense.id for sense in senses],
    )
    if form == "babelnet.txt":
        keys = [f"bn:0000000{n}n" for n in range(len(keys))]
    lines = [
        f"{key} {' '.join(map(str, vector))}" for key, vector in zip(keys, vectors, strict=True)
    ]
    if form.endswith("npz"):
        np.savez(tmp_path / form, labels=keys, vectors=vectors)
    else:
        (tmp_path / form).write_text("\n".join([f"{len(keys)} 768"] * (form != "lmms.txt") + lines))
    result = run_sscs(sense_vectors=tmp_path / form)
    assert result.changes["score"][0] == pytest.approx(run_sscs().changes["score"][0], abs=0.01)
    assert set(result.senses["sense"]) <= set(keys)


def test_vectors_of_wrong_dimension_are_rejected(tmp_path):
    (tmp_path / "v.txt").write_text(AIRPLANE + " 0.1" * 2048)
    with pytest.raises(InputError, match=r"2048 dimensions.*384 or 768"):
        run_sscs(sense_vectors=tmp_path / "v.txt")


DICTIONARIES = {
    "own.csv": f"Word;ID;Definition;Examples\nplane;fly;{FLYING};The plane flew away.\n"
    f'plane;flat;"{FLAT}";\n',
    "wiktionary.jsonl": "\n".join(
        map(
            json.dumps,
            [
                {
                    "word": "plane",
                    "lang_code": "fr",
                    "senses": [{"glosses": [FLYING], "id": "french"}],
                },
                {
                    "word": "plane",
                    "lang_code": "en",
                    "pos": "noun",
                    "senses": [
                        {"glosses": [FLYING], "id": "fly"},
                        {"glosses": [FLAT], "id": "flat"},
                    ],
                },
            ],
        )
    ),
    "wordnet.xml": f"""<!DOCTYPE LexicalResource SYSTEM "WN-LMF-1.1.dtd"><LexicalResource><Lexicon>
        <LexicalEntry><Lemma writtenForm="plane" partOfSpeech="n"/>
        <Sense id="fly" synset="a"/><Sense id="flat" synset="b"/></LexicalEntry>
        <Synset id="a"><Definition>{FLYING}</Definition></Synset>
        <Synset id="b"><Definition>{FLAT}</Definition></Synset></Lexicon></LexicalResource>""",
}


@pytest.mark.parametrize("name", DICTIONARIES)
def test_every_dictionary_format_labels_the_senses(tmp_path, name):
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress(DICTIONARIES[name].encode()))
    senses = get_dominant_senses(sensedrift.compare(OLD, NEW, words="plane", dictionary=path))
    assert senses[["sense", "gloss"]].to_numpy().tolist() == [["flat", FLAT], ["fly", FLYING]]


def test_a_sense_that_the_dictionary_lacks_is_unlisted(tmp_path):
    (tmp_path / "d.tsv").write_text(f"word\tgloss\nplane\t{FLYING}\n")
    result = sensedrift.compare(NEW, OLD, words="plane", dictionary=tmp_path / "d.tsv")
    old, new = get_dominant_senses(result).to_dict("records")
    assert (old["listed"], new["listed"], new["example"] in OLD) == (True, False, True)
    assert result.changes["gained"][0] == new["sense"]


def test_near_identical_entries_are_not_a_change(tmp_path):
    (tmp_path / "d.tsv").write_text(
        f"word\tgloss\nplane\t{FLYING}\nplane\ta military aircraft\nplane\tan airliner\n"
    )
    result = sensedrift.compare(
        AIRCRAFT[:6], AIRCRAFT[6:], words="plane", dictionary=tmp_path / "d.tsv"
    )
    assert result.senses["sense"].nunique() == 1 and result.changes["score"][0] < 0.1


ANIMALS = [
    "Die Katze fing eine Maus im Keller.",
    "Eine graue Maus nagte am Käse.",
    "Die Eule frisst Mäuse und Ratten.",
    "Im Stroh hatten Mäuse ihr Nest gebaut.",
    "Die Maus lief in ihr Loch zurück.",
    "Der Fuchs jagt Mäuse auf dem Feld.",
]
DEVICES = [
    "Klicken Sie mit der Maus auf das Symbol.",
    "Tastatur und Maus sind am Computer angeschlossen.",
    "Meine kabellose Maus braucht neue Batterien.",
    "Ziehen Sie die Datei mit der Maus in den Ordner.",
    "Der Treiber für die Maus wird installiert.",
    "Die Maus hat zwei Tasten und einen USB-Stecker.",
]


def test_another_language_without_a_dictionary_and_with_one(tmp_path):
    result = sensedrift.compare(ANIMALS, DEVICES, words="Maus")
    assert result.run["lang"] == "de" and result.changes["changed"][0]
    assert [
        e in t
        for e, t in zip(
            get_dominant_senses(result, "Maus")["example"], (ANIMALS, DEVICES), strict=True
        )
    ] == [True] * 2
    similar_words = [set(like.split(", ")) for like in get_dominant_senses(result, "Maus")["like"]]
    assert [bool(words & {"computer", "keyboard"}) for words in similar_words] == [False, True]
    (tmp_path / "d.tsv").write_text(
        "word\tgloss\nMaus\tkleines Nagetier\nMaus\tEingabegerät für Computer\n", "utf-8"
    )
    with_dictionary = sensedrift.compare(
        ANIMALS, DEVICES, words="Maus", dictionary=tmp_path / "d.tsv"
    )
    assert get_dominant_senses(with_dictionary, "Maus")["sense"].tolist() == ["Maus.1", "Maus.2"]


def test_sscs_in_another_language_ranks_all_synsets():
    result = sensedrift.compare(ANIMALS, DEVICES, words="Maus", method="sscs")
    assert result.changes["score"][0] > 0.5
    assert result.senses["sense"].str.fullmatch(r".+\.[nvars]\.\d+").all()


def test_spelling_variant_is_not_a_change(tmp_path):
    texts = [
        "Das {} frisst Gras auf der Weide.",
        "Der Jäger schoss das wilde {} im Wald.",
        "Das arme {} hatte seit Tagen kein Futter.",
        "Der Bauer führte das {} in den Stall.",
        "Kein {} läuft schneller als der Gepard.",
        "Das {} leckte seine Jungen.",
    ]
    usages = [(p, text.format(form)) for p, form in ((1, "Thier"), (2, "Tier")) for text in texts]
    write_word(tmp_path, "Tier", usages, form="Th?ier")
    result = sensedrift.compare(tmp_path, lang="de")
    assert result.changes["score"][0] == 0
    assert result.usages["text"].str.contains("Thier").sum() == len(texts)


SKY = [
    "A dark cloud covered the sun.",
    "Rain fell from a heavy cloud.",
    "Not a cloud was in the sky.",
    "The peak was hidden in cloud.",
    "A white cloud drifted over the hills.",
    "The moon came out from behind a cloud.",
]
SERVERS = [
    "We store all our files in the cloud.",
    "The company moved its servers to the cloud.",
    "Your photos are backed up to the cloud.",
    "The software runs in the cloud.",
    "Upload the document to the cloud.",
    "Data in the cloud must be encrypted.",
]


def test_a_sense_newer_than_wordnet_is_gained_and_unlisted():
    result = sensedrift.compare(SKY, SERVERS, words="cloud")
    assert result.changes[["changed", "gained"]].iloc[0].tolist() == [True, "cloud#1"]
    assert get_dominant_senses(result, "cloud")["listed"].tolist() == [True, False]
