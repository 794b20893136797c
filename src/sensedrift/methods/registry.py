"""The registry of methods by name."""

from collections.abc import Callable

from sensedrift.methods.apd import AveragePairwiseDistance
from sensedrift.methods.judgments import Judgments
from sensedrift.methods.page import PageJudgments
from sensedrift.methods.polya import Polya
from sensedrift.methods.protocol import Method
from sensedrift.methods.prt import PrototypeDistance
from sensedrift.methods.senses import Senses
from sensedrift.methods.sscs import Sscs
from sensedrift.settings import Settings

METHOD_REGISTRY: dict[str, Callable[[Settings], Method]] = {
    "senses": Senses,
    "sscs": Sscs,
    "polya": Polya,
    "apd": AveragePairwiseDistance,
    "prt": PrototypeDistance,
}
"""``settings.METHODS`` repeats the names, so that a usage error needn't load NumPy."""


def create_method(settings: Settings, command: str = "compare") -> Method:
    if command == "judgments":
        return PageJudgments(settings) if settings.method == "senses" else Judgments(settings)
    return METHOD_REGISTRY[settings.method](settings)
