"""The headings under which `--help` lists commands and flags. What is not named here comes first."""

RARE = "Rarely needed"
"""`--help` gives only the names of these flags, and `--help-all` explains them."""

COMMANDS = {
    "Start": "demo init suite",
    "Get results": "run import judge rescore",
    "Read results": "runs show failures compare sql",
    "Fine-tune and ship": "train patch gate",
    "Choose a model": "bench speed tau leaderboard",
    "Publish": "build serve export verify",
    "Tidy up": "remove restore purge",
}

SHARED_FLAGS = {
    "Prompt": "--system --system-file --input-template --shots --shots-from --confirm",
    "Local model": "--adapter --device --dtype",
    "Served model": "--endpoint --api-key-env --concurrency",
    "The customer in tau-bench": "--user-model --user-endpoint",
    "Output": "--format --help --help-all",
    RARE: """--revision --quantize --engine --kv-cache-mib --chat-template --template-args --raw
        --trust-remote-code --timeout --retries --tool-mode --call-format --pid --declared-memory-mib
        --user-api-key-env --tau2""",
}

OWN_FLAGS = {
    "run": {
        "Cases": "--limit --trials",
        "Comparison": "--against --until-decided --margin",
        "Decoding": "--max-new-tokens --temperature --seed",
        RARE: "--label --scenario --likelihood --top-p --stop --shard-size --workers --cluster",
    },
    "suite add": {
        "Scoring": "--scorer --extract --rubric",
        "Reading the file": "--map --split --seed",
        "Publishing": "--disclosure --licence",
        "lm-eval tasks": "--shots --task-path",
        RARE: "--slice --allow-overlap --synthetic --allow-unsafe-code",
    },
    "import": {
        "Reading the file": "--from --map --by-position --missing-as-wrong",
        "About the model": "--model --parameters --label",
        RARE: "--extra-as-tags --scorer --metric --disclosure --licence --recipe --sidecar",
    },
    "compare": {
        "Files of predictions, with no workspace": """--cases --scorer --extract --map --by-position
            --missing-as-wrong""",
    },
    "gate": {
        "What passes": "--rule --allowed-drop --metric",
        "Running the candidate": "--model --passes --budget",
        RARE: "--spec --label --user-model --user-endpoint",
    },
    "train": {"Recipe": "--steps --batch-size --learning-rate --rank --full --seed --seeds"},
    "patch eval": {
        "What passes": "--min-gain --regression-suite --max-regressions --max-drop",
        RARE: "--train-suite --binding --max-regression-percent --max-new-tokens",
    },
    "tau": {
        "Episodes": "--trials --limit --max-steps",
        RARE: "--seed --max-new-tokens --temperature --top-p --label",
    },
}
"""A command's own headings. They come before the shared ones, and can move a flag out of those."""
