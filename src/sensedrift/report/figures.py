"""A word's figures as Vega-Lite specifications, rendered by both the page and Python.

Each reads the data set ``word``, whose single row is that word's evidence.
"""

from typing import Any

from sensedrift.results.record import RunRecord

Spec = dict[str, Any]
# Okabe and Ito's colour-blind-safe palette. Shapes encode the same distinction.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
SHAPES = [
    "circle",
    "square",
    "triangle-up",
    "diamond",
    "cross",
    "triangle-down",
    "triangle-left",
    "triangle-right",
]
_RATINGS = ["1 unrelated", "2 distantly related", "3 closely related", "4 identical"]
VEGA_CONFIG: dict[str, Any] = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "background": "white",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": "#eee",
    },
    "legend": {
        "labelFontSize": 12,
        "labelLimit": 480,
        "symbolOpacity": 1,
        "orient": "bottom",
        "direction": "vertical",
        "title": None,
    },
    "header": {"labelFontSize": 12},
}


def _calculate_fields(**fields: str) -> list[Spec]:
    return [{"calculate": expression, "as": name} for name, expression in fields.items()]


def _expand_range(name: str, count: str) -> list[Spec]:
    """Return transforms that emit a row for each value of ``name`` in ``range(count)``."""
    return [*_calculate_fields(**{name: f"sequence(0, {count})"}), {"flatten": [name]}]


def _make_domain(field: str) -> Spec:
    return {"domain": {"expr": f"data('word')[0].{field}"}}


def _encode_sense(palette: list[str]) -> Spec:
    """Map each sense to the entry of ``palette`` at its index in the word's ``palette`` field."""
    entries = [
        {"expr": f"{palette}[data('word')[0].palette[{s}] || 0]"} for s in range(len(palette))
    ]
    return {
        "field": "sense",
        "type": "nominal",
        "scale": _make_domain("names") | {"range": entries},
    }


def _encode_period(period_count: int, ordered: bool) -> Spec:
    axis = {"labelAngle": 0 if period_count <= 4 else -40, "labelLimit": 130}
    return {
        "field": "period",
        "type": "ordinal",
        "scale": _make_domain("periods"),
        "title": "period" if ordered else "group",
        "axis": axis,
    }


def _encode_quantity(field: str, **properties: Any) -> Spec:
    return {"field": field, "type": "quantitative", **properties}


def _build_shares_spec(period_count: int, ordered: bool) -> Spec:
    values = {name: f"datum.senses[datum.s].{name}[datum.p]" for name in ("share", "low", "high")}
    share = _encode_quantity(
        "share",
        title="share of usages",
        axis={"format": "%", "tickCount": 5},
        scale={"domain": [0, 1]},
    )
    layers = [
        {
            "mark": {"type": "rule", "strokeWidth": 1.5, "opacity": 0.55},
            "encoding": {"y": share | {"field": "low"}, "y2": {"field": "high"}},
        },
        {
            "mark": {"type": "point", "filled": True, "size": 80, "opacity": 1},
            "encoding": {"y": share, "shape": _encode_sense(SHAPES)},
        },
    ]
    if ordered:
        layers.insert(0, {"mark": {"type": "line", "strokeWidth": 2}, "encoding": {"y": share}})
    return {
        "width": min(300 + 35 * period_count, 600),
        "height": 240,
        "transform": [
            *_expand_range("s", "length(datum.senses)"),
            *_expand_range("p", "length(datum.periods)"),
            *_calculate_fields(
                sense="datum.names[datum.s]", period="datum.periods[datum.p]", **values
            ),
        ],
        "encoding": {
            "x": _encode_period(period_count, ordered)
            | {"scale": _make_domain("periods") | {"paddingInner": 0.8, "paddingOuter": 0.15}},
            "xOffset": {"field": "s", "type": "ordinal"},
            "color": _encode_sense(COLOURS),
        },
        "layer": layers,
    }


def _build_frequency_spec(period_count: int, ordered: bool) -> Spec:
    return {
        "width": min(160 + 25 * period_count, 380),
        "height": 240,
        "transform": [
            *_expand_range("p", "length(datum.periods)"),
            *_calculate_fields(period="datum.periods[datum.p]", amount="datum.rates[datum.p]"),
        ],
        "mark": {"type": "bar", "color": "#667788", "width": {"band": 0.6}},
        "encoding": {
            "x": _encode_period(period_count, ordered),
            "y": _encode_quantity("amount", title="hits per million words", axis={"tickCount": 5}),
        },
    }


def _build_map_spec(period_count: int, is_graph: bool) -> Spec:
    no_axis = {"axis": None, "scale": {"domain": [-6, 205], "nice": False}}
    points: Spec = {
        "transform": [
            *_expand_range("i", "length(datum.map.x)"),
            *_calculate_fields(
                x="datum.map.x[datum.i]", y="datum.map.y[datum.i]", p="datum.map.p[datum.i]"
            ),
            *_calculate_fields(
                sense="datum.names[datum.map.s[datum.i]]", period="datum.periods[datum.p]"
            ),
        ],
        "mark": {"type": "point", "filled": True, "size": 42, "opacity": 0.8},
        "encoding": {
            "x": _encode_quantity("x", **no_axis),
            "y": _encode_quantity("y", **no_axis),
            "color": _encode_sense(COLOURS),
            "shape": _encode_sense(SHAPES),
        },
    }
    if not is_graph:
        panel = {"field": "period", "title": None, "sort": {"field": "p", "op": "min"}}
        points["encoding"]["facet"] = panel | {
            "columns": 2 if period_count <= 4 else 4,
            "spacing": 8,
        }
        side = 200 if period_count <= 4 else 130
        return points | {"width": side, "height": side, "view": {"stroke": "#ddd"}}
    points["encoding"]["shape"] = {
        "field": "period",
        "scale": _make_domain("periods") | {"range": SHAPES},
    }
    endpoints = {
        "x": "x[datum.map.a",
        "y": "y[datum.map.a",
        "x2": "x[datum.map.b",
        "y2": "y[datum.map.b",
    }
    edges = {
        "transform": [
            *_expand_range("i", "length(datum.map.a)"),
            *_calculate_fields(
                **{name: f"datum.map.{path}[datum.i]]" for name, path in endpoints.items()}
            ),
        ],
        "mark": {"type": "rule", "color": "#888", "opacity": 0.2},
        "encoding": {
            name: _encode_quantity(name, **no_axis) if len(name) == 1 else {"field": name}
            for name in endpoints
        },
    }
    return {"width": 380, "height": 300, "layer": [edges, points]}


def _build_matrix_spec() -> Spec:
    extent = {"domain": [0, {"expr": "data('word')[0].matrix.size"}], "nice": False}
    x_channel = _encode_quantity("x", axis=None, scale=extent)
    y_channel = _encode_quantity("y", axis=None, scale=extent | {"reverse": True})
    cells = {
        "transform": [
            *_expand_range("i", "length(datum.matrix.cells)"),
            *_calculate_fields(
                level=f"{_RATINGS}[toNumber(slice(datum.matrix.cells, datum.i, datum.i + 1)) - 1]"
            ),
            {"filter": "isValid(datum.level)"},
            *_calculate_fields(
                x="datum.i % datum.matrix.size", y="floor(datum.i / datum.matrix.size)"
            ),
            *_calculate_fields(
                x2="min(datum.x + 1.1, datum.matrix.size)",
                y2="min(datum.y + 1.1, datum.matrix.size)",
            ),
        ],
        "mark": {"type": "rect", "aria": False},
        "encoding": {
            "x": x_channel,
            "y": y_channel,
            "x2": {"field": "x2"},
            "y2": {"field": "y2"},
            "color": {
                "field": "level",
                "scale": {
                    "domain": _RATINGS,
                    "range": ["#f5e9c8", "#b5d4d0", "#4f9bb8", "#173f6b"],
                },
                "legend": {"columns": 2},
            },
        },
    }
    blocks = [
        *_expand_range("p", "length(datum.periods)"),
        *_calculate_fields(
            start="datum.matrix.edges[datum.p]", stop="datum.matrix.edges[datum.p + 1]"
        ),
        {"filter": "datum.stop > datum.start"},
        *_calculate_fields(
            middle="(datum.start + datum.stop) / 2", period="datum.periods[datum.p]"
        ),
    ]
    rule, label = {"type": "rule", "color": "#D55E00", "strokeWidth": 1.5}, {"field": "period"}
    boundaries = [*blocks, {"filter": "datum.start > 0"}]
    top_labels = [*blocks, {"filter": "length(datum.periods) <= 4"}]
    return {
        "width": 280,
        "height": 280,
        "layer": [
            cells,
            {
                "transform": boundaries,
                "mark": rule,
                "encoding": {"x": x_channel | {"field": "start"}},
            },
            {
                "transform": boundaries,
                "mark": rule,
                "encoding": {"y": y_channel | {"field": "start"}},
            },
            {
                "transform": top_labels,
                "mark": {"type": "text", "y": -9, "fontSize": 12, "limit": 130},
                "encoding": {"x": x_channel | {"field": "middle"}, "text": label},
            },
            {
                "transform": blocks,
                "mark": {"type": "text", "x": -6, "align": "right", "fontSize": 12, "limit": 90},
                "encoding": {"y": y_channel | {"field": "middle"}, "text": label},
            },
        ],
    }


def build_figure_specs(run: RunRecord) -> dict[str, Spec]:
    period_count = len(run.texts.periods)
    specs = {
        "shares": _build_shares_spec(period_count, run.texts.ordered),
        "frequency": _build_frequency_spec(period_count, run.texts.ordered),
        "map": _build_map_spec(period_count, run.method.by_people),
        "matrix": _build_matrix_spec(),
    }
    return {
        kind: spec | {"data": {"name": "word"}, "config": VEGA_CONFIG}
        for kind, spec in specs.items()
    }
