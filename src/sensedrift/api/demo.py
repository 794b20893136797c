"""``demo``: compare early and recent State of the Union addresses."""

from sensedrift.api.compare import compare
from sensedrift.api.result import Result
from sensedrift.corpus.demo import INPUTS
from sensedrift.corpus.files import PathLike
from sensedrift.encoder.protocol import Encoder
from sensedrift.settings import Settings
from sensedrift.usages.inputs import Words

WORDS = (
    "address", "school", "cut", "record", "post", "cover", "capital", "check", "lead", "union",
    "energy", "drive", "peace", "child", "ocean", "citizen",
)  # fmt: skip
MAX_USES = 50


def demo(
    out: PathLike | None = None,
    discover: bool = False,
    *,
    words: Words = None,
    model: PathLike | Encoder | None = None,
    method: str = Settings.method,
    dictionary: PathLike | None = None,
    max_uses: int | None = None,
    min_uses: int | None = None,
    threshold: float | None = None,
    significance: float = Settings.significance,
    seed: int = Settings.seed,
    device: str = Settings.device,
    precision: str = Settings.precision,
    progress: bool = True,
) -> Result:
    """Compare early and recent State of the Union addresses.

    For the other options of ``compare``, pass it ``demo_corpus()``.

    Args:
        out: A directory to save the run to.
        discover: Search the whole vocabulary, which takes longer.
        words: The target words. The default is a list of sixteen, unless ``discover`` is set.
        max_uses: The number of usages sampled per word and period. The default is 50, or 100
            with ``discover``.
        model, method, dictionary, min_uses, threshold, significance, seed, device, precision,
        progress: As in ``compare``.

    Returns:
        A ``Result``.

    Example:
        sensedrift.demo(model="fast").changed_words
    """
    if words is None and not discover:
        words = WORDS
    if max_uses is None:
        max_uses = Settings.max_uses if discover else MAX_USES
    return compare(
        INPUTS,
        out=out,
        lang="en",
        words=words,
        model=model,
        method=method,
        dictionary=dictionary,
        max_uses=max_uses,
        min_uses=min_uses,
        threshold=threshold,
        significance=significance,
        seed=seed,
        device=device,
        precision=precision,
        progress=progress,
    )
