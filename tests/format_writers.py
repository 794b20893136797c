"""Writers that save paragraphs in each format and layout that sensedrift reads."""

import csv
import io
import json
import textwrap
import zipfile
from html import escape
from itertools import batched

import docx
import openpyxl
import pandas as pd
import pypdf
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from sensedrift.corpus.document import ReadOptions
from sensedrift.corpus.loading import open_corpus

TITLE = "THE PLANE AND THE RIVER"
WORD_NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def wrap_lines(paragraph, width=38):
    """Wrap as a typesetter does, and hyphenate any long word that doesn't fit."""
    lines = [""]
    for word in paragraph.split():
        room = width - len(lines[-1])
        if len(word) <= room:
            lines[-1] += f"{word} "
        elif word.isalpha() and word.islower() and len(word) >= 8:
            lines[-1] += f"{word[:4]}-"
            lines.append(f"{word[4:]} ")
        else:
            lines.append(f"{word} ")
    return [line.strip() for line in lines]


def paginate(paragraphs, with_heads=True):
    """Return pages of four lines, with a running head on top and a stamp below."""
    pages = [list(page) for page in batched(wrap_lines(" ".join(paragraphs)), 4, strict=False)]
    if not with_heads:
        return pages
    return [
        [f"{TITLE} {n}" if n % 2 else f"{n} {TITLE}", *page, "Downloaded from a river archive"]
        for n, page in enumerate(pages, 11)
    ]


def write_zip(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def save_to_bytes(save):
    save(content := io.BytesIO())
    return content.getvalue()


def write_csv(rows, **options):
    csv.writer(content := io.StringIO(), lineterminator="\n", **options).writerows(rows)
    return content.getvalue()


def write_json_lines(records):
    return "\n".join(map(json.dumps, records))


def write_xlsx(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return save_to_bytes(book.save)


def write_pdf(pages, **encryption):
    writer = pypdf.PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    resources = {NameObject("/Font"): DictionaryObject({NameObject("/F"): font})}
    for lines in pages:
        page, content = writer.add_blank_page(300, 300), ContentStream(None, None)
        page[NameObject("/Resources")] = DictionaryObject(resources)
        shown = (f"BT /F 9 Tf 9 {280 - 12 * n} Td ({line}) Tj ET" for n, line in enumerate(lines))
        content.set_data("\n".join(shown).encode())
        page.replace_contents(content)
    if encryption:
        writer.encrypt(**encryption)
    return save_to_bytes(writer.write)


def write_docx(paragraphs, footnotes=(), text_boxes=()):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    archive = zipfile.ZipFile(io.BytesIO(save_to_bytes(document.save)))
    members = {name: archive.read(name) for name in archive.namelist()}

    def to_xml(texts):
        return "".join(f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>" for text in texts)

    box = f"<w:txbxContent>{to_xml(text_boxes)}</w:txbxContent>"
    drawing = (
        f'<w:p><w:r><mc:AlternateContent><mc:Choice Requires="wps">{box}</mc:Choice>'
        f"<mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p></w:body>"
    )
    members["word/document.xml"] = members["word/document.xml"].replace(
        b"</w:body>", drawing.encode()
    )
    members["word/footnotes.xml"] = (
        f"<w:footnotes {WORD_NAMESPACE}><w:footnote>{to_xml(footnotes)}</w:footnote></w:footnotes>"
    )
    return write_zip(members)


def write_epub(paragraphs, metadata="", **members):
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>'
    chapters = {f"chapter {n}.xhtml": f"<p>{text}</p>" for n, text in enumerate(paragraphs)}
    chapters["toc.xhtml"] = f"<p>{TITLE}</p>"
    items = "".join(
        f'<item id="{name}" href="{name.replace(" ", "%20")}" media-type="application/xhtml+xml"'
        f' properties="{"nav" * (name == "toc.xhtml")}"/>'
        for name in chapters
    )
    spine = "".join(f'<itemref idref="{name}"/>' for name in chapters)
    return write_zip({
        "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
        "book/a.opf": f'<package xmlns:dc="dc"><metadata>{metadata}</metadata>'
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
        **{f"book/{name}": page.format(body) for name, body in chapters.items()},
        **members,
    })  # fmt: skip


def write_alto(pages):
    def to_line(line):
        words = "<SP/>".join(f'<String CONTENT="{w}"/>' for w in line.removesuffix("-").split())
        return f"<TextLine>{words}{'<HYP CONTENT="-"/>' * line.endswith('-')}</TextLine>"

    body = "".join(
        f"<Page><TopMargin><TextBlock>{to_line(TITLE)}</TextBlock></TopMargin>"
        f"<PrintSpace><TextBlock>{''.join(map(to_line, lines))}</TextBlock></PrintSpace></Page>"
        for lines in pages
    )
    return f'<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Layout>{body}</Layout></alto>'


def write_page_xml(blocks):
    """The regions are stored in the reverse of their reading order."""

    def to_region(lines, attributes):
        equivalent = "<TextEquiv><Unicode>{}</Unicode></TextEquiv>".format
        body = "".join(f"<TextLine>{equivalent(line)}</TextLine>" for line in lines)
        return f"<TextRegion {attributes}>{body}{equivalent(' '.join(lines))}</TextRegion>"

    order = "".join(f'<RegionRefIndexed index="{n}" regionRef="r{n}"/>' for n in range(len(blocks)))
    regions = [to_region(lines, f'id="r{n}"') for n, lines in enumerate(blocks)]
    return (
        f"<PcGts><Page><ReadingOrder><OrderedGroup>{order}</OrderedGroup></ReadingOrder>"
        f"{to_region([TITLE], 'type="header"')}{''.join(reversed(regions))}</Page></PcGts>"
    )


def write_hocr(pages):
    def to_line(line):
        words = "".join(f"<span class='ocrx_word'>{word}</span>" for word in line.split())
        return f"<span class='ocr_line'>{words}</span>"

    return "<html><body>{}</body></html>".format(
        "".join(f"<div class='ocr_page'><p>{''.join(map(to_line, p))}</p></div>" for p in pages)
    )


def write_tei(pages):
    body = f"<pb/>\n<fw>{TITLE}</fw>\n".join("<lb/>\n".join(lines) + "\n" for lines in pages)
    return f"<TEI><text><p>{body}</p></text></TEI>"


def write_subtitles(paragraphs, is_rolling=False):
    lines = textwrap.wrap(" ".join(paragraphs), 30, break_on_hyphens=False)
    times = [f"00:{n // 60:02}:{n % 60:02}{'.' if is_rolling else ','}000" for n in range(999)]
    cues = (
        f"{n + 1}\n{times[n]} --> {times[n + 1]} align:start\n"
        + (f"{lines[n - 1]}\n" if is_rolling and n else "")
        + f"<i>{line}</i>\n\n"
        for n, line in enumerate(lines)
    )
    return "WEBVTT\n\nNOTE a plane\n\n" * is_rolling + "".join(cues)


def list_nexis_lines(paragraphs, date="March 3, 1950 Friday"):
    header = ["News", "The River Times", date, "Copyright 2020 Plane Ltd", "Length: 9 words"]
    trailer = ["Classification", "Subject: PLANE", "Load-Date: May 1, 2004", "End of Document"]
    return [line for p in paragraphs for line in (*header, "Byline: A River", "Body", p, *trailer)]


def write_telegram_html(paragraphs):
    message = (
        '<div class="message default clearfix"><div class="body">'
        '<div class="pull_right date details" title="03.04.2021 09:15:00 UTC+01:00">09:15</div>'
        '<div class="from_name">Ann River</div><div class="text">{}</div></div></div>'
    )
    return f'<div class="history">{"".join(map(message.format, paragraphs))}</div>'


def split_tokens(paragraph):
    return paragraph.replace(".", " .").replace(",", " ,").split()


def write_tokens(paragraphs, template):
    sentences = (enumerate(split_tokens(paragraph), 1) for paragraph in paragraphs)
    return "\n\n".join("\n".join(template.format(*t) for t in tokens) for tokens in sentences)


def join_pages(pages, line_break="\n", page_break="\n\f"):
    return page_break.join(map(line_break.join, pages))


def to_rows(paragraphs, header=("id", "text")):
    return [header, *((f"d{n}", text) for n, text in enumerate(paragraphs))]


def to_frame(paragraphs):
    return pd.DataFrame({"text": paragraphs})


def link_html(text):
    return f'<p>{text} <a href="https://x.example/plane" class="river">#<span>7</span></a></p>'


WRITERS = {
    "wrapped.txt": lambda ps: "\n\n".join("\n".join(wrap_lines(p)) for p in ps),
    "double_spaced.txt": lambda ps: "\n\n".join(wrap_lines(" ".join(ps))),
    "form_feeds.txt": lambda ps: join_pages(paginate(ps)),
    "no_form_feeds.txt": lambda ps: join_pages(paginate(ps), page_break="\n\n"),
    "utf_16.txt": lambda ps: "\r\n".join(ps).encode("utf-16"),
    "word_tags.txt": lambda ps: "\n".join(" ".join(f"{t}_NN" for t in split_tokens(p)) for p in ps),
    "slash_tags.txt": lambda ps: "\n".join(
        " ".join(f"{t}/nn" for t in split_tokens(p)) for p in ps
    ),
    "x-sentences.txt": lambda ps: "".join(f"{n}\t{p}\n" for n, p in enumerate(ps, 1)),
    "coca.txt": lambda ps: "".join(f"@@{n} <p> {p}\n" for n, p in enumerate(ps)),
    "android.txt": lambda ps: "".join(f"1/2/20, 9:05 PM - Ann River: {p}\n" for p in ps),
    "ios.txt": lambda ps: "".join(f"[13.02.20, 21:05:59] Plane: {p}\r\n" for p in ps),
    "nexis.txt": lambda ps: "\n".join(list_nexis_lines(ps)),
    "table.txt": lambda ps: write_csv(to_rows(ps, ("river", "Abstract")), delimiter="\t"),
    "r_table.txt": lambda ps: (
        '"id" "text"\n' + "".join(f'"{n}" 7 "{p}"\n' for n, p in enumerate(ps))
    ),
    "table.csv": lambda ps: write_csv(to_rows(ps)),
    "unnamed_column.csv": lambda ps: write_csv(to_rows(ps, ("key", "Beitrag")), delimiter=";"),
    "flattened.csv": lambda ps: write_csv(to_rows(" ".join(wrap_lines(p)) for p in ps)),
    "html_cells.csv": lambda ps: write_csv(to_rows(map(link_html, ps))),
    "token_rows.csv": lambda ps: write_csv(
        [("sentence", "token"), *((p, token) for p in ps for token in split_tokens(p))]
    ),
    "table.xlsx": lambda ps: write_xlsx(to_rows("\n".join(wrap_lines(p)) for p in ps)),
    "table.parquet": lambda ps: save_to_bytes(to_frame(ps).to_parquet),
    "table.feather": lambda ps: save_to_bytes(to_frame(ps).to_feather),
    "bluesky.json": lambda ps: json.dumps(
        {"feed": [{"post": {"record": {"text": p}}} for p in ps]}
    ),
    "mastodon.json": lambda ps: json.dumps(
        {"orderedItems": [{"object": {"content": link_html(p)}} for p in ps]}, indent=1
    ),
    "telegram.json": lambda ps: json.dumps(
        {
            "chats": {
                "list": [
                    {
                        "name": "plane",
                        "messages": [
                            {"text": [p[:7], {"type": "bold", "text": p[7:12]}, p[12:]]} for p in ps
                        ],
                    }
                ]
            }
        }
    ),
    "mojibake.jsonl": lambda ps: write_json_lines(
        {"fullText": f"«{p}»".encode().decode("latin-1")} for p in ps
    ),
    "tweets.txt": lambda ps: (
        "window.YTD.tweets.part0 = "
        + json.dumps([{"tweet": {"full_text": p}} for p in ps], indent=1)
    ),
    "telegram.html": write_telegram_html,
    "page.html": lambda ps: "".join(f"<p>{'<br>'.join(wrap_lines(p))}</p>" for p in ps),
    "line_blocks.html": lambda ps: "".join(f"<p>{line}</p>" for line in wrap_lines(" ".join(ps))),
    "pages.hocr": lambda ps: write_hocr(paginate(ps)),
    "alto.xml": lambda ps: write_alto(paginate(ps, with_heads=False)),
    "page.xml": lambda ps: write_page_xml(paginate(ps, with_heads=False)),
    "tei.xml": lambda ps: write_tei(paginate(ps, with_heads=False)),
    "pages.pdf": lambda ps: write_pdf(paginate(ps)),
    "word.docx": lambda ps: write_docx(ps[4:], ps[:2], ps[2:4]),
    "nexis.docx": lambda ps: write_docx(list_nexis_lines(ps)),
    "writer.odt": lambda ps: write_zip(
        {"content.xml": f"<text>{''.join(f'<p>{p.replace(" ", "<s/>")}</p>' for p in ps)}</text>"}
    ),
    "nexis.rtf": lambda ps: "{\\rtf1\\ansi " + "\\par ".join(list_nexis_lines(ps)) + "}",
    "book.epub": write_epub,
    "film.srt": write_subtitles,
    "rolling.vtt": lambda ps: write_subtitles(ps, is_rolling=True),
    "film.ass": lambda ps: (
        "[Script Info]\n[Events]\n"
        + "".join(
            f"Dialogue: 0,0:00:{n:02}.00,0:00:{n:02}.90,plane,,0,0,0,,{{\\i1}}{p}\n"
            for n, p in enumerate(ps)
        )
    ),
    "treebank.conllu": lambda ps: write_tokens(ps, "{}\t{}\t_\t_\t_\t_\t_\t_\t_\t_"),
    "corpus.vrt": lambda ps: write_tokens(ps, "{1}"),
}


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def read_documents(path, by_date=False, **options):
    """Return the documents of ``path``, each with its text as ``content``, and all counts."""
    reading, documents = ReadOptions(**options), []
    corpus = open_corpus([path], reading, by_date)
    for source in corpus.sources:
        for document in source.read_documents(reading, corpus.dropped):
            parts = (p if isinstance(p, str) else f"{p.text}\n" for p in document.content)
            document.content = "".join(parts)
            documents.append(document)
    return documents, {reason: entry["count"] for reason, entry in corpus.dropped.entries.items()}
