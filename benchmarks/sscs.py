"""SSCS on DWUG EN with bert-base-uncased, and how far the fast path's scores are from fp32's."""

import sensedrift
from common import BERT, arguments, table

options = arguments(__doc__, agreement_uses=15)
wug = options.data / "dwug_en"
result = sensedrift.compare(wug, method="sscs", model=BERT)
table("DWUG EN", ["Usages", "ρ"], [[len(result.usages), sensedrift.evaluate(result, wug).spearman]])

fast, exact = (
    sensedrift.compare(
        wug, method="sscs", model=BERT, max_uses=options.agreement_uses, precision=precision
    ).changes.set_index("word")["score"]
    for precision in ("auto", "fp32")
)
table(
    "Word scores of the fast path against fp32",
    ["Usages a period", "Pearson", "Spearman"],
    [[options.agreement_uses, fast.corr(exact), fast.corr(exact, method="spearman")]],
)
