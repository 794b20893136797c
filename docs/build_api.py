"""Build api.md from the docstrings of ``sensedrift.__all__``: python docs/build_api.py"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sensedrift

PAGE = Path(__file__).with_name("api.md")
HEADER = """# Python API

Generated from the docstrings by `python docs/build_api.py`. [Commands](reference.md) maps the
command line to these names, and [the run folder](results.md) describes the tables.

<!-- fmt:off -->"""
RESULT_METHODS = ("by", "figure", "report", "rethreshold", "save", "vectors")
"""The public ones. Its other methods are for use within the package."""
LINE_WIDTH = 100


def list_public_objects() -> dict[str, Any]:
    objects = {name: getattr(sensedrift, name) for name in sensedrift.__all__}
    objects |= {f"Result.{name}": getattr(sensedrift.Result, name) for name in RESULT_METHODS}
    return dict(sorted(objects.items(), key=lambda item: (item[0][0].isupper(), item[0])))


def list_parameters(obj: Any) -> list[inspect.Parameter] | None:
    """Return the parameters without annotations, or None for a class that users don't construct."""
    if obj is sensedrift.Result or (inspect.isclass(obj) and issubclass(obj, Exception)):
        return None
    parameters = inspect.signature(obj).parameters.values()
    return [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]


def parse_sections(obj: Any) -> dict[str, str]:
    """Split a Google-style docstring into its sections. The introduction has the key ""."""
    parts = re.split(r"^(Args|Returns|Example)::?$", inspect.getdoc(obj) or "", flags=re.M)
    titles, bodies = ["", *parts[1::2]], parts[::2]
    return {t: textwrap.dedent(body).strip() for t, body in zip(titles, bodies, strict=True)}


def parse_arguments(section: str) -> list[tuple[list[str], str]]:
    """Return the names and description of each entry. Names may share one: ``a, b: Text``."""
    entries = re.findall(r"^((?:\w+,\s)*\w+): (.*(?:\n +.*)*)", section, re.M)
    return [(re.split(r",\s", names), " ".join(text.split())) for names, text in entries]


def to_markdown(text: str) -> str:
    return re.sub(r"docs/(\w+\.md)", r"[\1](\1)", text.replace("``", "`"))


def render_signature(name: str, parameters: list[inspect.Parameter]) -> str:
    signature = f"{name}{inspect.Signature(parameters)}".replace("'", '"')
    return textwrap.fill(signature, LINE_WIDTH, subsequent_indent="    ", break_on_hyphens=False)


def render_table(header: str, rows: list[tuple[list[str], str]]) -> str:
    lines = [f"| `{'`, `'.join(names)}` | {to_markdown(text)} |" for names, text in rows]
    return "\n".join([f"| {header} | Meaning |", "|---|---|", *lines])


def render_object(name: str, obj: Any) -> Iterator[str]:
    sections = parse_sections(obj)
    yield f"{'###' if '.' in name else '##'} {name}"
    if (parameters := list_parameters(obj)) is not None:
        yield f"```python\n{render_signature(name, parameters)}\n```"
    yield to_markdown(sections[""])
    if "Args" in sections:
        yield render_table("Argument", parse_arguments(sections["Args"]))
    if obj is sensedrift.Result:
        properties = inspect.getmembers(obj, lambda member: isinstance(member, property))
        yield render_table("Attribute", [([n], " ".join(p.__doc__.split())) for n, p in properties])
    if "Returns" in sections:
        yield f"**Returns:** {to_markdown(sections['Returns'])}"
    example = re.sub(r" *# doctest:.*", "", sections["Example"])
    yield f"```{'pycon' if example.startswith('>>>') else 'python'}\n{example}\n```"


def render_page() -> str:
    objects = list_public_objects()
    contents = ", ".join(f"[{name}](#{name.lower()})" for name in objects if "." not in name)
    blocks = [block for name, obj in objects.items() for block in render_object(name, obj)]
    return "\n\n".join([HEADER, contents, *blocks]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render_page(), "utf-8")
