"""Which words changed meaning between these texts, in what way, and how sure can I be?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sensedrift.errors import InputError, SensedriftError

if TYPE_CHECKING:
    from sensedrift.api.compare import compare
    from sensedrift.api.concordance import attestations, collocations, concordance, frequencies
    from sensedrift.api.correct import correct, offer
    from sensedrift.api.demo import demo
    from sensedrift.api.export import export
    from sensedrift.api.index import index
    from sensedrift.api.inspect import inspect
    from sensedrift.api.judgments import judgments
    from sensedrift.api.repeat import repeat
    from sensedrift.api.result import Result, load
    from sensedrift.api.tag import tag
    from sensedrift.corpus.datasets import fetch
    from sensedrift.corpus.demo import demo_corpus
    from sensedrift.encoder.protocol import Span
    from sensedrift.evaluation.evaluate import evaluate, tune_threshold
    from sensedrift.stats.polya import polya_test

__all__ = [
    "InputError",
    "Result",
    "SensedriftError",
    "Span",
    "attestations",
    "collocations",
    "compare",
    "concordance",
    "correct",
    "demo",
    "demo_corpus",
    "evaluate",
    "export",
    "fetch",
    "frequencies",
    "index",
    "inspect",
    "judgments",
    "load",
    "offer",
    "polya_test",
    "repeat",
    "tag",
    "tune_threshold",
]
# Imported on first use, so that help and usage errors return quickly.
_MODULE_BY_NAME = {
    "Result": "api.result",
    "Span": "encoder.protocol",
    "attestations": "api.concordance",
    "collocations": "api.concordance",
    "compare": "api.compare",
    "concordance": "api.concordance",
    "correct": "api.correct",
    "demo": "api.demo",
    "demo_corpus": "corpus.demo",
    "evaluate": "evaluation.evaluate",
    "export": "api.export",
    "fetch": "corpus.datasets",
    "frequencies": "api.concordance",
    "index": "api.index",
    "inspect": "api.inspect",
    "judgments": "api.judgments",
    "load": "api.result",
    "offer": "api.correct",
    "polya_test": "stats.polya",
    "repeat": "api.repeat",
    "tag": "api.tag",
    "tune_threshold": "evaluation.evaluate",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("sensedrift")
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'sensedrift' has no attribute '{name}'")
    return getattr(import_module(f"sensedrift.{_MODULE_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
