"""Generate a methods paragraph that describes how a result was computed, for a paper."""

from collections.abc import Sequence

from babel import Locale

from sensedrift.analysis import contexts
from sensedrift.analysis.contexts import MAX_COLLOCATES, MIN_DIFFERENCE
from sensedrift.analysis.findings import MIN_FREQUENCY_RATIO
from sensedrift.analysis.origins import BLOCK_COUNT
from sensedrift.report.summary_text import format_count
from sensedrift.results.data import RunData
from sensedrift.results.record import PeriodRecord, RunRecord, TextsRecord
from sensedrift.stats.shift import LEAVE_OUT_UNITS, MIN_EFFECT, MIN_EFFECT_LOWER_BOUND
from sensedrift.usages.neighbours import WINDOW

MAX_LISTED_PERIODS = 6
_UNBLINDED_WARNING = "with the periods in view, which can bias the test"
REFERENCES = {
    "Aida et al. 2026": "Taichi Aida, Daichi Mochihashi, Hiroya Takamura, Toshinobu Ogiso and "
    "Mamoru Komachi. 2026. Statistical Semantic Change Detection via Usage Similarities.",
    "Benjamini and Bogomolov 2014": "Yoav Benjamini and Marina Bogomolov. 2014. Selective "
    "Inference on Multiple Families of Hypotheses. Journal of the Royal Statistical Society "
    "B 76(1).",
    "Benjamini and Hochberg 1995": "Yoav Benjamini and Yosef Hochberg. 1995. Controlling the False "
    "Discovery Rate: A Practical and Powerful Approach to Multiple Testing. Journal of the Royal "
    "Statistical Society B 57(1).",
    "Besag and Clifford 1991": "Julian Besag and Peter Clifford. 1991. Sequential Monte Carlo "
    "p-values. Biometrika 78(2).",
    "Kutuzov and Giulianelli 2020": "Andrey Kutuzov and Mario Giulianelli. 2020. UiO-UvA at "
    "SemEval-2020 Task 1: Contextualised Embeddings for Lexical Semantic Change Detection. "
    "Proceedings of SemEval 2020.",
    "Tang et al. 2023": "Xiaohang Tang, Yi Zhou, Taichi Aida, Procheta Sen and Danushka Bollegala. "
    "2023. Can Word Sense Distribution Detect Semantic Changes of Words? Findings of EMNLP 2023.",
}


def write_methods_paragraph(result: RunData) -> tuple[str, list[str]]:
    """Return the paragraph and the references that it cites."""
    run = result.record
    texts, is_search = run.texts, bool(run.texts.searched_vocabulary)
    sentences = [
        *_describe_corpus(result),
        *_describe_selection(run),
        run.method.describe_method(run.source, is_search),
        *_describe_base_model(run),
        *describe_corrections(result),
    ]
    if not texts.origins:
        sentences += _describe_legacy_rule(run)
    elif run.method.has_own_rule:
        sentences.append(
            "Tests and intervals were over the units of the run that the usages came from."
        )
    else:
        sentences += [
            *describe_design(texts),
            *_describe_tests(run),
            *_describe_verdict_rule(run),
            *_describe_series_test(run),
        ]
    sentences += _describe_other_findings(result)
    text = " ".join(sentences)
    return text, [reference for key, reference in REFERENCES.items() if key in text]


def _join_with_and(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def format_years(periods: Sequence[PeriodRecord]) -> str:
    """Return the range of years of the periods' documents, or "" if they are undated."""
    years = [year for period in periods for year in period.years or ()]
    ends = dict.fromkeys([min(years), max(years)] if years else ())
    return "–".join(f"{-year} BC" if year < 0 else str(year) for year in ends)


def _format_size(periods: Sequence[PeriodRecord]) -> str:
    documents = format_count(sum(period.documents for period in periods), "document")
    return f"{format_count(sum(period.words for period in periods), 'word')} in {documents}"


def _describe_corpus(result: RunData) -> list[str]:
    run, periods = result.record, result.record.texts.periods
    kind, years = "period" if run.texts.ordered else "group", format_years(periods)
    language_name = Locale("en").languages.get(run.texts.lang)
    sentences = [
        f"We used sensedrift {run.release} (seed {run.settings.seed}) to compare the meanings of "
        f"{format_count(len(result.words), 'word')} across {format_count(len(periods), kind)} of "
        f"{f'{language_name} ' if language_name else ''}texts{f' dated {years}' if years else ''}.",
        f"The corpus had {_format_size(periods)}.",
    ]
    if len(periods) > MAX_LISTED_PERIODS:
        sizes = [period.words for period in periods]
        return [
            *sentences,
            f"The {kind}s, from “{periods[0].name}” to “{periods[-1].name}”, had between "
            f"{min(sizes):,} and {max(sizes):,} words each.",
        ]
    descriptions = []
    for period in periods:
        span = format_years([period])
        dates = "" if span.replace("–", "-") in ("", period.name) else f"texts of {span}; "
        descriptions.append(f"“{period.name}” ({dates}{_format_size([period])})")
    return [*sentences, f"The {kind}s were {_join_with_and(descriptions)}."]


def _describe_base_model(run: RunRecord) -> list[str]:
    models = (
        {"encoder": run.source.model, "screening encoder": run.source.screening}
        if run.source
        else {}
    )
    return [
        f"The {role} is based on {model['base']['name']}."
        for role, model in models.items()
        if model and "base" in model
    ]


def _describe_selection(run: RunRecord) -> list[str]:
    settings = run.settings
    sentences = {
        f"Only documents with {' and '.join(settings.where)} were read.": settings.where,
        "Only the forms as typed were counted.": settings.exact,
        "Capitals had to be as typed.": settings.match_case,
        f"Hits within {', '.join(settings.exclude)} were left out.": settings.exclude,
    }
    return [line for line, applies in sentences.items() if applies]


def describe_corrections(result: RunData) -> list[str]:
    """Return a line per corrected word: its senses, its label count and whether it was blind."""
    return [describe_word_corrections(result, word) for word in result.record.corrected]


def describe_word_corrections(result: RunData, word: str) -> str:
    corrected, senses = result.record.corrected[word], result.senses
    rows = senses[senses["word"] == word].drop_duplicates("sense").to_dict("records")
    sense_list = ", ".join(f"“{r['label']}” ({r['corrected']})" for r in rows if r.get("corrected"))
    text = f"A person corrected the senses of {word}{': ' * bool(sense_list)}{sense_list}."
    if corrected.labels:
        blinding = "all without seeing their periods"
        if corrected.labels_in_view:
            blinding = f"{corrected.labels_in_view:,} of them {_UNBLINDED_WARNING}"
        text += f" They labelled {format_count(corrected.labels, 'usage')}, {blinding}."
    if corrected.changes_in_view:
        text += f" Senses were merged or split {_UNBLINDED_WARNING}."
    return text


def _describe_other_findings(result: RunData) -> list[str]:
    sentences = []
    if result.findings is not None:
        sentences.append(
            f"Contexts were tested over the same units, by the {MAX_COLLOCATES} commonest content "
            f"words within {WINDOW} words of the sampled usages; one had to move by "
            f"{MIN_DIFFERENCE:.0%} of the usages and a factor of {contexts.MIN_RATIO}."
        )
    if result.findings is not None and result.record.texts.running_text:
        sentences.append(
            "Frequency was tested on all hits, over those units or random pools of them, by a "
            "permutation test of the Poisson likelihood ratio and a cluster-robust t test, "
            f"and had to move by a factor of {MIN_FREQUENCY_RATIO}."
        )
    if result.group_changes is not None:
        sentences.append(
            f"Each {result.record.grouped_by} was tested over time in the same way, and "
            "against all others within each period."
        )
    return sentences


def describe_design(texts: TextsRecord) -> list[str]:
    """Describe the units and strata, unless they are plain documents."""
    if not (origins := texts.origins):
        return []
    sentences = []
    if origins.unit:
        sentences.append(
            f"Texts that share their {origins.unit} counted as one unit, which was compared with "
            "itself if it was in both periods."
        )
        if origins.few_speakers:
            period_names = ", ".join(origins.few_speakers)
            sentences.append(
                f"In {period_names} there were too few of them, so their texts counted singly."
            )
    if origins.in_blocks:
        sentences.append(
            f"The few documents of {', '.join(origins.in_blocks)} were cut into about "
            f"{BLOCK_COUNT} contiguous blocks a period, which were the units."
        )
    if origins.strata:
        sentences.append(
            f"Periods were compared within each {' and '.join(origins.strata)}, by giving them one "
            "mix of it (Mantel-Haenszel weights)."
        )
    return sentences


def _describe_tests(run: RunRecord) -> list[str]:
    within = " within its stratum" if run.texts.origins and run.texts.origins.strata else ""
    duplicates = "Exact and near duplicates counted once. " if run.texts.running_text else ""
    default = run.method.by_people or run.settings.method == "senses"
    statistic = "a likelihood-ratio statistic on the senses' shares" if default else "the score"
    if run.method.by_people:
        statistic = "the Pólya statistic"
    return [
        f"{duplicates}Every usage had the same weight{within}, in the score and in the test.",
        f"The p-values come from a sequential permutation test (Besag and Clifford 1991) of "
        f"{statistic}, shuffling whole {run.resampled} between periods. Where no other permutation "
        "reached the observed value, or there were too few possible ones, the p-value of a "
        "Rao-Scott F test for clustered data was used if it was smaller. All were corrected for "
        "false discoveries (Benjamini and Hochberg 1995).",
        f"The 95% intervals come from {'the variation between' if default else 'a bootstrap of'} "
        "those units, with a correction for their small number.",
    ]


def _describe_effect_criterion(run: RunRecord) -> str:
    if (threshold := run.settings.threshold) is not None:
        return f"a score of at least {threshold:.3g}"
    size = f"a corrected sense distance of at least {MIN_EFFECT}"
    if run.texts.searched_vocabulary:
        return f"{size} beyond the median of words of like frequency"
    if run.control_words:
        return f"{size} beyond the median of {format_count(len(run.control_words), 'control word')}"
    return size


def _describe_verdict_rule(run: RunRecord) -> list[str]:
    settings, size = run.settings, _describe_effect_criterion(run)
    if settings.significance == 1:
        return [f"A word counts as changed with {size}."]
    floor = f", an interval above {MIN_EFFECT_LOWER_BOUND}," if settings.threshold is None else ""
    sentences = [
        f"A word counts as changed with q ≤ {settings.significance}, {size}{floor} and a shift "
        f"that survives the loss of any {LEAVE_OUT_UNITS} units."
    ]
    if not run.method.by_people:
        sentences.append(
            "A change was vetoed if it was shown to be small without names, one repeated passage, "
            "one document or garbled text, or within each inflected form."
        )
    if settings.method == "senses" and not run.method.by_people:
        sentences.append(
            f"Below {MIN_EFFECT}, the score has a floor from the distance between the periods' "
            "mean vectors, which plays no part in the verdict."
        )
    return sentences


def _describe_series_test(run: RunRecord) -> list[str]:
    if len(run.texts.periods) < 3:
        return []
    contrasts = "between one group and the others"
    if run.texts.ordered:
        contrasts = "across any cut in time or between one period and the others"
    sentences = [
        "Each word was tested over all periods first, by the largest contrast in its senses' "
        f"shares {contrasts}, and its pairs of periods second (Benjamini and Bogomolov 2014)."
    ]
    if run.texts.ordered:
        sentences.append(
            "A change was dated by the step, trend or spike that fitted the shares best by least "
            "squares, and the date's interval comes from a bootstrap of the units."
        )
    return sentences


def _describe_legacy_rule(run: RunRecord) -> list[str]:
    """Describe the rule of release 0.1.0, for a run whose verdicts came from it."""
    settings, size = run.settings, _describe_effect_criterion(run)
    test = f"q ≤ {settings.significance} and " if settings.significance < 1 else ""
    return [
        "The 95% intervals come from a bootstrap and the p-values from a permutation test, both "
        f"over {run.resampled}, with correction for false discoveries (Benjamini and Hochberg "
        f"1995). A word counts as changed with {test}{size}."
    ]
