"""Open a run's encoder: a bundled one, a Hugging Face model, or a user-supplied one."""

from functools import partial
from pathlib import Path

from sensedrift.encoder import shipped
from sensedrift.encoder.cached import EncoderConfig
from sensedrift.encoder.checkpoint import find_checkpoint
from sensedrift.encoder.models import HubModel, Model
from sensedrift.encoder.parameters import is_bert_architecture
from sensedrift.encoder.protocol import Encoder
from sensedrift.encoder.runtime import Runtime, choose_runtime
from sensedrift.encoder.sense_model import SenseModel
from sensedrift.runtime.workers import Workers

SUMMED_LAYER_COUNT = 4


def open_model(
    model: str | Encoder = shipped.NAME,
    window: int = 64,
    device: str = "auto",
    precision: str = "auto",
    workers: Workers | None = None,
) -> Model:
    """``model`` may also be the path of a retrained sense encoder's weights file."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, str):
        return Model(model)

    def resolve_runtime(is_bert: bool) -> Runtime:
        """On a cluster, one worker chooses, so that all workers compute the same vectors."""
        choose = partial(choose_runtime, device, precision)
        (runtime,) = (workers or Workers()).map(choose, [is_bert])
        return runtime

    if model in shipped.FILES or model.endswith(".safetensors"):
        path = shipped.FILES.get(model) or Path(model).resolve()
        return SenseModel(path, window, resolve_runtime(is_bert=True), workers)
    checkpoint = find_checkpoint(model)
    layer_count = 1 if checkpoint.markers else min(SUMMED_LAYER_COUNT, checkpoint.depth)
    layers = tuple(range(checkpoint.depth - layer_count + 1, checkpoint.depth + 1))
    model = str(checkpoint.folder.resolve()) if Path(model).expanduser().is_dir() else model
    runtime = resolve_runtime(is_bert_architecture(checkpoint.config))
    return HubModel(EncoderConfig(model, checkpoint.revision, layers, window, runtime), workers)
