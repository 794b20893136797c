"""Real text against its own copy in an old spelling or the other script.

The copy is made by rules of thumb that are written apart from those that read it. The commonest
words that they alter are counted in both, and the first few are compared.
"""

import re
from collections import Counter

import opencc
import pandas as pd

import sensedrift
from common import arguments, table
from sensedrift.languages.language import language

options = arguments(__doc__, counted=50, compared=8, max_uses=20)
OLD = {
    "de": [
        (r"\b([Tt])(?=ür|eil|ier|al\b|at\b|aten|un\b|ut\b|euer|ränen)", r"\1h"),
        (r"(?<=\b[MRW][uaoe])t(?=\b|es\b|e\b)|(?<=[Ww]er)t(?=\b|es\b)|(?<=[Nn]ö)t(?=ig)", "th"),
        (r"ss\b", "ß"), (r"(?<=\w{3})ier(?=en\b|t\b|te\b)", "ir"), (r"\bgibt", "giebt"),
        (r"\bHilf", "Hülf"), (r"(?<=\w)s(?=\w)", "ſ"),
    ],
    "en": [
        (r"(?<=[a-z])v", "u"), (r"\bu", "v"), (r"\bj", "i"), (r"(?<=\w{3})ic\b", "ick"),
        (r"(?<=[a-z]{3}[dkmn])\b", "e"), (r"(?<=[a-z]{3}[rt])y\b", "ie"),
    ],
    "ru": [
        (r"(?<=[бвгджзклмнпрстфхцчшщ])\b", "ъ"), (r"и(?=[аеиоуюяй])", "і"),
        (r"(?<=\w{3})ого\b", "аго"),
        (r"(?<=\b[дДмМвВсС])е(?=л|ст|р[аыу]|т[иеь]|сяц)|(?<=челов)е", "ѣ"),
        (r"(?<=\w{3})е\b(?<![иыоеі]е)", "ѣ"),
    ],
}  # fmt: skip


def contexts(folder, keep=lambda rows: rows):
    paths = sorted((options.data / folder / "data").glob("*/uses.csv"))
    rows = pd.concat(pd.read_csv(path, sep="\t", quoting=3, dtype=str) for path in paths)
    return keep(rows)["context"].dropna().drop_duplicates().tolist()[:4000]


def later(rows):
    return rows[rows["grouping"] == rows["grouping"].max()]


def chinese():
    rows = pd.read_csv(options.data / "am2ico/data/zh/test.tsv", sep="\t", quoting=3)
    simple = opencc.OpenCC("t2s")
    return [simple.convert(re.sub(r"</?word>|\s", "", text)) for text in rows.iloc[:1500, 0]]


def aged(text, code):
    if code == "zh":
        return TRADITIONAL.convert(text)
    for pattern, replacement in OLD[code]:
        text = re.sub(pattern, replacement, text)
    return text


def row(code, texts):
    lang, old = language(code), [aged(text, code) for text in texts]
    forms = Counter(text[w.start : w.end] for text in texts for w in lang.tokenize(text))
    words = [
        form
        for form, _ in forms.most_common(2000)
        if aged(form, code).replace("ſ", "s") != form and lang.find_lemmas(form)[0] == form
        if lang.fold(form) not in lang.function_words and len(form) > 1
    ][: options.counted]
    given = {"lang": code, "force_lang": True, "progress": False}
    counts = sensedrift.inspect(old, texts, words=words, **given).counts
    some = words[: options.compared]
    result = sensedrift.compare(old, texts, words=some, max_uses=options.max_uses, **given)
    same, found = (
        int((counts["1"] == counts["2"]).sum()),
        float(counts["1"].sum() / counts["2"].sum()),
    )
    return [code, f"{same} of {len(words)}", found, f"{len(result.changed_words)} of {len(some)}"]


TRADITIONAL = opencc.OpenCC("s2t")
TEXTS = {
    "de": contexts("dwug_de", later),
    "en": contexts("dwug_en", later),
    "ru": contexts("rushifteval_1", later),
    "zh": chinese(),
}
table(
    "A text against its respelt copy",
    ["Language", "Words with the same count", "Hits in the copy, per hit", "Called changed"],
    (row(code, texts) for code, texts in TEXTS.items()),
)
