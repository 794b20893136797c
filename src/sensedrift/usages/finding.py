"""Find the hits in one shard. The matcher runs once for each distinct form, where it can."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from sensedrift.corpus.document import MarkedUsage
from sensedrift.corpus.targets import compile_wildcard, has_wildcard, split_pos
from sensedrift.languages.forms import Form, FormToken
from sensedrift.languages.language import language
from sensedrift.languages.spelling import fold, plain
from sensedrift.usages.account import Account
from sensedrift.usages.literal import Literal
from sensedrift.usages.matching import NEAR, Matcher
from sensedrift.usages.query import WordQuery
from sensedrift.usages.selection import ShardView
from sensedrift.usages.spans import validate_span

HIT_SCHEMA = {
    **dict.fromkeys(("word", "surface"), pl.String()),
    **dict.fromkeys(("sentence", "start", "end"), pl.UInt32()),
}
IS_NEAR = pl.col("word").str.starts_with(NEAR)
_HitRow = tuple[str, str, int, int, int]


def find_hits(view: ShardView, query: WordQuery, account: Account) -> pl.DataFrame:
    """Return the columns of ``HIT_SCHEMA``, and add what is dropped or mended to ``account``."""
    hits = _apply_literal(_match_words(view, _get_matcher(query)), query)
    if query.exclude and len(hits):
        matcher = _get_matcher(WordQuery(query.lang, query.exclude))
        phrases = _apply_literal(_match_words(view, matcher), query)
        hits = _remove_within(hits, phrases, account)
    is_marked = view.sentences["marked_word"].is_not_null()
    if not is_marked.any():
        return hits
    unmarked = hits.filter(~is_marked.gather(hits["sentence"]))
    return pl.concat([unmarked, _tabulate_hits(_find_marked(view, query, account))])


def match_marked_words(marked_words: pl.Series, query: WordQuery) -> dict[str, str]:
    """Map each of the ``marked_words`` that the query asks for to the query's word."""
    distinct = marked_words.drop_nulls().unique()
    if query.words is None:
        return {marked: plain(marked) for marked in distinct}
    asked = {fold(word): word for word in query.words}
    matches = ((m, asked.get(fold(m)) or asked.get(fold(split_pos(m)[0]))) for m in distinct)
    return {marked: word for marked, word in matches if word}


@lru_cache(4)
def _get_matcher(query: WordQuery) -> Matcher:
    words, lang = query.words or (), language(query.lang)
    return Matcher(words, lang, query.lemmas_only, query.forms, finds_near=query.finds_near)


def _tabulate_hits(rows: Iterator[_HitRow]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), HIT_SCHEMA, orient="row")


def _match_words(view: ShardView, matcher: Matcher) -> pl.DataFrame:
    table = view.shard.read_table("forms")
    table = table.filter(_is_candidate(table, matcher))
    columns = {name: table[name].to_list() for name in Form._fields}
    columns["keys"] = list(map(tuple, columns["keys"]))
    forms = dict(zip(table["form"], map(Form, *columns.values(), strict=True), strict=True))
    matches = {number: matcher.match_form(form) for number, form in forms.items()}
    tokens = view.read_tokens(table["form"], "position", "start", "length")
    tokens = tokens.with_columns(end=pl.col("start") + pl.col("length"))
    pairs = [(n, word, forms[n].surface) for n, words in matches.items() for word in words or ()]
    schema = {"form": pl.UInt32, "word": pl.String, "surface": pl.String}
    words = pl.DataFrame(pairs, schema, orient="row")
    ambiguous = tokens.filter(pl.col("form").is_in([n for n, m in matches.items() if m is None]))
    rows = _match_in_text(view, matcher, forms, ambiguous, tokens)
    hits = tokens.join(words, "form").select(*HIT_SCHEMA)
    hits = pl.concat([hits, _tabulate_hits(rows)])
    can_overlap = matcher.phrases or matcher.unspaced_targets or matcher.symbol_patterns
    # Two variants of a word may both match, and so may two tokens that a source gives for a span.
    hits = hits.unique() if can_overlap or table["given_lemma"].count() else hits
    if (compounds := _match_compounds(view, matcher)).is_empty():
        return hits
    return pl.concat([hits, compounds.join(hits, ["word", "sentence", "start", "end"], "anti")])


def _match_compounds(view: ShardView, matcher: Matcher) -> pl.DataFrame:
    """Return the hits that spell a single word with a hyphen."""
    compounds = view.read_compounds()
    distinct = compounds.select("first", "second", "keys").unique(["first", "second"])
    rows = [
        (first, second, word, f"{first}-{second}")
        for first, second, keys in distinct.iter_rows()
        for word in matcher.match_compound(first, second, keys)
    ]
    schema = dict.fromkeys(("first", "second", "word", "surface"), pl.String)
    words = pl.DataFrame(rows, schema, orient="row")
    return compounds.join(words, ["first", "second"]).select(*HIT_SCHEMA)


def _is_candidate(forms: pl.DataFrame, matcher: Matcher) -> pl.Series:
    """Return which ``forms`` can be a target, part of one, or one letter from one."""
    parts = {part for phrase in matcher.phrases for part in phrase.parts}
    keys = [*matcher.targets_by_key, *parts]
    mask = forms["keys"].list.eval(pl.element().is_in(keys)).list.any()
    folded = forms["folded"]
    wholes = ["".join(target.parts) for target in matcher.unspaced_targets]
    parts |= {w[start:end] for w in wholes for end in range(len(w) + 1) for start in range(end)}
    patterns = [pattern for pattern, _ in matcher.wildcards]
    patterns += [compile_wildcard(part) for part in parts if has_wildcard(part)]
    if patterns:
        texts = forms["spelling"].fill_null(forms["surface"])
        printed = pl.Series(map(fold, texts), dtype=pl.String)
        spellings = pl.concat([folded, forms["folded_modern"], printed]).unique().to_list()
        parts.update(s for pattern in patterns for s in filter(pattern.fullmatch, spellings))
        mask |= printed.is_in(list(parts))
    if matcher.near_words:
        unknown = folded.filter(~forms["is_known"]).unique()
        distances = cdist(
            list(matcher.near_words), unknown.to_list(), scorer=Levenshtein.distance, dtype="uint8"
        )
        parts.update(unknown.filter(distances.min(axis=0) <= 1))
    return mask | folded.is_in(list(parts)) | forms["folded_modern"].is_in(list(parts))


def _match_in_text(
    view: ShardView,
    matcher: Matcher,
    forms: dict[int, Form],
    ambiguous: pl.DataFrame,
    tokens: pl.DataFrame,
) -> Iterator[_HitRow]:
    """Yield the hits that the form alone doesn't determine."""
    for sentence, text, own_tokens in _group_by_sentence(view, forms, ambiguous):
        for start, end, form in own_tokens:
            for word in matcher.match_in_context(form, text, start, end):
                yield word, text[start:end], sentence, start, end
    if matcher.phrases or matcher.unspaced_targets:
        if not matcher.unspaced_targets:
            is_adjacent = (pl.col("sentence").diff() == 0) & (pl.col("position").diff() == 1)
            tokens = tokens.sort("sentence", "position").filter(is_adjacent | is_adjacent.shift(-1))
        for sentence, text, own_tokens in _group_by_sentence(view, forms, tokens):
            for word, start, end in matcher.find_sequences(text, own_tokens):
                yield word, text[start:end], sentence, start, end
    if matcher.symbol_patterns:
        selected = view.sentences["is_selected"].arg_true()
        for sentence, text in zip(selected, view.texts.gather(selected), strict=True):
            for word, start, end in matcher.find_symbols(text):
                yield word, text[start:end], sentence, start, end


def _group_by_sentence(
    view: ShardView, forms: dict[int, Form], tokens: pl.DataFrame
) -> Iterator[tuple[int, str, Sequence[FormToken]]]:
    if tokens.is_empty():
        return
    tokens = tokens.sort("sentence", "position")
    texts = view.texts.gather(tokens["sentence"].unique(maintain_order=True))
    groups = groupby(tokens.select("sentence", "start", "end", "form").iter_rows(), itemgetter(0))
    for text, (sentence, rows) in zip(texts, groups, strict=True):
        yield sentence, text, [FormToken(start, end, forms[form]) for _, start, end, form in rows]


def _apply_literal(hits: pl.DataFrame, query: WordQuery) -> pl.DataFrame:
    if query.lemmas_only or not (query.exact or query.match_case):
        return hits
    words = [*(query.words or ()), *query.exclude]
    literal = Literal(words, query.forms, language(query.lang), query.exact, query.match_case)
    pairs = hits.select("word", "surface").unique()
    is_admitted = [w[0] == NEAR or literal.admits(s, w, 0, len(s)) for w, s in pairs.iter_rows()]
    admitted = pairs.filter(pl.Series(is_admitted, dtype=pl.Boolean))
    return hits.join(admitted, ["word", "surface"], "semi")


def _remove_within(hits: pl.DataFrame, phrases: pl.DataFrame, account: Account) -> pl.DataFrame:
    within = (
        hits.join(phrases, "sentence", suffix="_phrase")
        .filter(pl.col("start_phrase") <= pl.col("start"), pl.col("end") <= pl.col("end_phrase"))
        .sort("sentence", "start_phrase", "word_phrase")
        .unique(list(HIT_SCHEMA), keep="first", maintain_order=True)
    )
    counts = within.filter(~IS_NEAR).group_by("word_phrase", maintain_order=True).len()
    for phrase, count in counts.iter_rows():
        account.dropped.add(f"a hit within '{phrase}', which was to be left out", count=count)
    return hits.join(within, list(HIT_SCHEMA), "anti")


def _find_marked(view: ShardView, query: WordQuery, account: Account) -> Iterator[_HitRow]:
    words = match_marked_words(view.sentences["marked_word"], query)
    sentences = view.read_sentences("text", "marked_start", "marked_end")
    sentences = sentences.filter("is_selected", pl.col("marked_word").is_in(list(words)))
    places = dict(view.documents.select("row", "place").iter_rows())
    columns = "sentence", "row", "marked_word", "text", "marked_start", "marked_end"
    for sentence, row, marked_word, text, start, end in sentences.select(columns).iter_rows():
        usage = MarkedUsage(marked_word, text, start, end, "")
        span = validate_span(usage, language(query.lang)) if words[marked_word] else None
        if span is None:
            account.dropped.add("a span that isn't on its target", places[row])
            continue
        if span != (start, end):
            account.mended.add("a span moved onto its target", places[row])
        yield words[marked_word], text[slice(*span)], sentence, *span
