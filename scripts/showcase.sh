#!/usr/bin/env bash
# Make the evidence that this repository's site publishes. It takes about 40 minutes on two cores.
# A run that is stopped goes on from where it was. To start anew, delete lake/ and adapters/ first.
set -euo pipefail
cd "$(dirname "$0")/.."

small=HuggingFaceTB/SmolLM2-135M-Instruct
large=HuggingFaceTB/SmolLM2-360M-Instruct

train() { # MODEL SUITE ADAPTER FLAGS...
    [ -d "$3" ] || benchlake train "$1" --suite "$2" --out "$3" "${@:4}"
}

benchlake init

# Two sizes, trained alike, and an int8 copy of the smaller. They learn the tools from the cases, so the
# prompt need not list them.
benchlake suite add phone-actions phone-actions
prompt=(--system "Reply with one Action IR object." --tool-mode none)
recipe=(--steps 60 --learning-rate 1e-3 "${prompt[@]}")
train $small phone-actions adapters/phone-135m "${recipe[@]}"
train $large phone-actions adapters/phone-360m "${recipe[@]}"
held_out=(--suite phone-actions/held-out "${prompt[@]}")
benchlake run $small --adapter adapters/phone-135m "${held_out[@]}" --name phone-135m
benchlake run $large --adapter adapters/phone-360m "${held_out[@]}" --name phone-360m
benchlake run $small --adapter adapters/phone-135m "${held_out[@]}" --name phone-135m-int8 --quantize int8

# A patch.
benchlake suite add payments payments
train $small payments adapters/payments --steps 40
benchlake patch eval adapters/payments --suite payments

# The leaderboard that benchlake.toml declares.
benchlake bench $small
benchlake bench $large

benchlake verify
benchlake build
