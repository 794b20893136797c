import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.numpy import save_file

import sensedrift
from samples import AIRCRAFT, SMALL_MODEL, SURFACES
from sensedrift import InputError, Span
from sensedrift.encoder import shipped
from sensedrift.encoder.cached import load_transformer, unload_transformer
from sensedrift.encoder.checkpoint import find_checkpoint
from sensedrift.encoder.opening import open_model
from sensedrift.encoder.protocol import normalize_rows
from sensedrift.encoder.runtime import Runtime
from sensedrift.encoder.weights import FORMAT, pack_vectors, read_weights
from sensedrift.encoder.windows import Windower, compute_window_start
from sensedrift.lexicon.open_wordnet import load_open_wordnet
from sensedrift.runtime.cache import Cache


def make_span(text, word="plane"):
    return Span(text, text.index(word), text.index(word) + len(word))


BASE = read_weights(shipped.WEIGHTS).base
FORMAT_1_COSINES = [0.807, 0.561, 0.771, 0.441, 0.416, 0.45]
"""The cosines of the first span to the others, as computed by version 0.1.0."""
SPANS = [make_span(text) for text in SURFACES[:4] + AIRCRAFT[:3]]


def encode_with_transformers(directory, spans, layers=4):
    """Compute reference vectors with the transformers library, one sentence at a time."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory)
    model, rows = transformers.AutoModel.from_pretrained(directory).float().eval(), []
    for text, start, end in spans:
        tokens = tokenizer(text, return_offsets_mapping=True, return_tensors="pt")
        is_target = [s < end and start < e for s, e in tokens["offset_mapping"][0]]
        with torch.no_grad():
            states = model(tokens["input_ids"], output_hidden_states=True).hidden_states
        rows.append(sum(states[-layers:])[0][torch.tensor(is_target)].mean(0).numpy())
    return np.array(rows)


def save_tiny_model(directory, config, markers=()):
    tokenizer = transformers.AutoTokenizer.from_pretrained(find_checkpoint(SMALL_MODEL).folder)
    tokenizer.add_tokens(list(markers), special_tokens=True)
    config.vocab_size, config.initializer_range = len(tokenizer), 0.2
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 5,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}


def test_fp32_matches_transformers_and_lower_precisions_approximate_it():
    expected = encode_with_transformers(find_checkpoint(SMALL_MODEL).folder, SPANS)
    assert open_model(SMALL_MODEL, precision="fp32").encode(SPANS) == pytest.approx(
        expected, abs=0.02
    )
    for precision in ("auto", "bf16"):
        fast = open_model(SMALL_MODEL, precision=precision).encode(SPANS)
        assert (normalize_rows(fast) * normalize_rows(expected)).sum(1).min() > 0.995


@pytest.mark.parametrize(
    "config",
    [
        transformers.XLMRobertaConfig(**SIZES),
        transformers.DistilBertConfig(dim=32, n_layers=5, n_heads=2, hidden_dim=64),
        transformers.AlbertConfig(embedding_size=16, **SIZES),
    ],
    ids=lambda config: config.model_type,
)
def test_other_architectures_from_a_directory(tmp_path, config):
    directory = save_tiny_model(tmp_path, config)
    assert open_model(directory, precision="fp32").encode(SPANS) == pytest.approx(
        encode_with_transformers(directory, SPANS), abs=0.02
    )


def test_a_model_with_target_markers_is_pooled_over_the_window(tmp_path):
    directory = save_tiny_model(tmp_path, transformers.XLMRobertaConfig(**SIZES), ["<t>", "</t>"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory)
    ids = tokenizer("The <t> plane </t> landed.", return_tensors="pt")["input_ids"]
    expected = transformers.AutoModel.from_pretrained(directory)(ids).last_hidden_state[0].mean(0)
    vector = open_model(directory, precision="fp32").encode([make_span("The plane landed.")])[0]
    assert vector == pytest.approx(expected.detach().numpy(), abs=0.01)


@pytest.fixture(scope="module", params=[(SMALL_MODEL,), BASE], ids=["wordpiece", "sentencepiece"])
def windower(request):
    return Windower(find_checkpoint(*request.param).load_tokenizer(), 32)


@pytest.mark.parametrize(
    "before",
    ["İİİ ", "😀😀 ", "So… ", "\x07\x00 ", "word " * 600, "x#1~" * 400 + " ", "[SEP] </s> "],
)
def test_target_positions_decode_to_the_target(windower, before):
    for word in ("plane", "antidisestablishmentarianism"):
        (window,) = windower([make_span(f"{before}the {word} came" + " back" * 99, word)])
        (target,) = window.targets.values()
        assert windower.tokenizer.decode([window.ids[i] for i in target]).strip() == word
        assert len(window.ids) == 34


def test_a_sentence_is_one_pass_for_all_its_targets(windower):
    (window,) = windower([make_span(AIRCRAFT[0]), make_span(AIRCRAFT[0], "airport")])
    assert len(window.targets) == 2


@given(st.integers(1, 500), st.data())
def test_a_window_contains_its_target_with_context_on_both_sides(length, data):
    first = data.draw(st.integers(0, length - 1))
    start = compute_window_start(length, first, first + 1, 64)
    assert 0 <= start <= max(length - 64, 0)
    assert first - start >= min(first, 15) and start + 64 - first > min(length - first - 1, 15)


def test_a_vector_does_not_depend_on_its_batch():
    network = load_transformer(open_model(SMALL_MODEL).network.setup)
    unbatched = np.concatenate([network.encode([span]) for span in SPANS])
    assert (normalize_rows(unbatched) * normalize_rows(network.encode(SPANS))).sum(1).min() > 0.9999


def test_vectors_are_cached_by_model_and_computed_again_if_damaged(empty_cache, tmp_path):
    def encode_and_count(name, **options):
        model = open_model(name, **options)
        return model.encode(SPANS), model.network.encoded

    first, count = encode_and_count(SMALL_MODEL)
    assert (
        count,
        encode_and_count(SMALL_MODEL)[1],
        encode_and_count(SMALL_MODEL, window=8)[1],
    ) == (7, 0, 7)
    assert (
        encode_and_count(save_tiny_model(tmp_path / "m", transformers.BertConfig(**SIZES)))[1] == 7
    )
    path = Cache("vectors").path
    path.write_bytes(path.read_bytes().replace(first[0].tobytes()[:16], bytes(16)))
    recomputed, count = encode_and_count(SMALL_MODEL)
    assert count == 1 and recomputed == pytest.approx(first, abs=0.05)
    path.write_bytes(b"not a database" * 99)
    assert encode_and_count(SMALL_MODEL)[1] == 7


def test_cached_vectors_are_keyed_by_the_resolved_precision(empty_cache):
    def count_encoded(precision):
        model = open_model(SMALL_MODEL, device="cpu", precision=precision)
        model.encode(SPANS)
        return model.network.encoded

    assert list(map(count_encoded, ["auto", "int8", "bf16", "fp32", "fp32"])) == [7, 0, 7, 7, 0]


def test_the_graph_is_built_once_and_again_if_its_file_is_damaged(empty_cache, tmp_path):
    setup = open_model(
        save_tiny_model(tmp_path / "m", transformers.BertConfig(**SIZES))
    ).network.setup

    def reload_and_encode():
        unload_transformer()
        return load_transformer(setup).encode(SPANS)

    expected = reload_and_encode()
    (path,) = empty_cache.glob("network-*")
    content, modified_time = path.read_bytes(), path.stat().st_mtime_ns
    assert (reload_and_encode() == expected).all() and path.stat().st_mtime_ns == modified_time
    path.write_bytes(content[:5000] + bytes(100) + content[5100:])
    assert (reload_and_encode() == expected).all() and path.read_bytes() == content


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_checkpoint_saved_in_half_precision_is_read(tmp_path, dtype):
    directory = save_tiny_model(tmp_path, transformers.BertConfig(**SIZES))
    transformers.AutoModel.from_pretrained(directory).to(dtype).save_pretrained(directory)
    vectors = open_model(directory, precision="fp32").encode(SPANS)
    assert vectors == pytest.approx(encode_with_transformers(directory, SPANS), abs=0.02)


@pytest.mark.parametrize("name", [shipped.NAME, shipped.FAST])
def test_both_backends_give_a_shipped_encoders_states(name):
    setup = open_model(name, device="cpu").network.setup
    spans = [
        *SPANS,
        make_span(AIRCRAFT[0], "airport"),
        Span.from_text("antidisestablishmentarianism"),
    ]
    int8 = load_transformer(setup).encode(spans)
    exact = load_transformer(replace(setup, runtime=Runtime("torch", "cpu", "fp32"))).encode(spans)
    centre = exact.mean(0)
    assert (normalize_rows(int8 - centre) * normalize_rows(exact - centre)).sum(1).min() > 0.99


def test_pickled_weights_and_remote_code_are_rejected(tmp_path):
    directory = tmp_path / "model"
    shutil.copytree(find_checkpoint(SMALL_MODEL).folder, directory)
    (directory / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (directory / "config.json").write_text(
        '{"model_type": "own", "num_layers": 2, "dim": 8, '
        '"auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}'
    )
    with pytest.raises(InputError, match="Can't load"):
        open_model(str(directory)).encode(SPANS)
    assert not (tmp_path / "ran").exists()
    (directory / "model.safetensors").rename(directory / "pytorch_model.bin")
    with pytest.raises(InputError, match="Pickled"):
        open_model(str(directory))


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in set(shipped.FILES.values())) <= 40_000_000


def test_the_fast_encoder_finds_and_names_senses_in_its_teachers_space(tmp_path):
    result = sensedrift.compare(SURFACES, AIRCRAFT, words="plane", model="fast")
    assert result.changes[["changed", "rising"]].iloc[0].tolist() == [True, "plane%1:06:01::"]
    assert "the sensedrift fast encoder" in result.report()
    with safe_open(shipped.FILES["fast"], "np") as file:
        metadata = file.metadata() | {"teacher": "another"}
    save_file({"a": np.zeros(1)}, tmp_path / "w.safetensors", metadata)
    with pytest.raises(InputError, match="another release"):
        open_model(str(tmp_path / "w.safetensors"))


def test_format_1_weights_reproduce_their_original_vectors():
    path = Path(__file__).parent / "stored/encoder-format-1.safetensors"
    vectors = normalize_rows(open_model(str(path), precision="fp32").encode(SPANS))
    assert vectors[1:] @ vectors[0] == pytest.approx(FORMAT_1_COSINES, abs=0.003)
    result = sensedrift.compare(SURFACES, AIRCRAFT, words="plane", model=path, precision="fp32")
    assert result.changes[["changed", "rising"]].iloc[0].tolist() == [True, "plane%1:06:01::"]
    assert result.senses["confidence"].isna().all()


def test_truncated_weights_and_newer_formats_are_rejected(tmp_path):
    path = tmp_path / "w.safetensors"
    save_file({"a": np.zeros(1)}, path, {"format": str(FORMAT + 1), "rounds": "[]"})
    with pytest.raises(InputError, match="later sensedrift"):
        open_model(str(path))
    path.write_bytes(shipped.WEIGHTS.read_bytes()[:99_999])
    with pytest.raises(InputError, match="isn't a sense encoder's weights"):
        open_model(str(path))


def test_the_bundled_dictionary_needs_no_second_model():
    texts = [sense.definition for sense in load_open_wordnet().get_added_senses()]
    assert (
        len(read_weights(shipped.WEIGHTS).get_definition_vectors(texts)) == len(set(texts)) > 4000
    )


def test_four_bit_quantization_preserves_vectors():
    vectors = normalize_rows(np.random.default_rng(0).normal(size=(50, 256)))
    weights = replace(
        read_weights(shipped.WEIGHTS), tensors={"head.synsets": pack_vectors(vectors)}
    )
    assert (weights.get_synset_vectors(range(50)) * vectors).sum(1).mean() > 0.99
