"""JSON objects as rows: one per line, in a list, or within a platform's export."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from sensedrift.corpus.column_names import DATE_COLUMNS, FALLBACK_DATE_COLUMNS, TEXT_COLUMNS
from sensedrift.corpus.files import MAX_DOCUMENT_SIZE, File
from sensedrift.corpus.rows import IsHeader, NoHeaderError, Row, format_cell, normalize_column_name
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter

MAX_NESTING = 6
TWITTER_ARCHIVE_PREFIX = re.compile(r"window\.YTD\.[\w.]+ = ")
_RELATED_ENTITY_KEYS = {
    "author", "user", "speaker", "creator", "place", "quoted_status", "retweeted_status",
    "entities", "extended_entities", "media", "parent", "reply", "embed", "reblog", "card",
    "includes", "attachments",
}  # fmt: skip
"""Nested objects that describe another entity, so their fields aren't the text's."""
_CONTAINER_KEYS = {
    "data",
    "messages",
    "orderedItems",
    "feed",
    "posts",
    "records",
    "results",
    "items",
}
_TEXT_KEYS, _DATE_KEYS = frozenset(TEXT_COLUMNS), frozenset((*DATE_COLUMNS, *FALLBACK_DATE_COLUMNS))


class InvalidJsonError(NoHeaderError):
    """A JSON syntax error, which choosing another column can't fix."""


def read_json_rows(
    file: File, is_header: IsHeader, counter: DropCounter, encoding: str | None
) -> Iterator[Row]:
    has_required_fields, names = False, []
    for location, value in _read_values(file, encoding):
        if not isinstance(value, dict):
            counter.add("a line that isn't a JSON object", location)
            continue
        records, names = _find_records(value, is_header), list(value)
        has_required_fields = has_required_fields or any(
            is_header(list(cells)) for cells in records
        )
        for number, cells in enumerate(records, 1):
            # Twitter's pages keep one location, which names those of their tweets that lack an id.
            is_numbered = len(records) > 1 and "data" not in value
            yield Row(f"{location} record {number}" if is_numbered else location, cells)
    if not has_required_fields:
        description = f"the fields {names[:12]}" if names else "no line that is one JSON object"
        raise NoHeaderError(f"{file.name} has {description}")


def _find_records(
    value: dict[str, Any], is_header: IsHeader, depth: int = 0
) -> list[dict[str, str]]:
    """Return the cells of ``value``, or of the objects within it if they have the texts."""
    has_text = not _TEXT_KEYS.isdisjoint(value)
    containers = [] if has_text else [key for key in value if key in _CONTAINER_KEYS]
    containers = [key for key in containers if _list_objects(value[key]) is value[key]]
    cells = _get_cells(
        {k: v for k, v in value.items() if k not in containers} if containers else value
    )
    if depth == MAX_NESTING or (not containers and is_header(list(cells))):
        return [cells]
    dates = {name: cell for name, cell in cells.items() if name in _DATE_KEYS}
    records = []
    for key in containers or [
        key for key in value if normalize_column_name(key) not in _RELATED_ENTITY_KEYS
    ]:
        children = _list_objects(value[key])
        nested = [
            record for child in children for record in _find_records(child, is_header, depth + 1)
        ]
        if containers or any(is_header(list(record)) for record in nested):
            records += [
                dates | record if _DATE_KEYS.isdisjoint(record) else record for record in nested
            ]
    return records or [cells]


def _list_objects(value: Any) -> list[dict[str, Any]]:
    """Return ``value`` itself if it is a non-empty list of objects."""
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        return value
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


def _read_values(file: File, encoding: str | None) -> Iterator[tuple[str, Any]]:
    lines = ((n, line) for n, line in enumerate(file.read_lines(encoding), 1) if line.strip())
    number, first = next(lines, (0, ""))
    is_indented = first.strip() == "{" or (file.suffix == ".json" and _parse_line(first) is None)
    prefix = TWITTER_ARCHIVE_PREFIX.match(first)
    if first.lstrip()[:1] == "[" or is_indented or prefix:
        with file.open_text(encoding) as stream:
            if len(text := stream.read(MAX_DOCUMENT_SIZE)) == MAX_DOCUMENT_SIZE:
                raise InputError(
                    f"{file} is over {MAX_DOCUMENT_SIZE >> 20} MB. Save it as JSON lines."
                )
        parsed = _parse_document(text.removeprefix(prefix[0]) if prefix else text, file)
        for number, value in enumerate(parsed if isinstance(parsed, list) else [parsed], 1):
            yield f"{file.name} item {number}", value
    elif first:
        for line_number, line in chain([(number, first)], lines):
            yield f"{file.name} line {line_number}", _parse_line(line)


def _parse_document(text: str, file: File) -> Any:
    try:
        return json.loads(text.rstrip().removesuffix(","), strict=False)
    except (ValueError, RecursionError) as error:
        raise InvalidJsonError(f"{file.name} isn't valid JSON: {error}.") from error


def _parse_line(text: str) -> Any:
    try:
        return json.loads(text.rstrip().removesuffix(","), strict=False)
    except ValueError, RecursionError:
        return None


def _get_cells(record: dict[str, Any]) -> dict[str, str]:
    """A nested field is ``author_year``, and also ``year`` if the record has no date of its own."""
    top_level = {
        normalize_column_name(k): format_cell(v)
        for k, v in record.items()
        if not isinstance(v, dict)
    }
    present_key_sets = [keys for keys in (_TEXT_KEYS, _DATE_KEYS) if not keys.isdisjoint(top_level)]
    cells = {}
    for outer, nested in record.items():
        for inner, value in nested.items() if isinstance(nested, dict) else ():
            if not isinstance(value, dict):
                cells[normalize_column_name(f"{outer} {inner}")] = text = format_cell(value)
                is_shadowed = any(normalize_column_name(inner) in keys for keys in present_key_sets)
                if normalize_column_name(outer) not in _RELATED_ENTITY_KEYS and not is_shadowed:
                    cells[normalize_column_name(inner)] = text
    cells |= top_level
    cells.pop("text_entities", None)  # Telegram's second copy of the text.
    if full_text := _get_full_tweet_text(record):
        cells["full_text"] = full_text
    elif "selftext" in cells and not cells.keys() & {"text", "body"}:
        body = "" if cells["selftext"] in {"[deleted]", "[removed]"} else cells["selftext"]
        cells["selftext"] = f"{cells.get('title', '')}\n\n{body}"
    return cells


def _get_full_tweet_text(tweet: dict[str, Any]) -> str:
    """Return the full text of a truncated tweet (a long one or a retweet), or an empty string."""
    if isinstance(original := tweet.get("retweeted_status"), dict):
        tweet = original
    elif not tweet.keys() & {"extended_tweet", "note_tweet"}:
        return ""
    for container in (tweet.get("extended_tweet"), tweet.get("note_tweet"), tweet):
        if isinstance(container, dict) and (
            text := container.get("full_text") or container.get("text")
        ):
            return format_cell(text)
    return ""
