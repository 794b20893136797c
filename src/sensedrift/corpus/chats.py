"""Documents from chat exports: WhatsApp's text, on Android or iOS, and Telegram's HTML."""

import re
from collections.abc import Iterator
from typing import Any

from sensedrift.corpus.cleaning.markup import extract_html_text
from sensedrift.corpus.document import Document, ReadOptions
from sensedrift.corpus.files import File
from sensedrift.corpus.rows import Row
from sensedrift.corpus.tables import convert_rows_to_documents
from sensedrift.runtime.drop_counter import DropCounter

_TIME = r"(?:[^\W\d]{2} ?)?\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[^\d\]\[-]{1,12}?)?"
MESSAGE_START = re.compile(
    rf"\u200e?(\[)?(\d{{1,4}}(?:[-/.] ?\d{{1,4}}){{2}})\.?[,،]?\s{_TIME}(?(1)\]|\s[-–])\s"
)
_SENDER = re.compile(r"([^:\n]{1,60}):(?:\s|$)")
# iOS starts each generated text with a left-to-right mark, in every language.
_PLACEHOLDER = re.compile(
    r"\u200e.*|<[^<>]{1,80}>|null|(?:This message was|You) deleted.{0,14}"
    r"|Diese Nachricht wurde gelöscht\.?|Ce message a été supprimé\.?|Se eliminó este mensaje\.?"
    r"|Questo messaggio è stato eliminato\.?|Mensagem apagada|Dit bericht is verwijderd\.?"
    r"|Данное сообщение удалено|Missed (?:voice|video) call",
    re.DOTALL,
)
_ATTACHMENT_OR_EDIT_NOTE = re.compile(
    r"^\u200e?[^\n]{1,100}\.\w{3,4} \([^()\n]{1,30}\)(?:\n|$)"
    r"| \u200e?<[^<>\n]{1,20} [^<>\n]{1,40}>$"
)


def find_telegram_messages(root: Any) -> list[Any]:
    return list(root.xpath("//div[@class='history']/div[starts-with(@class, 'message default')]"))


def read_telegram_rows(messages: list[Any], file: File) -> Iterator[Row]:
    """Consecutive messages of one sender name the sender only once."""
    author = ""
    for number, message in enumerate(messages, 1):
        author = message.xpath("normalize-space(*[@class='body']/*[@class='from_name'])") or author
        timestamp = message.xpath("string(*[@class='body']/*[contains(@class, 'date')]/@title)")
        text = "\n\n".join(map(extract_html_text, message.xpath(".//div[@class='text']")))
        cells = {"date": timestamp.partition(" ")[0], "author": str(author), "text": text}
        yield Row(f"{file.name} message {number}", cells)


def read_whatsapp(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Document]:
    return convert_rows_to_documents(_read_rows(file, options, counter), options, counter)


def _read_rows(file: File, options: ReadOptions, counter: DropCounter) -> Iterator[Row]:
    for line_number, date, message in _split_messages(file, options):
        location, sender = f"{file.name} line {line_number}", _SENDER.match(message)
        text = _ATTACHMENT_OR_EDIT_NOTE.sub("", message[sender.end() :]) if sender else ""
        if sender and text and not _PLACEHOLDER.fullmatch(text):
            # The service has existed since 2009, so a two-digit year is unambiguous.
            date = re.sub(r"^(\d\d?\D+\d\d?\D+)(\d\d)$", r"\g<1>20\2", date)
            yield Row(location, {"date": date, "author": sender[1].strip("~\u202f "), "text": text})
        else:
            counter.add("a chat's notice, attachment or deleted message", location)


def _split_messages(file: File, options: ReadOptions) -> Iterator[tuple[int, str, str]]:
    """Yield the first line's number, the date and the text of each message."""
    first_line, date, lines = 0, "", list[str]()
    for line_number, line in enumerate(file.read_lines(options.encoding), 1):
        if start := MESSAGE_START.match(line):
            if date:
                yield first_line, date, "".join(lines).strip()
            first_line, date, lines = line_number, start[2], []
        lines.append(line[start.end() :] if start else line)
    if date:
        yield first_line, date, "".join(lines).strip()
