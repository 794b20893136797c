"""The shipped encoders, and the sentence encoder that their definitions were read with."""

from pathlib import Path

NAME = "sensedrift"
WEIGHTS = Path(__file__).parents[1] / "data/encoder/sense-encoder.safetensors"
FAST = "fast"
ACCURATE = "accurate"
FILES = {NAME: WEIGHTS, ACCURATE: WEIGHTS, FAST: WEIGHTS.with_name("fast-encoder.safetensors")}
GLOSS = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
GLOSS_LAYER = 12
GLOSS_WINDOW = 40
