#!/usr/bin/env bash
# Build leaderboards from BFCL and tau-bench results that others have published. No model runs.
#
#   scripts/published_leaderboard.sh DATA [WORKSPACE]
#
# DATA holds either or both of these, as their makers' programs write them:
#   bfcl/v3/, bfcl/v4/   result/MODEL/, and perhaps score/MODEL/, questions/ and possible_answer/
#   tau/                 result files of tau1, tau2 or tau3, at any depth
# The workspace holds their prompts and outputs, so read their licences before you publish it.
set -euo pipefail
shopt -s nullglob

data=${1:-}
workspace=${2:-published-leaderboard}
versions=("$data"/bfcl/v[34]/result/)
if [ -z "$data" ] || { [ ${#versions[@]} = 0 ] && [ ! -d "$data/tau" ]; }; then
    echo "Usage: $0 DATA [WORKSPACE], where DATA holds bfcl/v3/result, bfcl/v4/result or tau." >&2
    exit 2
fi
data=$(cd "$data" && pwd)

benchlake init "$workspace"
cd "$workspace"

for results in "$data"/bfcl/v[34]/result/; do
    folder=${results%/result/}
    if [ -d "$folder/questions" ]; then
        benchlake suite add "bfcl-${folder##*/}" "$folder/questions"
    fi
    # Each verdict is worked out again from the raw output, and checked against the score files.
    benchlake import "$results" "$folder"/score*/
done
if [ -d "$data/tau" ]; then
    benchlake import "$data/tau"
fi

board() { # NAME TITLE SUITES. Published results come with no speed, so accuracy alone ranks them.
    grep -qxF "name = \"$1\"" benchlake.toml ||
        printf '\n[[board]]\nname = "%s"\ntitle = "%s"\nsuites = { %s }\nspeed_weight = 0\ncost_weight = 0\n' \
            "$@" >>benchlake.toml
}

board agentic "Published BFCL and τ-bench results" "bfcl = 1, tau = 1"
# The τ-bench column needs both airline and retail. Many files hold one, so each domain gets a board too.
domains=$(benchlake sql --format csv "select distinct suite from runs semi join tau_runs using (run_id)
    where status = 'finished' order by suite")
for suite in $(echo "$domains" | tail -n +2 | tr -d '\r'); do
    board "${suite//[^a-z0-9]/-}" "τ-bench: $suite" "\"$suite\" = 1"
done

benchlake leaderboard --board agentic
benchlake build
if [ -d "$data/tau" ]; then
    echo "Check the τ-bench rows' names: a submitted file can name the wrong model. See import's --model." >&2
fi
