"""The articles of a Nexis download, whichever format it was saved in."""

import re
from collections.abc import Iterator

from sensedrift.corpus.dates import parse_date
from sensedrift.corpus.document import Document
from sensedrift.corpus.rows import normalize_column_name
from sensedrift.runtime.drop_counter import DropCounter

# Nexis Uni ends each article with a line. Its predecessor starts each with one.
_SEPARATOR = re.compile(
    r"(?m)^[ \t\f]*+(?:End of Document|\d+ of \d+ DOCUMENTS?|Dokument \d+ von \d+)[ \t]*+$"
)
_FIELD = re.compile(
    r"(?i)(section|length|byline|dateline|highlight|rubrik|länge|autor):\s*(.*)", re.DOTALL
)
_LENGTH_FIELD = re.compile(r"(?im)^[ \t]*+(?:length|länge):\s+\d[\d,.]* (?:words|wörter)")
_TRAILER = re.compile(
    r"(?:Classification|Graphic)$|(?i:load-date):|(?:LANGUAGE|PUBLICATION-TYPE|UPDATE|GRAPHIC):"
)
MAX_HEADER_LINES = 20


def has_nexis_header(head: str) -> bool:
    """Whether ``head`` has the header of an article. Its end may lie beyond ``head``."""
    return bool(_LENGTH_FIELD.search(head)) and bool(
        _SEPARATOR.search(head) or re.search(r"(?m)^Body$", head)
    )


def is_nexis(text: str) -> bool:
    return bool(_LENGTH_FIELD.search(text[:100_000]) and _SEPARATOR.search(text))


def split_articles(name: str, text: str, counter: DropCounter) -> Iterator[Document]:
    """Yield each article's headline and body, with its date and labelled fields as metadata."""
    sections = filter(str.strip, _SEPARATOR.split(text))
    article_count = 0
    for section in sections:
        lines = section.replace("\f", "\n").split("\n")
        if article := _parse_article(f"{name} #{article_count + 1}", lines):
            article_count += 1
            yield article
        else:
            counter.add("a cover page or an article without a body in a Nexis download", name)


def _parse_article(name: str, lines: list[str]) -> Document | None:
    nonempty = [(index, line.strip()) for index, line in enumerate(lines) if line.strip()]
    body_label = next((n for n, (_, line) in enumerate(nonempty) if line == "Body"), None)
    if body_label is not None:
        header_end = body_label
    elif fields := [
        n for n, (_, line) in enumerate(nonempty[:MAX_HEADER_LINES]) if _FIELD.match(line)
    ]:
        header_end = fields[-1]
    else:
        return None
    header = [line for _, line in nonempty[: header_end + 1][-MAX_HEADER_LINES:]]
    metadata = {
        normalize_column_name(field[1]): field[2] for field in map(_FIELD.match, header) if field
    }
    first_field = next((n for n, line in enumerate(header) if _FIELD.match(line)), len(header))
    # The last date before the fields: a cover page or the headline may have others.
    date_index = max((n for n in range(first_field) if _is_day(header[n])), default=0)
    if body_label is not None:
        title = header[max(date_index - 2, 0)]
    else:
        title = header[first_field - 1] if first_field - 1 > date_index else ""
    metadata |= {"title": title, "author": metadata.pop("byline", "")}
    metadata["publisher"] = header[date_index - 1] if date_index else ""
    end = next((index for index, line in nonempty[header_end:] if _TRAILER.match(line)), len(lines))
    body = "\n".join(lines[nonempty[header_end][0] + 1 : end]).strip()
    dates = (header[date_index],) if _is_day(header[date_index]) else ()
    return Document(name, [f"{title}\n\n{body}"], dates, about=metadata)


def _is_day(line: str) -> bool:
    """Whether ``line`` is a date with a month, unlike the copyright line."""
    date = parse_date(line) if len(line) < 80 else None
    return date is not None and date.first[:2] == date.last[:2]
