"""The report: one self-contained HTML file that makes no network requests."""

import base64
import gzip
import json
import re
from importlib.metadata import version
from pathlib import Path

import jinja2
import pandas as pd
from markupsafe import Markup

from sensedrift.report.evidence import Evidence, StringPool
from sensedrift.report.overview import build_overview
from sensedrift.results.data import RunData
from sensedrift.runtime.cache import compute_digest

MAX_UNCOMPRESSED_USAGES = 10_000
"""With more usages, the evidence is compressed inside the page."""
WEB_DIRECTORY = Path(__file__).parent / "web"
VEGA_BUNDLE = Path(__file__).parents[1] / "data/vega/vega.js.gz"
_JS_MODULES = ("dom", "figures", "lines", "senses", "groups", "word", "overview", "report")
"""In dependency order: each imports only from those before it."""
_DATA_BLOCK = re.compile(
    r'<script type="text/plain" id="(\S+)" data-shows="(\w*)">([^<]*)</script>'
)


def render_page(
    result: RunData, people: pd.DataFrame | None = None, previous_report: str = ""
) -> str:
    """Render the report, reusing evidence from a ``previous_report`` of the same model output."""
    data, is_compressed = (
        build_overview(result, people),
        len(result.usages) > MAX_UNCOMPRESSED_USAGES,
    )
    script = "\n".join((WEB_DIRECTORY / f"{name}.js").read_text("utf-8") for name in _JS_MODULES)
    script = re.sub(r"(?m)^(import .*\n|export )", "", script)
    layout_digest = compute_digest(version("sensedrift"), script).hex()
    previous_blocks = {
        (id_, checksum): text for id_, checksum, text in _DATA_BLOCK.findall(previous_report)
    }
    # Each word's evidence is a separate block, so the page parses only the words that are opened.
    evidence, previous_strings, blocks = (
        Evidence(result),
        previous_blocks.get(("texts", layout_digest)),
        [],
    )
    pool = None if previous_strings else StringPool()
    for index, word in enumerate(result.words):
        corrected = result.record.corrected.get(word)
        key = f"evidence-{index}", corrected.digest if corrected else ""
        blocks.append(
            (
                *key,
                (previous_strings and previous_blocks.get(key))
                or _serialize_block(evidence(word, pool), is_compressed),
            )
        )
    blocks.append(
        (
            "texts",
            layout_digest,
            previous_strings or _serialize_block(list(pool or ()), is_compressed),
        )
    )
    blocks.append(("overview", "", _serialize_block(data | {"order": result.words}, False)))
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(WEB_DIRECTORY), autoescape=True)
    return environment.get_template("report.html").render(
        data=data,
        parts=[(id_, checksum, Markup(text)) for id_, checksum, text in blocks],
        vega=Markup(re.sub(r"(?i)<(/script|!--)", r"\\x3c\1", read_vega_bundle())),
        style=Markup((WEB_DIRECTORY / "page.css").read_text("utf-8")),
        script=Markup(script),
    )


def dump_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def _serialize_block(value: object, is_compressed: bool) -> str:
    if is_compressed:
        return base64.b64encode(gzip.compress(dump_json(value).encode(), 6, mtime=0)).decode()
    return dump_json(value).replace("<", "\\u003c")


def read_vega_bundle() -> str:
    return gzip.decompress(VEGA_BUNDLE.read_bytes()).decode()
