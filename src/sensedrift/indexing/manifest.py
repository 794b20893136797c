"""The list of the sources in an index, which stands in for them as an input."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from sensedrift.corpus.document import ReadOptions
from sensedrift.errors import InputError, SensedriftError
from sensedrift.indexing.store import Store, StoredSource
from sensedrift.indexing.tables import IndexSettings
from sensedrift.runtime.drop_counter import DropCounter

FORMAT_VERSION = 1
MANIFEST_NAME = "index.manifest"
SHARD_DIRECTORY = "shards"


class SourceRecord(NamedTuple):
    name: str
    sha256: str
    layout: str
    is_table: bool
    description_hash: str
    """Of the date, group and metadata that it has from its path or from a table beside it."""
    key: str


@dataclass(frozen=True)
class InputRecord:
    sources: list[SourceRecord]
    dropped: DropCounter = field(default_factory=DropCounter)
    targets: list[str] | None = None
    """The word list that a SemEval directory comes with."""
    path: str | None = None


@dataclass(frozen=True)
class Manifest:
    settings: IndexSettings
    inputs: dict[str, InputRecord]
    """By name. Several inputs are a period each, unless they are split by date."""
    store_directories: list[str]
    given_paths: dict[str, str | None] | None = None
    """For the texts of a run: the paths that the run was given."""

    def find_sources(self) -> dict[str, StoredSource]:
        """Return the shards of each source, by its key. Raise if one is missing or damaged."""
        sources = {s.key: s for record in self.inputs.values() for s in record.sources}
        stored: dict[str, StoredSource] = {}
        for directory in self.store_directories:
            stored |= Store(Path(directory)).find_sources(sources.keys() - stored.keys())
        if missing := [source.name for key, source in sources.items() if key not in stored]:
            raise InputError(
                f"The shards of {missing[0]} in {self.store_directories[0]} are missing or "
                "damaged. Run sensedrift index on its inputs again."
            )
        return stored

    def to_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], directory: Path) -> Self:
        """Relative store directories are resolved against ``directory``."""
        settings = stored["settings"]
        reading: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in settings["reading"].items()
        }
        inputs = {
            name: InputRecord(
                [SourceRecord(*source) for source in record["sources"]],
                DropCounter(**record["dropped"]),
                record["targets"],
                record["path"],
            )
            for name, record in stored["inputs"].items()
        }
        return cls(
            IndexSettings(**settings | {"reading": ReadOptions(**reading)}),
            inputs,
            [str(directory.absolute() / name) for name in stored["store_directories"]],
            stored["given_paths"],
        )


def is_index_directory(given: object) -> bool:
    return isinstance(given, str | os.PathLike) and os.path.isfile(
        os.path.join(os.path.expanduser(given), MANIFEST_NAME)
    )


def read_manifest(directory: Path) -> Manifest:
    path = directory / MANIFEST_NAME
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(f"{directory} was written by a newer sensedrift. Upgrade to open it.")
        return Manifest.from_json(stored, directory)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is missing or damaged: {error}.") from error


def write_manifest(manifest: Manifest, directory: Path) -> None:
    staging = directory / f".{MANIFEST_NAME}.{os.urandom(8).hex()}"
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        staging.write_text(json.dumps(manifest.to_json()), "utf-8")
        staging.replace(directory / MANIFEST_NAME)
    except OSError as error:
        raise SensedriftError(f"Can't write to {directory}: {error.strerror or error}.") from error
