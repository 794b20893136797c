"""``--fetch-dictionary``: Wiktionary or a wordnet for the corpus's language, downloaded once."""

import gzip
import json
import re
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import IO

from sensedrift.corpus.files import File
from sensedrift.errors import InputError, SensedriftError
from sensedrift.languages.detection import is_same_language
from sensedrift.runtime.cache import compute_digest, get_cache_dir
from sensedrift.runtime.download import download_file
from sensedrift.runtime.progress import track_step

KAIKKI_URL = "https://kaikki.org/dictionary"
# These have a Wiktionary of their own in wiktextract's files. The rest get English glosses.
_EDITIONS = {
    "cs", "de", "el", "es", "fr", "id", "it", "ja", "ko", "nl", "pl", "pt", "ru", "tr", "zh",
}  # fmt: skip
_WORDNET_CODES = {"ar": "arb", "zh": "cmn-Hans", "ms": "zsm", "no": "nb"}
_LANGUAGE_CODE = re.compile(r'"lang_code": ?"([^"]*)"')
_SENSE_FIELDS = ("id", "senseid", "glosses", "synonyms", "examples", "tags", "form_of", "alt_of")


def fetch_dictionary(source: str, lang: str) -> tuple[str, Path]:
    """Return the dictionary's name and a local file that ``FileDictionary`` can read.

    ``source`` is ``wiktionary``, ``wordnet``, a project in the index of ``wn``, or a URL.
    """
    name, url = _resolve_source(source, lang)
    is_wiktextract = ".jsonl" in url
    kind = "jsonl" if is_wiktextract else "xml"
    path = get_cache_dir() / "dictionaries" / f"{lang}-{compute_digest(url).hex()[:12]}.{kind}.gz"
    if not path.exists():
        _download_and_convert(
            url, lang, path, _filter_language if is_wiktextract else _unpack_wordnet
        )
    return name, path


def _resolve_source(source: str, lang: str) -> tuple[str, str]:
    if source.startswith(("http://", "https://")):
        return source.rpartition("/")[2], source
    if source.lower() == "wiktionary":
        return "Wiktionary", _get_wiktionary_url(lang)

    import wn

    if source.lower() == "wordnet":
        code = _WORDNET_CODES.get(lang, lang)
        projects = [key for key, project in wn.config.index.items() if project["language"] == code]
        if not projects:
            raise InputError(
                f"wn knows no wordnet for '{lang}'. Try --fetch-dictionary wiktionary."
            )
        source = projects[0]
    try:
        project_info = wn.config.get_project_info(source)
    except wn.Error as error:
        raise InputError(
            f"--fetch-dictionary takes wiktionary, wordnet, a project of wn or an address: {error}."
        ) from error
    if project_info["language"] not in (lang, _WORDNET_CODES.get(lang)):
        raise InputError(
            f"{source} is a wordnet of '{project_info['language']}', and the text is '{lang}'."
        )
    return f"{project_info['label']} {project_info['version']}", project_info["resource_urls"][0]


def _get_wiktionary_url(lang: str) -> str:
    """Only whole editions are fetched: their publisher has deprecated the per-language files."""
    if lang in _EDITIONS:
        return f"{KAIKKI_URL}/downloads/{lang}/{lang}-extract.jsonl.gz"
    return f"{KAIKKI_URL}/raw-wiktextract-data.jsonl.gz"


def _download_and_convert(
    url: str, lang: str, path: Path, convert: Callable[[Path, str, IO[bytes]], int]
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=path.parent) as temp_directory,
        track_step("Fetching the dictionary", 1),
    ):
        fetched = Path(
            temp_directory, "fetched.jsonl.gz" if url.endswith(".gz") else "fetched.jsonl"
        )
        download_file(url, fetched)
        with gzip.open(Path(temp_directory, path.name), "wb", compresslevel=1) as out:
            entry_count = convert(fetched, lang, out)  # type: ignore[arg-type]
        if not entry_count:
            raise SensedriftError(f"{url} has no dictionary of '{lang}', so it wasn't kept.")
        Path(temp_directory, path.name).replace(path)


def _filter_language(fetched: Path, lang: str, out: IO[bytes]) -> int:
    """Keep only ``lang``: a whole edition, with inflections and sounds, is too slow to reread."""
    entry_count = 0
    is_expected_code = cache(lambda code: is_same_language(code, lang))
    for line in File(fetched, fetched.name).read_lines("utf-8"):
        # Parsing all of the English edition, over 20 GB, would take several times as long.
        if (codes := _LANGUAGE_CODE.findall(line)) and not any(map(is_expected_code, codes)):
            continue
        try:
            entry = json.loads(line)
            if "word" not in entry and "redirect" in entry:
                continue
            if not is_same_language(entry.get("lang_code", lang), lang):
                continue
            senses = [{k: s[k] for k in _SENSE_FIELDS if k in s} for s in entry.get("senses", ())]
            line = json.dumps(
                {"word": entry["word"], "pos": entry.get("pos", ""), "senses": senses}
            )
            entry_count += 1
        except ValueError, AttributeError, TypeError, KeyError:
            pass  # Keep the line unchanged; the reader counts it as dropped.
        out.write(f"{line.strip()}\n".encode())
    return entry_count


def _unpack_wordnet(fetched: Path, _: str, out: IO[bytes]) -> int:
    import wn
    from wn.project import iterpackages

    try:
        for package in iterpackages(fetched):
            with package.resource_file().open("rb") as file:
                shutil.copyfileobj(file, out)
            return 1
    except wn.Error:
        pass
    return 0
