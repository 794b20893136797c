#!/usr/bin/env bash
# Trains the accurate encoder from xlm-roberta-large: four rounds, their blend, and its calibration.
# Usage: training/train_accurate.sh DATA WORK_DIRECTORY. The same command resumes.
set -euo pipefail
scripts=$(dirname "$0") work=$2
inputs=("$1" "$1/sense_examples")
start=()
while read -r seed tokens rate swaps; do
  weights="$work/round-$seed.safetensors"
  [ -f "$weights" ] || python "$scripts/train.py" "${inputs[@]}" --work "$work" --out "$weights" \
    --seed "$seed" --tokens "$tokens" --rate "$rate" --swaps "$swaps" "${start[@]}" </dev/null
  start=(--start "$weights")
done <<ROUNDS
0 1600000 7e-4 0.12
1 3100000 5e-4 0.08
2 3600000 6e-4 0.08
3 4200000 3.5e-4 0.08
ROUNDS
python "$scripts/blend.py" "${inputs[@]}" "$work"/round-?.safetensors --out "$work/accurate.safetensors"
python "$scripts/calibrate.py" "${inputs[@]}" "$work/accurate.safetensors"
