"""Figures for print: at physical size, legible in greyscale, with a panel per word or group."""

import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple

import vl_convert

from sensedrift.errors import InputError, SensedriftError
from sensedrift.report.evidence import Evidence
from sensedrift.report.figures import COLOURS, SHAPES, VEGA_CONFIG, Spec, build_figure_specs
from sensedrift.report.methods import format_years
from sensedrift.report.summary_text import format_count
from sensedrift.results.data import RunData
from sensedrift.results.spreadsheet import write_atomically

V8_ADDRESS_SPACE_BYTES = 70 * 10**9
FIGURE_KINDS = ("shares", "frequency", "map", "matrix")
FIGURE_SUFFIXES = (".svg", ".pdf", ".png")
MAX_PANELS = 12
WIDTH = 410
"""In points. With its axis, a figure is as wide as the text of an A4 page: about 16 cm."""
PAGE_WIDTH, PAGE_HEIGHT = 482, 680
"""In points: 17 by 24 cm. A figure that is still larger in its most compact layout is scaled."""
DASHES = [[1, 0], [5, 2], [1.5, 1.5], [7, 2, 1.5, 2], [3, 3], [9, 3], [1, 3], [5, 2, 1, 2, 1, 2]]
_FONT_SIZE = 8
_PRINT_CONFIG = VEGA_CONFIG | {
    "axis": VEGA_CONFIG["axis"]
    | {"labelFontSize": _FONT_SIZE, "titleFontSize": _FONT_SIZE, "labelLimit": 0},
    "legend": VEGA_CONFIG["legend"] | {"labelFontSize": _FONT_SIZE, "labelLimit": 0, "offset": 8},
    "title": {"anchor": "start", "fontSize": 11, "subtitleFontSize": _FONT_SIZE, "frame": "group"},
}
_SVG_SIZE = re.compile(r'width="([\d.]+)" height="([\d.]+)"')
_MULTILINE_LABEL = "split(datum.label, '\\n')"


class Panel(NamedTuple):
    title: str
    subtitle: str
    counts: Sequence[int]
    """The sample size in each period."""
    series: list[tuple[str, list[list[float | None]]]]
    """The name of each series, and its values, lower bounds and upper bounds."""
    palette: Sequence[int] = ()
    """Each series' index in the lists of colours, shapes and dashes."""


class Layout(NamedTuple):
    columns: int
    panel_height: int
    font_size: float = _FONT_SIZE
    legend_line_count: int | None = None
    """The maximum number of lines for a sense's name."""


def save_figure(
    result: RunData, words: Sequence[str], kind: str, path: Path, counted: str | None
) -> None:
    """Save a figure to ``path``. With ``counted``, each group of ``group_shares`` is a panel."""
    if kind not in FIGURE_KINDS or (suffix := path.suffix.lower()) not in FIGURE_SUFFIXES:
        raise InputError(
            f"A figure is one of {', '.join(FIGURE_KINDS)}, saved as {', '.join(FIGURE_SUFFIXES)}."
        )
    if len(words) > MAX_PANELS:
        raise InputError(f"A figure holds up to {MAX_PANELS} words. Choose them with --words.")
    if (counted or kind in ("map", "matrix")) and len(words) > 1:
        raise InputError(f"A figure {'by groups' if counted else 'of this kind'} shows one word.")
    if counted and (kind != "shares" or counted not in ("usages", "speakers")):
        raise InputError("Groups are shown by their shares, counted by usages or by speakers.")
    evidence = Evidence(result, is_interactive=True)
    evidence_by_word = {word: evidence(word) for word in words}
    for word, word_evidence in evidence_by_word.items():
        if not word_evidence[{"shares": "senses", "frequency": "counts"}.get(kind, kind)]:
            raise InputError(f"'{word}' has too few scored usages for a {kind} figure.")
    if kind in ("map", "matrix"):
        specs = [_build_usage_spec(result, words[0], kind, evidence_by_word[words[0]])]
    else:
        panels = [
            *(_build_group_panels(result, words[0], evidence_by_word[words[0]], counted) if counted
              else (_build_word_panel(result, *item, kind) for item in evidence_by_word.items()))
        ]  # fmt: skip
        layouts = _list_layouts(len(panels), len(result.periods))
        specs = [
            _build_grid_spec(result, panels, kind, bool(counted), layout) for layout in layouts
        ]
    svg = _render_to_fit(specs)
    with write_atomically(path) as temporary_path:
        if suffix == ".svg":
            temporary_path.write_text(svg, "utf-8")
        elif suffix == ".pdf":
            temporary_path.write_bytes(vl_convert.svg_to_pdf(svg))
        else:
            temporary_path.write_bytes(vl_convert.svg_to_png(svg, ppi=300))


def _list_layouts(panel_count: int, period_count: int) -> list[Layout]:
    """Return the candidate layouts, from the most spacious to the most compact."""
    if panel_count == 1:
        return [Layout(1, 190)]
    spacious = Layout(1 if period_count > (4 if panel_count < 4 else 8) else 2, 110)
    return [spacious, Layout(2, 70, 7, 2), Layout(3, 60, 6.5, 2), Layout(3, 44, 6, 1)]


def _check_address_space() -> None:
    """V8 aborts the whole process, the app's server too, if it can't reserve its heap."""
    if sys.platform == "linux":
        import resource

        if 0 <= (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) < V8_ADDRESS_SPACE_BYTES:
            raise SensedriftError(
                f"Drawing a figure reserves about {V8_ADDRESS_SPACE_BYTES / 1e9:.0f} GB of address "
                f"space, and ulimit -v allows {limit / 1e9:.0f} GB. Export it without that limit."
            )


def _render_to_fit(specs: Sequence[Spec]) -> str:
    """Return the SVG of the first of ``specs`` that fits a page, or else the last, scaled down."""
    _check_address_space()
    for spec in specs:
        svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
        width, height = map(float, _SVG_SIZE.findall(svg)[0])
        if height <= PAGE_HEIGHT:
            break
    scale = min(PAGE_WIDTH / width, PAGE_HEIGHT / height, 1)
    return _SVG_SIZE.sub(f'width="{width * scale:.0f}" height="{height * scale:.0f}"', svg, count=1)


def _build_usage_spec(result: RunData, word: str, kind: str, evidence: dict[str, Any]) -> Spec:
    count = evidence["matrix"]["size"] if kind == "matrix" else len(evidence["map"]["x"])
    subtitle = [format_count(count, "usage"), *textwrap.wrap(_describe_years(result), WIDTH // 4)]
    title = {"text": word, "subtitle": subtitle}
    spec = build_figure_specs(result.record)[kind] | {"datasets": {"word": [evidence]}}
    return spec | {"title": title, "config": _PRINT_CONFIG}


def _describe_years(result: RunData) -> str:
    """State the years that the texts really cover, which a period's name may overstate."""
    periods = result.record.texts.periods
    if not (years := format_years(periods)):
        return ""
    if len(periods) > 4:
        return f"Texts of {years}."
    spans = (f"{format_years([p])} (“{p.name}”)" for p in periods if p.years)
    return f"Texts of {', '.join(spans)}."


def _build_word_panel(result: RunData, word: str, evidence: dict[str, Any], kind: str) -> Panel:
    evidence = evidence | {"counts": [count or 0 for count in evidence["counts"]]}
    if kind == "frequency":
        values = evidence["rates" if result.record.texts.running_text else "counts"]
        subtitle = format_count(sum(evidence["counts"]), "hit")
        return Panel(word, subtitle, evidence["counts"], [(word, [values] * 3)])
    series = [(s["whole"], [s[k] for k in ("share", "low", "high")]) for s in evidence["senses"]]
    sampled, hits = sum(evidence["sampled"]), sum(evidence["counts"])
    subtitle = f"{format_count(sampled, 'usage')} from {format_count(hits, 'hit')}"
    return Panel(word, subtitle, evidence["sampled"], series, evidence["palette"])


def _build_group_panels(
    result: RunData, word: str, evidence: dict[str, Any], counted: str
) -> Iterator[Panel]:
    table = result.group_shares
    if table is None or (table := table.query("word == @word and counted == @counted")).empty:
        raise InputError(f"No usage of '{word}' has a value in that column.")
    sizes = table.drop_duplicates(["group", "period"]).groupby("group")[counted].sum()
    largest = sizes.nlargest(MAX_PANELS).index
    truncation_note = f"; the {len(largest)} largest of {len(sizes)} groups" * (
        len(sizes) > len(largest)
    )
    for group in sorted(largest):
        group_rows = table[table["group"] == group]
        counts = group_rows.groupby("period")[counted].first().reindex(result.periods, fill_value=0)
        series = []
        for sense in evidence["senses"]:
            rows = group_rows[group_rows["sense"].isin(sense["ids"])].groupby("period")[
                ["share", "low", "high"]
            ]
            values = rows.sum().reindex(result.periods)
            values = values if sense["id"] else values[["share"] * 3]
            lists = [[None if isnan(v) else v for v in row] for row in values.T.to_numpy().tolist()]
            series.append((sense["whole"], lists))
        subtitle = (
            format_count(int(counts.sum()), "usage") if counted == "usages" else "n is speakers"
        )
        yield Panel(
            f"{word}: {group}",
            subtitle + truncation_note,
            counts.tolist(),
            series,
            evidence["palette"],
        )


def _build_grid_spec(
    result: RunData, panels: list[Panel], kind: str, has_shared_legend: bool, layout: Layout
) -> Spec:
    width = (WIDTH + 50) // layout.columns - 50
    wrap_width = int((WIDTH if has_shared_legend else width + 10) / layout.font_size * 2)
    specs = [_build_panel_spec(result, panel, kind, width, wrap_width, layout) for panel in panels]
    scale_resolution = dict.fromkeys(
        ("color", "shape", "strokeDash"), "shared" if has_shared_legend else "independent"
    )
    sizes = {"labelFontSize": layout.font_size, "titleFontSize": layout.font_size}
    config = _PRINT_CONFIG | {
        "axis": _PRINT_CONFIG["axis"] | sizes,
        "legend": _PRINT_CONFIG["legend"] | sizes | {"offset": 4},
        "title": _PRINT_CONFIG["title"]
        | {"fontSize": layout.font_size + 3, "subtitleFontSize": layout.font_size},
    }
    note = "Vertical lines are 95% intervals. " * (kind == "shares") + _describe_years(result)
    caption = {
        "text": textwrap.wrap(note, WIDTH // 4) or "",
        "orient": "bottom",
        "fontSize": layout.font_size,
        "fontWeight": "normal",
    }
    arrangement = {"columns": layout.columns, "spacing": 10, "resolve": {"scale": scale_resolution}}
    return {"concat": specs, "config": config, "title": caption} | arrangement


def _build_panel_spec(
    result: RunData, panel: Panel, kind: str, width: int, wrap_width: int, layout: Layout
) -> Spec:
    # The width available to a tick label, scaled to the default font size.
    tick_width = int(width / len(result.periods) * _FONT_SIZE / layout.font_size)
    is_horizontal = tick_width >= 26
    ticks = [
        "\n".join(
            [
                *textwrap.wrap(name, max(tick_width // 4, 6)),
                f"n{' = ' if tick_width >= 42 else '='}{count:,}",
            ]
        )
        if is_horizontal
        else f"{name} (n = {count:,})"
        for name, count in zip(result.periods, panel.counts, strict=True)
    ]
    names = [
        "\n".join(
            textwrap.wrap(name, wrap_width, max_lines=layout.legend_line_count, placeholder="…")
        )
        for name, _ in panel.series
    ]
    # Shortened names may coincide, and a scale's domain needs distinct values.
    names = [name + "\u200b" * names[:index].count(name) for index, name in enumerate(names)]
    values = [
        {"sense": name, "s": s, "period": tick, "value": value, "low": low, "high": high}
        for s, (name, (_, estimates)) in enumerate(zip(names, panel.series, strict=True))
        for tick, value, low, high in zip(ticks, *estimates, strict=True)
    ]
    axis: Spec = {
        "labelAngle": 0 if is_horizontal else -45,
        "labelExpr": _MULTILINE_LABEL,
        "labelOverlap": False,
    }
    if tick_width < 10:
        axis["values"] = ticks[
            :: 10 * len(ticks) * int(layout.font_size) // (_FONT_SIZE * width) + 1
        ]
    texts = result.record.texts
    x_title = "Period" if texts.ordered else "Group"
    y_title = (
        "Share of usages"
        if kind == "shares"
        else "Hits per million words"
        if texts.running_text
        else "Usages"
    )
    x: Spec = {"field": "period", "type": "ordinal", "title": x_title, "axis": axis}
    y: Spec = {"field": "value", "type": "quantitative", "title": y_title, "axis": {"tickCount": 4}}
    title = {"text": panel.title, "subtitle": textwrap.wrap(panel.subtitle, width // 3)}
    spec: Spec = {"data": {"values": values}, "title": title}
    spec |= {"width": width, "height": layout.panel_height}
    if kind == "frequency":
        mark = {"type": "bar", "color": "#555", "width": {"band": 0.6}}
        return spec | {"mark": mark, "encoding": {"x": x | {"scale": {"domain": ticks}}, "y": y}}

    def encode_sense(palette: list[Any]) -> Spec:
        legend = {
            "labelExpr": _MULTILINE_LABEL,
            "symbolSize": 5 * layout.font_size,
            "rowPadding": 1,
            "symbolStrokeWidth": 0,
        }
        entries = [palette[index] for index in panel.palette]
        return {"field": "sense", "scale": {"domain": names, "range": entries}, "legend": legend}

    y |= {"axis": {"format": "%", "tickCount": 4}, "scale": {"domain": [0, 1]}}
    rule = {"y": y | {"field": "low"}, "y2": {"field": "high"}}
    layers = [
        {"mark": {"type": "rule", "strokeWidth": 0.7, "opacity": 0.6}, "encoding": rule},
        {
            "mark": {
                "type": "point",
                "filled": True,
                "size": 34 if layout.columns < 3 else 16,
                "opacity": 1,
            },
            "encoding": {"y": y, "shape": encode_sense(SHAPES)},
        },
    ]
    if result.record.texts.ordered:
        dashes = {"y": y, "strokeDash": encode_sense(DASHES) | {"legend": None}}
        layers.insert(0, {"mark": {"type": "line", "strokeWidth": 1.1}, "encoding": dashes})
    scale = {"domain": ticks, "paddingInner": 0.8, "paddingOuter": 0.35}
    offset = {"field": "s", "type": "ordinal"}
    encoding = {"x": x | {"scale": scale}, "xOffset": offset, "color": encode_sense(COLOURS)}
    return spec | {"encoding": encoding, "layer": layers}
