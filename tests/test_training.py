"""The parts of distillation, on a small real model and real sentences."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

import distil
from backbone import Backbone
from distillation_text import classify_tokens
from pruning import prune_stack, select_columns
from recipes import StudentRecipe
from samples import AIRCRAFT, SMALL_MODEL, SURFACES
from sensedrift import Span
from sensedrift.encoder import shipped
from sensedrift.encoder.checkpoint import find_checkpoint
from sensedrift.encoder.compression import compress_affine, decompress_affine
from sensedrift.encoder.opening import open_model
from sensedrift.encoder.parameters import BertParameters
from sensedrift.encoder.protocol import Affine
from sensedrift.encoder.runtime import Runtime
from sensedrift.encoder.transformer import Transformer
from sensedrift.encoder.weights import STATE_SHARE, read_weights
from student import WordEncoder
from token_batches import BOS_ID, EOS_ID, BatchSampler

TEXTS = [*SURFACES, *AIRCRAFT, " ".join(AIRCRAFT)]


@pytest.fixture(scope="module")
def checkpoint():
    return find_checkpoint(*shipped.GLOSS)


@pytest.fixture(scope="module")
def tokenizer(checkpoint):
    return checkpoint.load_tokenizer()


@pytest.fixture(scope="module")
def corpus(tokenizer):
    token_ids = [tokenizer.encode(text, add_special_tokens=False).ids for text in TEXTS]
    return classify_tokens(tokenizer) | {
        "token_ids": np.concatenate(token_ids),
        "lengths": np.array(list(map(len, token_ids))),
        "languages": np.array(["en"] * len(TEXTS)),
        "is_held_out": np.arange(len(TEXTS)) % 2 == 0,
    }


@pytest.fixture(scope="module")
def sampler(corpus):
    return BatchSampler(corpus, "cpu")


@given(seed=st.integers(0, 10_000))
def test_a_held_out_batch_packs_windows_of_held_out_texts(sampler, tokenizer, seed):
    batch = sampler.sample_batch(seed, 256, is_held_out=True)
    assert (batch.word_texts % 2 == 0).all()
    assert (sampler.sample_batch(seed, 256).word_texts % 2 == 1).all()
    assert (batch.token_ids == sampler.sample_batch(seed, 256, is_held_out=True).token_ids).all()
    for row, column in (batch.positions == 0).nonzero().tolist():
        window = batch.token_ids[row][batch.mask[row, 0, column]].tolist()
        assert window[0] == BOS_ID and len(window) <= 66
        assert len(window) == 1 or window[-1] == EOS_ID
        assert any(tokenizer.decode(window) in text for text in TEXTS[::2])


def test_a_word_is_pooled_from_the_tokens_that_the_encoder_pools(checkpoint, sampler, tokenizer):
    batch = sampler.sample_batch(3, 128, is_held_out=True)
    text = TEXTS[batch.word_texts[0]]
    assert tokenizer.decode(batch.token_ids[0][batch.mask[0, 0, 0]].tolist()) == text
    transformer = Transformer(checkpoint, [2], 64, Runtime("onnx", "cpu", "fp32"))
    expected = transformer.encode([Span(text, start := text.index("plane"), start + 5)])
    states = WordEncoder(BertParameters(checkpoint, [2]), 0).compute_states(batch).detach().numpy()
    assert abs(states - expected).max(1).min() < 1e-3


def test_selection_keeps_the_columns_that_explain_the_outputs():
    inputs = torch.randn(500, 12, generator=torch.Generator().manual_seed(0))
    inputs[:, 8:10] = inputs[:, 2:4] + 0.1 * inputs[:, :2]  # Nearly as good as group 1 alone.
    outputs = inputs[:, 2:4] + inputs[:, 6:8]
    assert select_columns(inputs, outputs, 2, 2).tolist() == [2, 3, 6, 7]


def test_a_pruned_stack_has_the_recipes_sizes_and_starts_near_its_source(checkpoint, sampler):
    encoder, batch = WordEncoder(BertParameters(checkpoint, [3]), 0), sampler.sample_batch(0, 2048)
    recipe = StudentRecipe(shipped.GLOSS, 3, 1, (10, 1400), (8, 1390), added_layers=(64,))
    embeddings = encoder.embed_batch(batch)
    pruned = prune_stack(encoder.stack, recipe, embeddings, batch.mask)
    sizes = [(layer.qkv.out_features // 96, layer.ff_in.out_features) for layer in pruned.layers]
    assert sizes == [(10, 1400), (8, 1390), (8, 1390), (8, 64)]
    pruned.output_layers = encoder.stack.output_layers
    actual, expected = (stack(embeddings, batch.mask) for stack in (pruned, encoder.stack))
    assert (actual - expected).var() < 0.02 * expected.var((0, 1)).mean()


@given(st.integers(0, 10_000))
def test_compression_bounds_the_error_even_with_outlying_channels(seed):
    rng = np.random.default_rng(seed)
    weight, bias = rng.normal(size=(64, 256)).astype("f"), rng.normal(size=64).astype("f")
    inputs = rng.normal(size=(200, 256)).astype("f")
    inputs[:, 0], inputs[:, 1] = inputs[:, 0] * 10, inputs[:, 1] + 1000
    parts = compress_affine(Affine(weight, bias), inputs.mean(0), inputs.std(0), 0.2)
    restored = decompress_affine(parts)
    error = inputs @ (restored.weight - weight).T + restored.bias - bias
    assert np.sqrt((error**2).mean()) < 0.07 * (inputs @ weight.T).std(0).mean()
    assert parts["levels"].nbytes * 8 < 4.6 * weight.size


def test_a_backbone_starts_as_its_base_model_and_trains_only_its_updates():
    checkpoint, runtime = find_checkpoint(SMALL_MODEL), Runtime("torch", "cpu", "fp32")
    spans = [Span(text, start := text.index("plane"), start + 5) for text in TEXTS[:6]]
    backbone = Backbone(checkpoint, range(2, 4), 4, runtime)
    states = backbone.compute_states(spans)
    expected = Transformer(checkpoint, [3], 64, replace(runtime, backend="onnx")).encode(spans)
    assert states.detach().numpy() == pytest.approx(expected, abs=1e-3)
    states.square().sum().backward()
    assert len(backbone.export_updates()) == len(list(backbone.parameters())) == 16
    assert all(adapter.up.grad.any() for adapter in backbone.adapters.values())


def write_small_teacher(path):
    """Three layers of MiniLM under a random head, with the shipped vectors of senses."""
    rng, tensors = np.random.default_rng(0), read_weights(shipped.WEIGHTS).tensors
    tensors = {name: values for name, values in tensors.items() if not name[0].isdigit()}
    for name in ("head.weight", "pos.weight"):
        tensors[name] = rng.normal(size=(len(tensors[name]), 384)).astype("f")
    tensors |= {"head.centre": np.zeros(384, "f"), "head.spread": np.ones(384, "f")}
    metadata = {"format": "2", "base": json.dumps(shipped.GLOSS), "rounds": '[{"layers": 3}]'}
    save_file(tensors, path, metadata)


def test_an_interrupted_distillation_resumes_and_its_student_runs_in_int8(
    corpus, tmp_path, monkeypatch
):
    write_small_teacher(teacher_path := tmp_path / "teacher.safetensors")
    np.savez(tmp_path / "corpus.npz", **corpus)
    recipe = StudentRecipe(shipped.GLOSS, 3, 1, (12, 1536), (10, 1400), state_size=384)
    monkeypatch.setitem(distil.STUDENTS, "small", recipe)
    monkeypatch.setattr(distil, "CHECKPOINT_INTERVAL_SECONDS", 0)
    options = distil.parse_options([
        "unused", "--work", str(tmp_path), "--teacher", str(teacher_path), "--students", "small",
        "--tokens", "768", "--batch-tokens", "256", "--device", "cpu",
    ])  # fmt: skip
    compute_loss, calls = distil.compute_loss, []

    def fail_in_third_step(*arguments):
        calls.append(arguments[-1].token_ids)
        if len(calls) == 3:
            raise InterruptedError
        return compute_loss(*arguments)

    monkeypatch.setattr(distil, "compute_loss", fail_in_third_step)
    with pytest.raises(InterruptedError):
        distil.distil_students(options)
    distil.distil_students(options)
    assert len(calls) == 4 and (calls[3] == calls[2]).all()

    # The student has seen these texts, so this checks the export and the graph, not its quality.
    spans = [Span(text, start := text.index("plane"), start + 5) for text in TEXTS[1:-1:2]]
    actual, expected = (
        open_model(str(path), device="cpu").encode(spans).astype("f")
        for path in (tmp_path / "small.safetensors", teacher_path)
    )
    assert read_weights(tmp_path / "small.safetensors").context_depth == 1
    upper = np.triu_indices(len(spans), 1)
    cosines = [(vectors @ vectors.T)[upper] for vectors in (actual, expected)]
    assert np.corrcoef(cosines)[0, 1] > 0.9
    assert (actual[:, :256] * expected[:, :256]).sum(1).min() > 0.95 * (1 - STATE_SHARE)
