"""The bundled dictionaries, and those that are downloaded."""

import gzip
import io
import json
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import wn

import sensedrift
from samples import make_texts
from sensedrift import InputError, SensedriftError
from sensedrift.languages.language import language
from sensedrift.lexicon import fetching
from sensedrift.lexicon.open_wordnet import load_open_wordnet
from sensedrift.lexicon.readers import FileDictionary
from sensedrift.lexicon.wordnet import load_wordnet
from sensedrift.runtime import download
from sensedrift.runtime.drop_counter import DropCounter

WORDNET = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.1.dtd">
<LexicalResource xmlns:dc="https://globalwordnet.github.io/schemas/dc/">
<Lexicon id="own" label="Own" language="fo" email="" license="" version="1">
<LexicalEntry id="e"><Lemma writtenForm="krani" partOfSpeech="n"/><Sense id="lift" synset="a"/>
</LexicalEntry><Synset id="a" ili=""><Definition>an engine that lifts</Definition></Synset>
</Lexicon></LexicalResource>"""


@pytest.fixture
def server(tmp_path, empty_cache):
    """The base URL of a local HTTP server for ``tmp_path``."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http_server:
        threading.Thread(target=http_server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http_server.server_port}"
        http_server.shutdown()


def get_dictionary_and_glosses(quick, word, lang, source):
    texts = make_texts(word, [0, 9])
    result = quick(texts, texts, words=word, lang=lang, force_lang=True, fetch_dictionary=source)
    return result.run["dictionary"], set(result.senses["gloss"])


def test_the_open_wordnet_has_newer_senses_under_the_old_keys():
    old, new = (
        {s.id: s for s in net.get_senses("tweet")} for net in (load_wordnet(), load_open_wordnet())
    )
    assert old.keys() < new.keys()
    assert all(new[key].synset == sense.synset for key, sense in old.items())
    assert all("Twitter" in new[key].gloss for key in new.keys() - old.keys())
    assert {sense.pos for sense in load_open_wordnet().get_senses("tweet", "v")} == {"v"}


def test_sscs_keeps_wordnet_3():
    texts = make_texts("crane", [9])
    run = sensedrift.compare(texts, texts, words="crane", method="sscs", sense_vectors="lesk").run
    assert run["dictionary"] == "WordNet 3.0"


@pytest.mark.parametrize(
    ("lang", "path"),
    [
        ("de", "downloads/de/de-extract.jsonl.gz"),
        ("nb", "raw-wiktextract-data.jsonl.gz"),
        ("sl", "raw-wiktextract-data.jsonl.gz"),
    ],
)
def test_wiktionary_is_fetched_once_for_the_language(
    quick, server, tmp_path, monkeypatch, lang, path
):
    entries = [
        {"word": "kran", "lang_code": code, "pos": "noun", "senses": [{"glosses": [gloss]}]}
        for code, gloss in (("pl", "a tap"), (lang, "an engine that lifts"))
    ]
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_bytes(gzip.compress("\n".join(map(json.dumps, entries)).encode()))
    monkeypatch.setattr(fetching, "KAIKKI_URL", server)
    expected = "Wiktionary", {"an engine that lifts"}
    assert get_dictionary_and_glosses(quick, "kran", lang, "wiktionary") == expected
    (tmp_path / path).unlink()
    assert get_dictionary_and_glosses(quick, "kran", lang, "wiktionary") == expected


def test_a_wordnet_is_found_by_language_and_unpacked(quick, server, tmp_path, monkeypatch):
    with tarfile.open(tmp_path / "own.tar.xz", "w:xz") as archive:
        for name, text in (("own/LICENSE", "Free"), ("own/own.xml", WORDNET)):
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    monkeypatch.setattr(wn.config, "_projects", {})
    wn.config.add_project("own", label="Own", language="fo")
    wn.config.add_project_version("own", "1", url=f"{server}/own.tar.xz")
    assert get_dictionary_and_glosses(quick, "krani", "fo", "wordnet") == (
        "Own 1",
        {"an engine that lifts"},
    )


def test_failed_download_reports_the_cause_and_leaves_no_files(server, tmp_path, empty_cache):
    for name in ("page.jsonl", "page.xml"):
        (tmp_path / name).write_text("<html>Sign in</html>")
    for name, message in [
        ("gone.jsonl.gz", "status 404"),
        ("page.jsonl", "no dictionary of 'de'"),
        ("page.xml", "no dictionary of 'de'"),
    ]:
        with pytest.raises(SensedriftError, match=message):
            fetching.fetch_dictionary(f"{server}/{name}", "de")
    assert not list((empty_cache / "dictionaries").iterdir())


@pytest.mark.parametrize(
    ("source", "lang", "message"),
    [
        ("duden", "de", "takes wiktionary"),
        ("oewn", "de", "of 'en'"),
        ("wordnet", "la", "no wordnet"),
    ],
)
def test_invalid_dictionary_source_is_rejected(source, lang, message):
    with pytest.raises(InputError, match=message):
        fetching.fetch_dictionary(source, lang)


def test_wiktionary_sense_ids_proper_names_and_serbo_croatian(tmp_path):
    senses = {"noun": "a net", "name": "a village", "verb": "to net"}
    entries = [
        {
            "word": "мрежа",
            "lang_code": "sh",
            "pos": pos,
            "senses": [{"glosses": [gloss], "senseid": [f"sh:{pos}"]}],
        }
        for pos, gloss in senses.items()
    ]
    (tmp_path / "d.jsonl").write_text("\n".join(map(json.dumps, entries)))
    dictionary = FileDictionary("d", tmp_path / "d.jsonl", ["mreža"], language("hr"), DropCounter())
    assert [sense.id for sense in dictionary.get_senses("mreža", "v")] == ["sh:verb"]
    assert len(dictionary.get_senses("mreža")) == 3


def test_download_is_retried_and_reports_http_status(tmp_path, monkeypatch):
    statuses = [503, 200, 503, 503, 503, 404]

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_response(statuses.pop(0))
            self.end_headers()
            self.wfile.write(b"whole")

    monkeypatch.setattr(download, "RETRY_DELAYS", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http_server:
        threading.Thread(target=http_server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{http_server.server_port}/a"
        download.download_file(url, tmp_path / "a")
        for status in (503, 404):
            with pytest.raises(SensedriftError, match=f"status {status}"):
                download.download_file(url, tmp_path / "b")
        http_server.shutdown()
    assert (tmp_path / "a").read_bytes() == b"whole" and not statuses
