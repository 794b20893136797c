"""Behaviour without extras, a usable GPU, unlimited address space or a network."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from samples import AIRCRAFT, SMALL_MODEL, SURFACES
from sensedrift.encoder import runtime
from sensedrift.encoder.checkpoint import find_checkpoint
from sensedrift.errors import InputError

OPTIONAL = (
    "torch janome kiwipiepy pythainlp nltk optuna transformers sklearn spacy distributed dask"
)


def run_python(code, **environment):
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
    )
    return process.stdout + process.stderr


def test_a_run_needs_no_extra_and_a_missing_one_is_named():
    output = run_python(f"""
from importlib.machinery import PathFinder
find_spec, hidden = PathFinder.find_spec, {OPTIONAL!r}.split()
PathFinder.find_spec = lambda name, *rest: None if name in hidden else find_spec(name, *rest)
import sensedrift
texts = sensedrift.demo_corpus()[::20]
result = sensedrift.compare(texts, words="peace", split=1900, max_uses=8, model="fast")
print(len(result.report()) > 0)
for options in [{{"lang": code}} for code in ("ja", "ko", "th")] + [{{"cluster": "slurm"}}]:
    try:
        sensedrift.inspect(["猫"], ["猫"], words="猫", force_lang="lang" in options, **options)
    except sensedrift.InputError as error:
        print(error)
for options in [{{"device": "cuda"}}, {{"precision": "bf16"}}]:
    try:
        sensedrift.compare(texts, words="peace", split=1900, max_uses=8, **options)
    except sensedrift.InputError as error:
        print(error)
""")
    assert all(f'{flag} needs the extra "torch"' in output for flag in ("cuda", "bf16"))
    assert "True" in output and "Traceback" not in output
    assert all(f'".[{extra}]"' in output for extra in ("japanese", "korean", "thai", "cluster"))


RECORD_TELEMETRY_SETTING = """
import os, sys
def record_setting(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print("setting", os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
sys.addaudithook(record_setting)
"""


def test_telemetry_is_off_before_onnx_runtime_loads_in_workers_too(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(RECORD_TELEMETRY_SETTING)
    output = run_python(
        f"""
from sensedrift import Span
from sensedrift.encoder.cached import load_transformer
from sensedrift.encoder.opening import open_model
from sensedrift.runtime.workers import ProcessPool
setup = open_model({SMALL_MODEL!r}).network.setup
def encode_word(word):
    return load_transformer(setup).encode([Span.from_text(word)]).shape
print(ProcessPool().submit(encode_word, "worker")(), encode_word("driver"))
""",
        PYTHONPATH=os.pathsep.join([str(tmp_path), *sys.path]),
        ORT_DISABLE_TELEMETRY="0",
    )
    assert output.splitlines() == ["setting 1", "setting 1", "(1, 384) (1, 384)"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_a_run_is_encoded_and_saved_within_a_limit_on_address_space(tmp_path):
    output = run_python(f"""
import resource
resource.setrlimit(resource.RLIMIT_AS, (10_000_000 * 1024,) * 2)
import sensedrift
texts = {SURFACES[:3]!r}, {AIRCRAFT[:3]!r}
result = sensedrift.compare(*texts, words="plane", out={str(tmp_path / "run")!r})
result.figure("plane", {str(tmp_path / "plane.svg")!r})
""")
    assert "SensedriftError: Drawing a figure reserves" in output
    assert (tmp_path / "run/report.html").is_file(), output
    assert "vegaEmbed" in (tmp_path / "run/report.html").read_text("utf-8")


def test_the_installer_names_the_python_that_it_needs(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "install", tmp_path)
    (tmp_path / ".python-version").write_text("3.99\n")
    result = subprocess.run([tmp_path / "install"], capture_output=True, text=True)
    assert result.returncode == 1 and "needs Python 3.99" in result.stderr
    assert not (tmp_path / ".venv").exists()


def test_a_gpu_without_torch_kernels_is_not_used(monkeypatch):
    ones = torch.ones

    def create_ones_on_unsupported_gpu(*shape, device="cpu"):
        if device != "cpu":
            raise RuntimeError("no kernel image is available for execution on the device")
        return ones(*shape)

    monkeypatch.setattr(runtime, "may_have_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", create_ones_on_unsupported_gpu)
    assert runtime.choose_runtime().device == "cpu"
    with pytest.raises(InputError, match="that it can use"):
        runtime.choose_runtime("cuda")


def test_offline_lookup_finds_a_cached_model_and_reports_a_partial_one(tmp_path):
    source = find_checkpoint(SMALL_MODEL)
    directory = tmp_path / "models--someone--small/snapshots" / source.revision
    shutil.copytree(source.folder, directory)

    def find_offline(revision=None):
        code = "from sensedrift.encoder.checkpoint import find_checkpoint as f; "
        code += f"print(f('someone/small', {revision!r}).folder)"
        return run_python(code, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1")

    assert find_offline().strip() == str(directory)
    os.truncate(directory / "model.safetensors", 1_000_000)
    with pytest.raises(InputError, match="didn't finish"):
        find_checkpoint(str(directory))
    (directory / "model.safetensors").unlink()
    for output in find_offline(), find_offline(source.revision):
        assert "is unfinished" in output and "Pickled" not in output
